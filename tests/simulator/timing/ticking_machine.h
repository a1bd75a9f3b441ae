// A second model of the queues, the units and the DRAM channel, which goes through every cycle as
// the hardware would. It shares only the units' formulas with the model that it judges.
#pragma once

#include <algorithm>
#include <deque>
#include <vector>

#include "simulator/timing/events.h"

namespace lacuna::test {

/// One instruction of the control core's.
struct Step {
  enum class Kind : uint8_t { compute, load, store, operation, fence };

  Kind kind = Kind::compute;
  uint32_t core_cycles = 1;
  /// The scalar registers that it reads or writes.
  uint32_t registers = 0;
  AddressRange memory;
  Operation operation;
};

class TickingMachine {
 public:
  struct Result {
    /// For each step, the cycle in which the core starts on it, and the waits that belong to it.
    std::vector<uint64_t> step_cycles;
    std::vector<uint64_t> owned_cycles;
    std::vector<Scheduled> operations;
    uint64_t cycles = 0;
    uint64_t channel_cycles = 0;
    ByUnit busy;
    CoreWaits core_waits;
    Waits waits;
  };

  TickingMachine(const MachineConfig& config, const std::vector<Step>& steps)
      : config_(config), steps_(steps) {
    result_.owned_cycles.resize(steps.size());
  }

  /// The last step must be a fence.
  Result run() && {
    for (; result_.step_cycles.size() < steps_.size() || now_ < core_free_; ++now_) {
      commit();
      start_from_dependency_queue();
      issue();
      step_core();
      work();
    }
    result_.cycles = now_;
    return std::move(result_);
  }

 private:
  enum class Stage : uint8_t { instruction_queue, dependency_queue, unit, latency, finished };

  struct InFlight {
    const Operation& operation;
    Scheduled times;
    Stage stage = Stage::instruction_queue;
    uint64_t own_cycles_left = 0;
    uint64_t channel_cycles_left = 0;
    uint64_t latency_left = 0;
    /// The cycles that it would hold its unit for if it had the channel to itself.
    uint64_t unhindered_cycles = 0;
  };

  static bool conflicts(const Operation& operation, AddressRange range, bool is_write) {
    return std::ranges::any_of(operation.accesses(), [&](const Access& access) {
      return (is_write || access.is_write) && access.range.overlaps(range);
    });
  }

  size_t count_in(Stage stage) const {
    return std::ranges::count(reorder_buffer_, stage, &InFlight::stage);
  }

  bool any_unfinished(auto test) const {
    return std::ranges::any_of(reorder_buffer_, [&](const InFlight& other) {
      return other.stage != Stage::finished && test(other);
    });
  }

  bool has_free_unit(const InFlight& waiting) const {
    return !any_unfinished([&](const InFlight& other) {
      return other.times.number < waiting.times.number && other.times.unit == waiting.times.unit &&
             other.stage <= Stage::unit;
    });
  }

  bool has_operands(const InFlight& waiting) const {
    return !any_unfinished([&](const InFlight& other) {
      return other.times.number < waiting.times.number &&
             std::ranges::any_of(
                 waiting.operation.accesses(),
                 [&](const Access& access) {
                   return conflicts(other.operation, access.range, access.is_write);
                 });
    });
  }

  bool try_to_start(InFlight& waiting) {
    if (!has_free_unit(waiting)) return false;
    if (!has_operands(waiting)) {
      ++result_.waits[Wait::dependency];
      return false;
    }
    waiting.stage = Stage::unit;
    waiting.times.start = now_;
    return true;
  }

  void commit() {
    while (!reorder_buffer_.empty() && reorder_buffer_.front().stage == Stage::finished) {
      result_.operations.push_back(reorder_buffer_.front().times);
      result_.operations.back().commit = now_;
      reorder_buffer_.pop_front();
    }
  }

  void start_from_dependency_queue() {
    for (InFlight& waiting : reorder_buffer_) {
      if (waiting.stage == Stage::dependency_queue) try_to_start(waiting);
    }
  }

