// The queues and units behind the control core. The core keeps the clock and adds its own fixed
// costs. Each method takes the cycle in which an instruction could start on the core, and returns
// the cycle in which it does; the cycles between are a stall, which the pipeline accounts for.
#pragma once

#include <string_view>

#include "simulator/timing/machine_config.h"
#include "simulator/timing/operation.h"

namespace lacuna {

class Pipeline {
 public:
  /// `instructions` is the length of Program::code.
  Pipeline(const MachineConfig& config, size_t instructions);

  /// Waits for room in the queues, and hands the operation over.
  uint64_t dispatch(uint64_t now, const Operation& operation);
  /// Waits for the pending results among the scalar registers; bit r stands for register r.
  uint64_t await_registers(uint64_t now, uint32_t registers);
  /// Waits for the instructions in flight that conflict with a load or store of the core's.
  uint64_t await_memory(uint64_t now, AddressRange range, bool is_write);
  /// Waits for everything in flight.
  uint64_t drain(uint64_t now);

  /// From this cycle on nothing is in flight, and the core need not ask before it acts.
  uint64_t idle_cycle() const;

  /// `retired` is the number of instructions executed so far.
  void begin_region(uint64_t now, uint64_t retired, std::string_view name);
  void end_region(uint64_t now, uint64_t retired);
};

}  // namespace lacuna
