// Arbitrary instruction words. Each takes five bytes: the first picks an opcode for the rest to
// fill in, or leaves them as they are. The bytes left over pick the host target.

#include "isa/host_target.h"
#include "tests/fuzz/running.h"

void lacuna::fuzz(ByteSpan input) {
  const Program& original = *arena().program();
  const uint32_t room = std::ranges::find(original.symbols(), "room", &Symbol::name)->address;
  const Segment& code = *std::ranges::find_if(
      original.segments(), [&](const Segment& segment) { return segment.range.contains(room); });
  Bytes elf = copy_of(original.elf());
  uint8_t* place = &elf[code.contents.data() - original.elf().data() + room - code.range.begin];

  for (int count = 0; count < 32 && input.size() >= 5;
       ++count, input = input.subspan(5), place += 4) {
    auto word = load_unaligned<uint32_t>(&input[1]);
    if (input[0] < opcode_count) {
      const InstructionInfo& info = info_of(static_cast<Opcode>(input[0]));
      word = (word & ~info.mask) | info.match;
    }
    store_unaligned(place, word);
  }
  const std::vector<std::string> targets = host_targets();
  use_host_target(targets[input.size() % targets.size()]);
  Machine machine(std::make_shared<Program>(std::move(elf)));
  run_briefly(machine);
  machine.summary();
}
