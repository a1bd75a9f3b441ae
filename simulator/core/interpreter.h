// Executes the scalar instructions from pre-decoded slots, and counts every instruction exactly.
//
// Only jumps are counted as they happen. How often each instruction ran follows from those counts,
// because whatever arrives at an instruction and does not jump goes on to the next.
#pragma once

#include <set>
#include <vector>

#include "simulator/core/program.h"
#include "simulator/core/registers.h"
#include "simulator/core/slot.h"
#include "simulator/memory/memory.h"
#include "simulator/timing/machine_config.h"

namespace lacuna {

class Interpreter {
 public:
  /// For each instruction of Program::code.
  struct Jumps {
    std::vector<uint64_t> taken;
    /// Other than by a branch or `jal`, or from the instruction before.
    std::vector<int64_t> arrivals;
  };

  Interpreter(const Program& program, const MachineConfig& config, const Memory& memory);
  Interpreter(const Interpreter&) = delete;

  Registers& registers() { return registers_; }

  const Slot& next() const { return slots_[registers_.position]; }

  /// Runs at full speed, as far as the next instruction that needs the core's care, and for no more
  /// than `instructions`. It may well run none. `pages` says which accesses need no care.
  void run(uint64_t instructions, const uint8_t* pages);

  /// Executes the next instruction, a scalar one whose access to memory the core has checked.
  void step();
  /// Counts the next instruction, which the core has executed.
  void advance() {
    const Slot* slot = &slots_[registers_.position++];
    registers_.cycle += slot[1].cycles_before - slot->cycles_before;
    ++registers_.retired;
  }
  /// Goes on from another address, as a debugger may ask.
  void move_to(uint32_t address);

  /// Makes `run` stop before these positions.
  void set_stops(const std::set<uint32_t>& positions);

  /// Of a load, a store or a `jalr` that is next.
  uint32_t effective_address() const { return registers_.x[next().rs1] + next().immediate; }

  std::vector<uint64_t> executed() const;
  Jumps jumps() const;
  void restore(const Jumps& jumps);

 private:
  uint32_t position_of(uint32_t address) const;
  void fill_slot(uint32_t position, const Instruction& instruction);
  void find_last_registers();
  /// Nothing if the instruction is to be handed back.
  std::optional<Variant> variant_at(uint32_t position);
  /// Runs from the next instruction with this handler first.
  void enter(Handler handler, int64_t instructions, const uint8_t* pages);

  const Program& program_;
  Frame frame_;
  Registers& registers_ = frame_.registers;
  /// One for each instruction, and one that stops a program that runs past its end.
  Buffer<Slot> slots_;
  std::vector<int64_t> arrivals_;
};

}  // namespace lacuna
