#include "simulator/timing/pipeline.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace lacuna {

Pipeline::Footprint Pipeline::Footprint::of(const Operation& operation) {
  Footprint footprint;
  // Unrolled, the vectors are built in registers; storing single lanes would stall their reload.
#pragma unroll
  for (size_t slot = 0; slot < slots; ++slot) {
    const Access& access = operation.access_slots[slot];
    if (slot >= operation.access_count || access.range.empty()) continue;
    footprint.begins[slot] = access.range.begin;
    footprint.ends[slot] = access.range.end;
    footprint.tensors[slot] = access.tensor;
    if (access.is_write) {
      footprint.written = access.range;
      footprint.written_tensor = access.tensor;
    }
  }
  return footprint;
}

bool Pipeline::Footprint::touches(AddressRange range) const {
  return __builtin_reduce_or((begins < range.end) & (ends > range.begin)) != 0;
}

uint32_t Pipeline::Footprint::tensor_shared_with(const Footprint& older) const {
  return touches(older.written) ? older.written_tensor : written_tensor;
}

Pipeline::Pipeline(const MachineConfig& config, size_t instructions)
    : config_(config),
      window_(std::bit_ceil(
          std::max(config.queue.instruction_entries, config.queue.reorder_entries) + 1)),
      number_mask_(window_.size() - 1),
      dependency_queue_(config.queue.dependency_entries),
      ledger_(instructions, config.energy.instruction_pj) {}

uint64_t Pipeline::dispatch(uint64_t now, const Operation& operation) {
  // Before the first operations the ring holds zeros, which delay nothing.
  const uint64_t number = dispatched_ + 1;
  now = wait(now, entry(number - config_.queue.instruction_entries).times.issue,
             CoreWait::instruction_queue);
  now = wait(now, entry(number - config_.queue.reorder_entries).times.commit,
             CoreWait::reorder_buffer);
  retire(now);

  const Cost cost = cost_of(config_, operation);
  Entry& added = entry(number);
  added.footprint = Footprint::of(operation);
  added.times = {number, operation.instruction, operation.unit, now};

  OperationEvent event{added.times, cost};
  schedule_start(added, event);
  added.demand = cost.demand;
  schedule_finish(added, event);
  dispatched_ = number;

  if (const unsigned result = operation.result_register; result != 0) {
    pending_registers_ |= 1U << result;
    results_[result] = {added.times.finish, operation.instruction};
    results_cycle_ = std::max(results_cycle_, added.times.finish);
  }
  clear_ranges_ = {};
  added.owner = ledger_.record(event);
  for (PipelineListener* listener : listeners_.all) listener->on_operation(event);
  return now;
}

void Pipeline::schedule_start(Entry& added, OperationEvent& event) {
  Scheduled& times = added.times;
  const uint64_t arrival = times.dispatch + 1;
  const uint64_t at_head = std::max(arrival, entry(dispatched_).times.issue + 1);
  const uint64_t unit_free = std::max(arrival, unit_free_[times.unit]);
  const uint64_t ready = std::max(at_head, unit_free);

  times.start = ready;
  // `commit` is the latest finish so far, so the search can stop once that is early enough.
  for (uint64_t older = dispatched_; older >= oldest_; --older) {
    const Entry& other = entry(older);
    if (other.times.commit <= times.start) break;
    if (other.times.finish > times.start && (added.footprint.touches(other.footprint.written) ||
                                             other.footprint.touches(added.footprint.written))) {
      times.start = other.times.finish;
      event.awaited = &other.times;
      event.awaited_tensor = added.footprint.tensor_shared_with(other.footprint);
    }
  }
  event.waits[Wait::queue] = ready - unit_free;
  event.waits[Wait::dependency] = times.start - ready;

  // While the dependency queue is full, it stays at the head and keeps all younger ones back.
  times.issue = std::min(times.start, std::max(at_head, dependency_queue_.front()));
  if (times.issue < times.start) {
    // It takes the entry that is free first, until its start, which is usually among the latest.
    const auto later =
        std::find_if(dependency_queue_.rbegin(), dependency_queue_.rend(), [&](uint64_t free) {
          return free <= times.start;
        }).base();
    *std::shift_left(dependency_queue_.begin(), later, 1) = times.start;
  }
}

void Pipeline::schedule_finish(Entry& added, OperationEvent& event) {
  Scheduled& times = added.times;
  const Demand& demand = added.demand;
  const uint64_t unhindered_release =
      times.start +
      std::max({demand.compute_cycles, demand.scratchpad_cycles, demand.channel_cycles});
  times.release = unhindered_release;
  if (demand.channel_cycles != 0) {
    event.channel = channel_.reserve(times.start, demand.channel_cycles, times.issue);
    times.release = std::max(times.release, event.channel.back().end);
  }
  event.waits[Wait::channel] = times.release - unhindered_release;
  times.finish = times.release + demand.dram_latency_cycles + demand.unit_latency_cycles;
  times.commit = idle_cycle_ = std::max(idle_cycle_, times.finish);
  unit_free_[times.unit] = times.release;
}

