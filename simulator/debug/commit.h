// Lock step: what one instruction changed, for comparing the simulator with a design in hardware.
#pragma once

#include <functional>

#include "simulator/core/machine.h"

namespace lacuna {

struct Commit {
  /// How many instructions came before it.
  uint64_t number = 0;
  uint32_t pc = 0;
  uint32_t word = 0;
  /// The register's number and its new value. x0 is never written.
  std::optional<std::pair<unsigned, uint32_t>> scalar_register;
  std::optional<std::pair<unsigned, Descriptor>> tensor_register;
  /// The runs of bytes that it wrote, by address. Their new contents are in the machine's memory.
  std::vector<AddressRange> memory;
};

/// Executes one instruction, and says what it changed.
Commit step_and_record(Machine& machine);

/// Passes the commit's lines of the log to `write`, piece by piece. Call it before the next step.
void write_commit(const Machine& machine, const Commit& commit,
                  const std::function<void(std::string_view)>& write);

}  // namespace lacuna
