#pragma once

#include <vector>

#include "simulator/timing/events.h"

namespace lacuna {

/// The DRAM channel. It serves the oldest requester in each cycle, so an operation gets the cycles
/// that older ones have left free, and no younger one can take them away.
class Channel {
 public:
  /// Takes the first `cycles` free cycles from `start` on, and returns them until the next call.
  /// No later request starts before `horizon`.
  std::span<const CycleSpan> reserve(uint64_t start, uint64_t cycles, uint64_t horizon);

 private:
  /// In order, with gaps between.
  std::vector<CycleSpan> taken_;
  std::vector<CycleSpan> granted_;
};

}  // namespace lacuna