  void issue() {
    bool is_head = true;
    for (InFlight& waiting : reorder_buffer_) {
      if (waiting.stage != Stage::instruction_queue) continue;
      if (is_head) {
        waiting.times.issue = now_;
        if (!try_to_start(waiting) &&
            count_in(Stage::dependency_queue) < config_.queue.dependency_entries) {
          waiting.stage = Stage::dependency_queue;
        }
      } else if (has_free_unit(waiting)) {
        ++result_.waits[Wait::queue];
      }
      is_head = false;
    }
  }

  std::optional<CoreWait> obstacle(const Step& step) const {
    using enum Step::Kind;
    const auto owes_register = [&](const InFlight& other) {
      return other.operation.result_register != 0 &&
             (step.registers >> other.operation.result_register & 1) != 0;
    };
    const auto uses_memory = [&](const InFlight& other) {
      return conflicts(other.operation, step.memory, step.kind == store);
    };
    if (any_unfinished(owes_register)) return CoreWait::result;
    if ((step.kind == load || step.kind == store) && any_unfinished(uses_memory)) {
      return CoreWait::memory;
    }
    if (step.kind == fence && !reorder_buffer_.empty()) return CoreWait::drain;
    if (step.kind != operation) return std::nullopt;
    if (count_in(Stage::instruction_queue) == config_.queue.instruction_entries) {
      return CoreWait::instruction_queue;
    }
    if (reorder_buffer_.size() == config_.queue.reorder_entries) return CoreWait::reorder_buffer;
    return std::nullopt;
  }

  void step_core() {
    if (now_ < core_free_) return;
    const Step& step = steps_[result_.step_cycles.size()];
    if (const auto reason = obstacle(step)) {
      ++result_.core_waits[*reason];
      if (reason == CoreWait::result || reason == CoreWait::memory) {
        ++result_.waits[Wait::dependency];
      }
      ++result_.owned_cycles[reorder_buffer_.front().times.instruction];
      return;
    }
    result_.step_cycles.push_back(now_);
    core_free_ = now_ + step.core_cycles;
    if (step.kind != Step::Kind::operation) return;

    const Demand demand = cost_of(config_, step.operation).demand;
    const uint64_t own_cycles = std::max(demand.compute_cycles, demand.scratchpad_cycles);
    reorder_buffer_.push_back({
        .operation = step.operation,
        .times = {++dispatched_, step.operation.instruction, step.operation.unit, now_},
        .own_cycles_left = own_cycles,
        .channel_cycles_left = demand.channel_cycles,
        .latency_left = demand.dram_latency_cycles + demand.unit_latency_cycles,
        .unhindered_cycles = std::max(own_cycles, demand.channel_cycles),
    });
  }

  void work() {
    bool is_channel_free = true;
    for (InFlight& active : reorder_buffer_) {
      if (active.stage == Stage::latency) {
        --active.latency_left;
      } else if (active.stage == Stage::unit) {
        occupy_unit(active, is_channel_free);
      }
      if (active.stage == Stage::latency && active.latency_left == 0) {
        active.stage = Stage::finished;
        active.times.finish = now_ + 1;
      }
    }
  }

  void occupy_unit(InFlight& active, bool& is_channel_free) {
    ++result_.busy[active.times.unit];
    if (now_ - active.times.start >= active.unhindered_cycles) ++result_.waits[Wait::channel];
    if (active.own_cycles_left > 0) --active.own_cycles_left;
    if (active.channel_cycles_left > 0 && is_channel_free) {
      is_channel_free = false;
      --active.channel_cycles_left;
      ++result_.channel_cycles;
    }
    if (active.own_cycles_left == 0 && active.channel_cycles_left == 0) {
      active.stage = Stage::latency;
      active.times.release = now_ + 1;
    }
  }

  const MachineConfig& config_;
  const std::vector<Step>& steps_;
  uint64_t now_ = 0;
  uint64_t core_free_ = 0;
  uint64_t dispatched_ = 0;
  std::deque<InFlight> reorder_buffer_;
  Result result_;
};

}  // namespace lacuna::test
