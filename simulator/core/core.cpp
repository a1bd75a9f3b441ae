#include "simulator/core/core.h"

#include "simulator/core/loader.h"

namespace lacuna {
namespace {

/// What Linux leaves above the stack pointer reads as no arguments and no environment.
constexpr uint32_t startup_frame_bytes = 32;

[[noreturn]] void refuse_instruction(const Core& core) {
  if (core.registers.position == core.program.code().size()) {
    throw IllegalInstruction("the program ran past its last instruction; end it with halt");
  }
  const auto word = load_unaligned<uint32_t>(core.memory.read(core.pc(), 4).data());
  throw IllegalInstruction(fmt::format("illegal instruction {:#010x}", word));
}

}  // namespace

Core::Core(const Program& program, const MachineConfig& config, unsigned host_threads)
    : program(program),
      memory(memory_map_of(program)),
      tensors(program, memory),
      interpreter(program, config, memory),
      pipeline(config, program.code().size()),
      threads(host_threads),
      unit_context{memory.cache(), threads, MacGrid{config.mac.rows, config.mac.columns}} {
  load(program, memory);
  registers.x[Registers::sp] = stack_of(program).end - startup_frame_bytes;
}

AddressRange Core::access(uint32_t address, uint32_t bytes, uint32_t alignment,
                          Direction direction) {
  const AddressRange range = memory.check(address, int64_t{address} + bytes, direction);
  if ((address & (alignment - 1)) != 0) {
    throw MemoryFault(
        fmt::format("misaligned address: {:#010x} is not a multiple of {}", address, alignment));
  }
  const bool is_write = direction == Direction::write;
  for (Observer* observer : observers) observer->before({{{Footprint(range), direction}}});
  registers.cycle = pipeline.await_memory(registers.cycle, range, is_write, registers.position);
  if (is_write) memory.note_store(range);

  if (!range.empty() && pipeline.is_known_clear(Memory::page_of(address), is_write)) {
    memory.grant(address, is_write ? Memory::quick_store : Memory::quick_load);
  }
  return range;
}

void Core::run_scalar_code(uint64_t instructions) {
  if (interpreter.next().executor != Executor::interpreter ||
      registers.cycle < pipeline.results_cycle()) {
    return;
  }
  const bool is_idle = registers.cycle >= pipeline.idle_cycle();
  interpreter.run(instructions, is_idle ? memory.pages() : memory.granted_pages());
}

void Core::step() {
  const Slot& slot = interpreter.next();
  if (!slot.is_legal) refuse_instruction(*this);
  registers.cycle =
      pipeline.await_registers(registers.cycle, slot.scalar_registers, registers.position);

  switch (slot.executor) {
    case Executor::interpreter:
      if (const ScalarTraits& traits = traits_of(slot.opcode); traits.access_bytes != 0) {
        access(interpreter.effective_address(), traits.access_bytes, traits.access_bytes,
               traits.form == Form::store ? Direction::write : Direction::read);
      }
      return interpreter.step();
    case Executor::core: execute_on_core(*this, *program.code()[registers.position]); break;
    case Executor::unit: execute_on_unit(*this, *program.code()[registers.position]); break;
  }
  interpreter.advance();
}

}  // namespace lacuna
