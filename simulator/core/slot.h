// A pre-decoded instruction, and the handlers that execute it.
#pragma once

#include <cstdint>

#include "isa/instruction.h"

namespace lacuna {

struct Slot;

/// What the handlers seldom need, and where they leave their state when they stop.
struct Frame {
  Slot* slots;
  /// For each slot, how often a `jalr` went there.
  int64_t* arrivals;
  uint32_t first_address;
  uint32_t slot_count;
  uint32_t taken_branch_cycles;

  Slot* slot;
  int64_t fuel;
  uint64_t cycles;
};

/// Handlers pass their state to one another in host registers, by tail calls.
/// - `last` is the value that the instruction before wrote, which saves a trip through `x`.
/// - `fuel` and `cycles` change only on a taken branch. What straight code adds is implied by how
///   far `slot` has come, so counting costs it nothing.
using Handler = __attribute__((preserve_none)) void (*)(Slot* slot, uint32_t* x, uint32_t last,
                                                        uintptr_t memory, const uint8_t* pages,
                                                        int64_t fuel, uint64_t cycles,
                                                        Frame* frame);

struct Slot {
  Handler handler = nullptr;
  uint8_t rd = 0;
  uint8_t rs1 = 0;
  uint8_t rs2 = 0;
  /// The register whose value `last` holds on arrival here, or Registers::discard.
  uint8_t last_register = 0;
  uint32_t immediate = 0;

  /// Where a branch or `jal` goes, and what that adds to `fuel` and `cycles`.
  Slot* target = nullptr;
  int64_t taken_fuel = 0;
  uint64_t taken_cycles = 0;
  uint64_t taken = 0;

  /// The fixed costs of all the instructions before this one.
  uint64_t cycles_before = 0;
  /// Of a jump: the return address.
  uint32_t link = 0;
};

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

/// Which source of an instruction, if any, comes from `last`.
enum class Forward : uint8_t { none, first, second };

struct ScalarTraits {
  Form form = Form::none;
  bool commutes = false;
  /// Of a load or a store.
  uint8_t access_bytes = 0;
  /// Of a constant or a jump: its result, from its address and its immediate.
  uint32_t (*result)(uint32_t, uint32_t) = nullptr;
  /// Executes it alone, with no check on memory, and leaves the next slot in the frame.
  Handler step = nullptr;
};

const ScalarTraits& traits_of(Opcode opcode);

struct Variant {
  Opcode opcode;
  Forward forward;
};

Handler handler_for(Variant variant);
/// One handler for two instructions in a row, or null if there is none.
Handler handler_for(Variant first, Variant second);
/// Stops before its slot, which needs the core's care.
Handler hand_back();

}  // namespace lacuna
