#pragma once

#include <vector>

#include "simulator/timing/events.h"

namespace lacuna {

/// How busy the units were over the run, in bounded memory: when the run outgrows the buckets,
/// neighbours merge.
class Timeline {
 public:
  /// A track for each Unit, then the DRAM channel's. The core's counts the cycles that it waits.
  static constexpr size_t channel_track = unit_names.size();
  static constexpr size_t max_buckets = 512;
  using Bucket = std::array<uint64_t, channel_track + 1>;

  void add(size_t track, CycleSpan span) {
    const uint64_t bucket = span.begin >> shift_;
    if (bucket == span.end >> shift_ && bucket < buckets_.size()) {
      buckets_[bucket][track] += span.cycles();
    } else {
      spread(track, span);
    }
  }

  /// Makes the buckets reach up to this cycle.
  void extend_to(uint64_t end);

  uint64_t bucket_cycles() const { return uint64_t{1} << shift_; }
  const std::vector<Bucket>& buckets() const { return buckets_; }

 private:
  void spread(size_t track, CycleSpan span);

  unsigned shift_ = 0;
  std::vector<Bucket> buckets_;
};

}  // namespace lacuna
