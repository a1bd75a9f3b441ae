#include "tests/fuzz/running.h"

void lacuna::fuzz(ByteSpan input) {
  const auto program = std::make_shared<Program>(copy_of(input));
  if (program->code().size() > most_elements / 4) return;
  for (const DeclaredTensor& tensor : program->tensors()) {
    if (!is_small(tensor.descriptor)) return;
  }
  allowing_errors([&] { disassemble(input); });
  Machine machine(program);
  run_briefly(machine);
  const Profile profile = machine.profile();
  to_text(profile, /*colour=*/false);
  to_json(profile);
  to_callgrind(profile);
  to_html(profile);
}
