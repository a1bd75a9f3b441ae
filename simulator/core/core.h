// The control core: it executes one instruction after another, keeps the clock, and hands the
// accelerator's instructions to the units and to the pipeline.
#pragma once

#include <functional>
#include <optional>

#include "simulator/core/interpreter.h"
#include "simulator/core/observer.h"
#include "simulator/core/tensor_registers.h"
#include "simulator/timing/pipeline.h"
#include "simulator/units/unit_context.h"

namespace lacuna {

/// Takes what the program writes to descriptor 1 or 2.
using Console = std::function<void(int descriptor, std::string_view text)>;

/// The program executed an `ebreak`, or met a word that is no instruction.
class Breakpoint : public Error {
 public:
  using Error::Error;
};
class IllegalInstruction : public Error {
 public:
  using Error::Error;
};

struct Core {
  Core(const Program& program, const MachineConfig& config, unsigned host_threads);

  /// Executes up to this many instructions at full speed, as long as none of them could have to
  /// wait.
  void run_scalar_code(uint64_t instructions);
  /// Executes the next instruction. If that raises an Error, the instruction has changed nothing.
  void step();

  uint32_t pc() const { return program.address_of(registers.position); }

  /// Checks an access of the core's own, and waits until it may happen.
  AddressRange access(uint32_t address, uint32_t bytes, uint32_t alignment, Direction direction);

  const Program& program;
  Memory memory;
  TensorRegisters tensors;
  Interpreter interpreter;
  Registers& registers = interpreter.registers();
  Pipeline pipeline;
  std::optional<int32_t> exit_code;

  HostThreads threads;
  UnitContext unit_context;
  Console console;
  std::vector<Observer*> observers;
};

/// The two halves of the generated dispatch, for all that the interpreter does not execute itself.
void execute_on_core(Core& core, const Instruction& instruction);
void execute_on_unit(Core& core, const Instruction& instruction);

}  // namespace lacuna