uint64_t Pipeline::await_results(uint64_t now, uint32_t registers, uint32_t waiter) {
  for (uint32_t rest = registers & pending_registers_; rest != 0; rest &= rest - 1) {
    const PendingResult& result = results_[std::countr_zero(rest)];
    if (result.finish <= now) continue;
    ledger_.record(waiter, {result.instruction, 0, result.finish - now});
    now = wait(now, result.finish, CoreWait::result);
  }
  pending_registers_ &= ~registers;
  return now;
}

uint64_t Pipeline::await_conflicts(uint64_t now, AddressRange range, bool is_write, uint32_t waiter,
                                   AddressRange& clear) {
  if (range.empty()) return now;
  retire(now);
  clear = {0, UINT32_MAX};
  uint64_t until = now;
  Dependency dependency;
  for (uint64_t number = oldest_; number <= dispatched_; ++number) {
    const Scheduled& times = entry(number).times;
    const Footprint& footprint = entry(number).footprint;
    const auto avoid = [&](AddressRange used, uint32_t tensor) {
      if (used.end <= range.begin) {
        clear.begin = std::max(clear.begin, used.end);
      } else if (used.begin >= range.end) {
        clear.end = std::min(clear.end, used.begin);
      } else if (times.finish > until) {
        until = times.finish;
        dependency = {times.instruction, tensor, until - now};
      }
    };
    if (times.finish <= until) continue;
    avoid(footprint.written, footprint.written_tensor);
    for (size_t slot = 0; is_write && slot < Footprint::slots; ++slot) {
      avoid({footprint.begins[slot], footprint.ends[slot]}, footprint.tensors[slot]);
    }
  }
  if (until > now) ledger_.record(waiter, dependency);
  return wait(now, until, CoreWait::memory);
}

void Pipeline::retire(uint64_t now) {
  while (oldest_ <= dispatched_ && entry(oldest_).times.commit <= now) ++oldest_;
}

void Pipeline::account_for(const CoreWaitEvent& event) {
  for (uint64_t cycle = event.span.begin; cycle < event.span.end;) {
    retire(cycle);
    const Entry& oldest = entry(oldest_);
    const uint64_t next = std::min(event.span.end, oldest.times.finish);
    charge(oldest, {cycle, next});
    cycle = next;
  }
  ledger_.record(event);
  for (PipelineListener* listener : listeners_.all) listener->on_core_wait(event);
}

void Pipeline::charge(const Entry& oldest, CycleSpan span) {
  // Takes the part of the span that lies before a cycle.
  const auto take_until = [&span](uint64_t end) {
    const uint64_t begin = std::exchange(span.begin, std::clamp(end, span.begin, span.end));
    return span.begin - begin;
  };
  const Scheduled& times = oldest.times;
  const Demand& demand = oldest.demand;

  // An operation computes first. The rest of its time in the unit is due to the slower memory.
  const uint64_t work_cycles = take_until(times.start + demand.compute_cycles);
  Stalls stalls;
  if (times.release == times.start + demand.scratchpad_cycles) {
    stalls[Stall::scratchpad_bandwidth] = take_until(times.release - demand.conflict_cycles);
    stalls[Stall::bank_conflicts] = take_until(times.release);
  } else {
    stalls[Stall::dram_bandwidth] = take_until(times.release);
  }
  stalls[Stall::dram_latency] = take_until(times.release + demand.dram_latency_cycles);
  stalls[Stall::unit_latency] = span.cycles();
  ledger_.charge(oldest.owner, times.unit, work_cycles, stalls);
}

void Pipeline::begin_region(uint64_t now, uint64_t retired, std::string_view name) {
  ledger_.begin_region(now, retired, name);
  for (PipelineListener* listener : listeners_.all) listener->on_region_begin(now, name);
}

void Pipeline::end_region(uint64_t now, uint64_t retired) {
  ledger_.end_region(now, retired);
  for (PipelineListener* listener : listeners_.all) listener->on_region_end(now);
}

std::vector<Scheduled> Pipeline::in_flight(uint64_t now) const {
  std::vector<Scheduled> operations;
  for (uint64_t number = oldest_; number <= dispatched_; ++number) {
    if (entry(number).times.commit > now) operations.push_back(entry(number).times);
  }
  return operations;
}

}  // namespace lacuna
