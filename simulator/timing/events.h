// What the pipeline tells those who listen. Every span of cycles leaves out its end.
#pragma once

#include <optional>
#include <string_view>

#include "simulator/timing/cost.h"

namespace lacuna {

/// Stands for an index in Program::code where there is none.
inline constexpr uint32_t no_instruction = UINT32_MAX;

struct CycleSpan {
  uint64_t begin = 0;
  uint64_t end = 0;

  constexpr uint64_t cycles() const { return end - begin; }
};

/// An operation with its times, which are final from the moment that it is dispatched.
struct Scheduled {
  /// Operations are numbered in program order, from 1.
  uint64_t number = 0;
  uint32_t instruction = 0;
  Unit unit = Unit::core;
  /// The cycle in which the core starts to hand it over.
  uint64_t dispatch = 0;
  /// The cycle in which it leaves the instruction queue, for its unit or the dependency queue.
  uint64_t issue = 0;
  /// It occupies its unit from `start` to `release`.
  uint64_t start = 0;
  uint64_t release = 0;
  /// The first cycle in which others may use its result.
  uint64_t finish = 0;
  /// The same for it and all older operations; it then leaves the reorder buffer.
  uint64_t commit = 0;
};

struct OperationEvent {
  const Scheduled& times;
  const Cost& cost;
  Waits waits;
  /// When the DRAM channel serves it.
  std::span<const CycleSpan> channel;
  /// The older operation that kept it from a free unit, or null, and the tensor that they share.
  const Scheduled* awaited = nullptr;
  uint32_t awaited_tensor = 0;
};

struct CoreWaitEvent {
  CycleSpan span;
  CoreWait reason;
};

class PipelineListener {
 public:
  virtual ~PipelineListener() = default;

  virtual void on_operation(const OperationEvent& event) = 0;
  virtual void on_core_wait(const CoreWaitEvent& event) = 0;
  virtual void on_region_begin(uint64_t cycle, std::string_view name) = 0;
  virtual void on_region_end(uint64_t cycle) = 0;
};

}  // namespace lacuna
