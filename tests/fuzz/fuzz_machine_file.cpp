// Whatever machine the reader accepts must also run a program, and print as a file that it accepts.

#include "tests/fuzz/running.h"

void lacuna::fuzz(ByteSpan input) {
  static const Workload tutorial(
      {LACUNA_FUZZ_FOLDER "/../../programs/tutorial/5_compressed_activations.s"});
  const MachineConfig config = parse_machine(as_text(input), "machine.toml");
  if (keys_of(parse_machine(to_toml(config), "again.toml")) != keys_of(config)) std::abort();
  Machine machine(tutorial.program(), config);
  run_briefly(machine);
  to_json(machine.profile());
}
