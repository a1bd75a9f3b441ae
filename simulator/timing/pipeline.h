// The queues and units behind the control core. The core keeps the clock and adds its own fixed
// costs. Each method takes the cycle in which an instruction could start on the core, and returns
// the cycle in which it does; the cycles between are a stall, which the pipeline accounts for.
//
// Nothing younger delays anything older, so all of an operation's times follow from those of the
// operations before it. The pipeline computes them at dispatch, and never ticks.
#pragma once

#include <string_view>

#include "simulator/timing/channel.h"
#include "simulator/timing/ledger.h"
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
  /// `waiter` is the index of the instruction that asks, so that the profile can name it.
  uint64_t await_registers(uint64_t now, uint32_t registers, uint32_t waiter = no_instruction) {
    return (registers & pending_registers_) == 0 ? now : await_results(now, registers, waiter);
  }

  /// Waits for the instructions in flight that conflict with a load or store of the core's.
  uint64_t await_memory(uint64_t now, AddressRange range, bool is_write,
                        uint32_t waiter = no_instruction) {
    AddressRange& clear = clear_range_near(range, is_write);
    return clear.contains(range) ? now : await_conflicts(now, range, is_write, waiter, clear);
  }

  /// Whether `await_memory` has found that no such access need wait before the next dispatch.
  bool is_known_clear(AddressRange range, bool is_write) {
    return clear_range_near(range, is_write).contains(range);
  }

  /// Waits for everything in flight.
  uint64_t drain(uint64_t now) { return wait(now, idle_cycle(), CoreWait::drain); }

  /// From this cycle on nothing is in flight, and the core need not ask before it acts.
  uint64_t idle_cycle() const { return idle_cycle_; }

  /// From this cycle on no register awaits a result.
  uint64_t results_cycle() const { return results_cycle_; }

  /// `retired` is the number of instructions executed so far.
  void begin_region(uint64_t now, uint64_t retired, std::string_view name);
  void end_region(uint64_t now, uint64_t retired);

  /// The operations in the reorder buffer, oldest first.
  std::vector<Scheduled> in_flight(uint64_t now) const;
  const Ledger& ledger() const { return ledger_; }

  /// The listener must outlive its use. A copy of the pipeline starts without any, and assigning a
  /// snapshot keeps those that there are.
  void add_listener(PipelineListener& listener) { listeners_.all.push_back(&listener); }
  void remove_listener(PipelineListener& listener) { std::erase(listeners_.all, &listener); }

 private:
  /// The memory that an operation uses, laid out for comparing all operands at once.
  struct Footprint {
    static constexpr size_t slots = std::tuple_size_v<decltype(Operation::access_slots)>;
    using Addresses [[gnu::vector_size(slots * sizeof(uint32_t))]] = uint32_t;

    /// Unused slots end at 0, and so overlap nothing.
    Addresses begins{};
    Addresses ends{};
    std::array<uint32_t, slots> tensors{};
    AddressRange written;
    uint32_t written_tensor = 0;

    static Footprint of(const Operation& operation);
    bool touches(AddressRange range) const;
    uint32_t tensor_shared_with(const Footprint& older) const;
  };

  struct Entry {
    Scheduled times;
    Footprint footprint;
    Demand demand;
    Ledger::Owner owner;
  };

  struct PendingResult {
    uint64_t finish = 0;
    uint32_t instruction = 0;
  };

  struct Listeners {
    std::vector<PipelineListener*> all;

    Listeners() = default;
    Listeners(const Listeners& /*other*/) {}
    // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it assigns nothing.
    Listeners& operator=(const Listeners& /*other*/) { return *this; }
  };

  Entry& entry(uint64_t number) { return window_[number & number_mask_]; }
  const Entry& entry(uint64_t number) const { return window_[number & number_mask_]; }
  void schedule_start(Entry& added, OperationEvent& event);
  void schedule_finish(Entry& added, OperationEvent& event);
  void retire(uint64_t now);

  AddressRange& clear_range_near(AddressRange range, bool is_write) {
    return clear_ranges_[is_write][(range.begin >> 12) % clear_ranges_[0].size()];
  }
  uint64_t await_results(uint64_t now, uint32_t registers, uint32_t waiter);
  uint64_t await_conflicts(uint64_t now, AddressRange range, bool is_write, uint32_t waiter,
                           AddressRange& clear);

  uint64_t wait(uint64_t now, uint64_t until, CoreWait reason) {
    if (until <= now) return now;
    account_for({{now, until}, reason});
    return until;
  }
  /// Gives each cycle of the wait to the oldest operation that is unfinished in it.
  void account_for(const CoreWaitEvent& event);
  void charge(const Entry& oldest, CycleSpan span);

  uint64_t idle_cycle_ = 0;
  uint64_t results_cycle_ = 0;
  uint32_t pending_registers_ = 0;
  /// Ranges that the core was found free to read, and to write, since the last dispatch.
  std::array<std::array<AddressRange, 4>, 2> clear_ranges_{};
  std::array<PendingResult, 32> results_{};

  MachineConfig config_;
  /// A ring of the latest operations, longer than any queue.
  std::vector<Entry> window_;
  uint64_t number_mask_;
  uint64_t dispatched_ = 0;
  /// The operations before this one have committed.
  uint64_t oldest_ = 1;
  /// The cycle from which each entry of the dependency queue is free, in ascending order.
  std::vector<uint64_t> dependency_queue_;
  ByUnit unit_free_;
  Channel channel_;

  Ledger ledger_;
  Listeners listeners_;
};

}  // namespace lacuna
