// The control core's instructions that need more than their operands, and the dispatch of all that
// the interpreter hands back to it.

#include "simulator/core/core.h"
#include "simulator/core/views.h"

namespace lacuna {
namespace {

using namespace views;

constexpr size_t max_region_name_length = 1024;

/// Linux's numbers.
enum SystemCall : uint32_t { write = 64, exit = 93, exit_group = 94 };
constexpr int32_t bad_descriptor = -9;

void system_call(Core& core) {
  Registers& registers = core.registers;
  constexpr uint32_t argument_registers = 0b111 << Registers::a0 | 1 << Registers::a7;
  registers.cycle =
      core.pipeline.await_registers(registers.cycle, argument_registers, registers.position);
  uint32_t* arguments = &registers.x[Registers::a0];

  switch (const uint32_t number = registers.x[Registers::a7]) {
    case SystemCall::write: {
      // A program can reach the console, and none of the host's files.
      if (arguments[0] != 1 && arguments[0] != 2) {
        arguments[0] = bad_descriptor;
        return;
      }
      const ByteSpan text =
          core.memory.span(core.access(arguments[1], arguments[2], 1, Direction::read));
      if (core.console) {
        core.console(static_cast<int>(arguments[0]),
                     {reinterpret_cast<const char*>(text.data()), text.size()});
      }
      arguments[0] = arguments[2];
      return;
    }
    case SystemCall::exit:
    case SystemCall::exit_group:
      registers.cycle = core.pipeline.drain(registers.cycle);
      core.exit_code = arguments[0] & 0xFF;
      return;
    default: fail("a7 holds {}, and the system calls are write (64) and exit (93)", number);
  }
}

void breakpoint(Core& /*core*/) { throw Breakpoint("the program executed ebreak"); }

void unimplemented() { throw IllegalInstruction("illegal instruction: unimp"); }

void fence(Core& core, uint32_t /*before*/ = 0, uint32_t /*after*/ = 0) {
  core.registers.cycle = core.pipeline.drain(core.registers.cycle);
}

uint32_t read_counter(const Core& core, uint32_t bits_to_set, uint32_t counter) {
  constexpr uint32_t cycle = 0xC00, instret = 0xC02, upper_half = 0x80;
  const uint32_t lower_half = counter & ~upper_half;
  if (lower_half < cycle || lower_half > instret || bits_to_set != 0) {
    throw IllegalInstruction(
        "illegal instruction: there are only cycle, time and instret, which are read-only");
  }
  const uint64_t value = lower_half == instret ? core.registers.retired : core.registers.cycle;
  return counter == lower_half ? value : value >> 32;
}

Descriptor load_descriptor(Core& core, uint32_t base, uint32_t offset = 0) {
  const AddressRange range =
      core.access(base + offset, sizeof(Descriptor), alignof(Descriptor), Direction::read);
  const auto descriptor = load_unaligned<Descriptor>(core.memory.host(range.begin));
  validate(descriptor);
  return descriptor;
}

void store_descriptor(Core& core, uint32_t base, const Descriptor& descriptor, uint32_t offset) {
  const AddressRange range =
      core.access(base + offset, sizeof(Descriptor), alignof(Descriptor), Direction::write);
  store_unaligned(core.memory.host(range.begin), descriptor);
}

struct ImageSize {
  Shape shape;
  uint64_t bytes;
};

/// Reads an image's header, and so waits for whatever is writing it.
ImageSize measure_image(Core& core, const Descriptor& packed) {
  ResolvedTensor resolved;
  Bytes blank_image;
  core.tensors.resolve(packed, Direction::read, resolved, blank_image);
  core.registers.cycle = core.pipeline.await_memory(core.registers.cycle, resolved.operand.range,
                                                    false, core.registers.position);
  return {resolved.operand.shape(), resolved.operand.image.size()};
}

uint32_t axis_length(Core& core, const Descriptor& view, uint32_t axis) {
  require_axis(view, axis);
  const bool is_one_image = view.is_packed() && view.tile_rows == 0;
  return is_one_image ? measure_image(core, view).shape[axis] : view.shape[axis];
}

uint32_t used_bytes(Core& core, const Descriptor& view) {
  if (view.storage_bytes() > UINT32_MAX) fail("{} bytes are beyond 32 bits", view.storage_bytes());
  if (!view.is_packed()) return view.storage_bytes();
  uint32_t bytes = 0;
  for (uint32_t number = 0; number < view.tiles(); ++number) {
    bytes += measure_image(core, tile(view, number)).bytes;
  }
  return bytes;
}

void begin_region(Core& core, uint32_t name_address) {
  core.pipeline.begin_region(core.registers.cycle, core.registers.retired,
                             core.memory.read_string(name_address, max_region_name_length));
}

void end_region(Core& core) {
  core.pipeline.end_region(core.registers.cycle, core.registers.retired);
}

/// An instruction's operands by kind, as the generated cases ask for them.
struct CoreOperands {
  Core& core;
  const std::array<int32_t, max_operands>& fields;

  uint32_t immediate(unsigned index) const { return fields[index]; }
  uint32_t pc_relative(unsigned index) const { return core.pc() + fields[index]; }
  uint32_t scalar_in(unsigned index) const { return core.registers.x[fields[index]]; }
  const Descriptor& descriptor_in(unsigned index) const { return core.tensors.get(fields[index]); }

  void set_scalar_out(unsigned index, uint32_t value) const {
    core.registers.set(fields[index], value);
  }
  void set_descriptor_out(unsigned index, const Descriptor& value) const {
    core.tensors.set(fields[index], value);
  }
};

}  // namespace

void execute_on_core(Core& core, const Instruction& instruction) {
  const CoreOperands operands{core, instruction.operands};
  switch (instruction.opcode) {
#include "simulator/core_dispatch.inc"
    default: __builtin_unreachable();
  }
}

}  // namespace lacuna
