// A pre-decoded instruction, and the handlers that execute it.
#pragma once

#include <cstdint>

#include "isa/instruction.h"
#include "simulator/core/registers.h"

namespace lacuna {

class Memory;
struct Slot;

/// The instructions that may still run, over the cycles spent, in one word, so that one addition
/// updates both and its sign says when to stop. Only jumps update it. What straight code adds is
/// implied by how far the slot has come, so counting costs it nothing.
struct Fuel {
  static constexpr int cycle_bits = 38;
  /// The most that one run may be given. With abi::max_code_bytes and the limits on a
  /// machine's costs, it keeps each half within its bits.
  static constexpr int64_t max_instructions = 1 << 21;

  static constexpr int64_t of(int64_t instructions, int64_t cycles) {
    return (instructions << cycle_bits) + cycles;
  }
  static constexpr int64_t cycles(int64_t fuel) {
    return (fuel << (64 - cycle_bits)) >> (64 - cycle_bits);
  }
  static constexpr int64_t instructions(int64_t fuel) {
    return (fuel - cycles(fuel)) >> cycle_bits;
  }
};

struct Frame {
  Registers registers;
  const Memory* memory = nullptr;
  Slot* slots = nullptr;
  /// For each slot, how often a `jalr` went there.
  int64_t* arrivals = nullptr;
  uint32_t first_address = 0;
  uint32_t slot_count = 0;
  uint32_t taken_branch_cycles = 0;

  /// Where the handlers stopped, and with what fuel.
  Slot* slot = nullptr;
  int64_t fuel = 0;
};

/// Handlers pass their state to one another in host registers, by tail calls. `last` is the value
/// that the instruction before wrote. The last four parameters describe the branch that closes the
/// current loop; at first `from` is a slot that never jumps.
using Handler = void (*)(Slot* slot, Frame* frame, uint32_t last, const uint8_t* pages,
                         uintptr_t memory, int64_t fuel, Slot* from, Slot* to, int64_t loop_fuel,
                         uint64_t uncounted) [[clang::preserve_none]];

/// The interpreter's template for an instruction; see `Form` in isa/description/Scalar.td.
enum class Form : uint8_t {
  none,
  register_register,
  register_immediate,
  constant,
  load,
  store,
  branch,
  jump,
  jump_register,
};

enum class Executor : uint8_t { interpreter, core, unit };

struct alignas(64) Slot {
  Handler handler = nullptr;
  uint8_t rd = 0;
  uint8_t rs1 = 0;
  uint8_t rs2 = 0;
  /// The register whose value `last` holds on arrival here, or Registers::discard.
  uint8_t last_register = 0;
  uint32_t immediate = 0;

  /// Where a branch or `jal` goes, and what that adds to the fuel.
  Slot* target = nullptr;
  int64_t taken_fuel = 0;
  uint64_t taken = 0;

  /// The fixed costs of all the instructions before this one.
  int64_t cycles_before = 0;
  /// Of a jump: the return address.
  uint32_t link = 0;

  /// What the core needs when it steps. Bit r of `scalar_registers` says that it uses register r.
  uint32_t scalar_registers = 0;
  Opcode opcode{};
  Executor executor = Executor::core;
  bool is_legal = false;

  int64_t fuel_for_jump_to(const Slot* destination, uint32_t taken_branch_cycles) const {
    const Slot* after = this + 1;
    return Fuel::of(destination - after,
                    after->cycles_before - destination->cycles_before + taken_branch_cycles);
  }
};
static_assert(sizeof(Slot) == 64, "a slot is one cache line");

/// Which source of an instruction, if any, comes from `last`. `in_place` takes none from there, but
/// knows that the first is also the destination.
enum class Forward : uint8_t { none, first, second, in_place };

struct ScalarTraits {
  Form form = Form::none;
  bool commutes = false;
  /// Of a load or a store.
  uint8_t access_bytes = 0;
  /// Of a constant or a jump: its result, from its address and its immediate.
  uint32_t (*result)(uint32_t, uint32_t) = nullptr;
  /// Executes it alone, with no check on memory, and leaves the next slot in the frame.
  Handler step = nullptr;
  /// The same, but goes on.
  Handler unchecked = nullptr;
};

const ScalarTraits& traits_of(Opcode opcode);

struct Variant {
  Opcode opcode;
  Forward forward;

  bool operator==(const Variant&) const = default;
};

inline constexpr size_t max_fused = 3;

/// One handler for these instructions in a row. Null if there is none.
Handler handler_for(std::span<const Variant> variants);
/// Stops before its slot, which needs the core's care.
Handler hand_back();

}  // namespace lacuna
