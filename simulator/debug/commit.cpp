#include "simulator/debug/commit.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringExtras.h>

namespace lacuna {
namespace {

constexpr uint32_t bytes_per_line = 64;

class WriteRecorder final : public Observer {
 public:
  WriteRecorder(const Memory& memory, std::vector<AddressRange>& runs)
      : memory_(memory), runs_(runs) {}

  void before(std::span<const Touch> touches) override {
    if (touches[0].operand == nullptr) record(touches[0]);
  }
  void after(std::span<const Touch> touches, const Work& /*work*/) override { record(touches[0]); }

 private:
  void record(const Touch& touch) {
    if (touch.direction != Direction::write) return;
    used_footprint(memory_, touch).any_run([&](int64_t bit, int64_t bits) {
      const AddressRange run{static_cast<uint32_t>(bit / 8),
                             static_cast<uint32_t>((bit + bits + 7) / 8)};
      // Runs of bits can share a byte.
      if (!runs_.empty() && run.begin >= runs_.back().begin && run.begin <= runs_.back().end) {
        runs_.back().end = run.end;
      } else {
        runs_.push_back(run);
      }
      return false;
    });
    std::ranges::sort(runs_, {}, &AddressRange::begin);
  }

  const Memory& memory_;
  std::vector<AddressRange>& runs_;
};

std::string hex(ByteSpan bytes) {
  return llvm::toHex(llvm::ArrayRef(bytes.data(), bytes.size()), /*LowerCase=*/true);
}

}  // namespace

Commit step_and_record(Machine& machine) {
  Core& core = machine.core();
  const uint32_t position = core.registers.position;
  Commit commit{.number = core.registers.retired, .pc = core.pc()};
  {
    WriteRecorder recorder(core.memory, commit.memory);
    core.observers.push_back(&recorder);
    const auto detach = llvm::make_scope_exit([&] { core.observers.pop_back(); });
    machine.step();
  }
  commit.word = load_unaligned<uint32_t>(core.memory.host(commit.pc));

  const Instruction& instruction = *core.program.code()[position];
  const std::span operands = info_of(instruction.opcode).operands;
  const unsigned number = instruction.operands[0];
  if (instruction.opcode == Opcode::ECALL && !core.exit_code) {
    commit.scalar_register = {Registers::a0, core.registers.x[Registers::a0]};
  } else if (!operands.empty() && operands[0].kind == OperandKind::scalar_out && number != 0) {
    commit.scalar_register = {number, core.registers.x[number]};
  } else if (!operands.empty() && operands[0].kind == OperandKind::descriptor_out) {
    commit.tensor_register = {number, core.tensors.get(number)};
  }
  return commit;
}

void write_commit(const Machine& machine, const Commit& commit,
                  const std::function<void(std::string_view)>& write) {
  write(fmt::format("{} {:08x} {:08x} {}\n", commit.number, commit.pc, commit.word,
                    to_string(*decode(commit.word))));
  if (commit.scalar_register) {
    write(fmt::format("  x{} {:08x}\n", commit.scalar_register->first,
                      commit.scalar_register->second));
  }
  if (commit.tensor_register) {
    const auto bytes =
        std::bit_cast<std::array<uint8_t, sizeof(Descriptor)>>(commit.tensor_register->second);
    write(fmt::format("  m{} {}\n", commit.tensor_register->first, hex(bytes)));
  }
  for (AddressRange run : commit.memory) {
    while (!run.empty()) {
      const ByteSpan bytes =
          machine.core().memory.read(run.begin, std::min(run.bytes(), bytes_per_line));
      write(fmt::format("  @{:08x} {}\n", run.begin, hex(bytes)));
      run.begin += bytes.size();
    }
  }
}

}  // namespace lacuna
