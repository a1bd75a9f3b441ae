#include "simulator/timing/timeline.h"

#include <algorithm>

namespace lacuna {

void Timeline::extend_to(uint64_t end) {
  while (divide_up(end, bucket_cycles()) > max_buckets) {
    std::vector<Bucket> merged(divide_up(buckets_.size(), 2));
    for (size_t index = 0; index < buckets_.size(); ++index) {
      Bucket& pair = merged[index / 2];
      std::ranges::transform(pair, buckets_[index], pair.begin(), std::plus());
    }
    buckets_ = std::move(merged);
    ++shift_;
  }
  buckets_.resize(std::max<size_t>(buckets_.size(), divide_up(end, bucket_cycles())));
}

void Timeline::spread(size_t track, CycleSpan span) {
  if (span.end > buckets_.size() << shift_) extend_to(span.end);
  for (uint64_t cycle = span.begin; cycle < span.end;) {
    const uint64_t bucket = cycle >> shift_;
    const uint64_t next = std::min(span.end, (bucket + 1) << shift_);
    buckets_[bucket][track] += next - cycle;
    cycle = next;
  }
}

}  // namespace lacuna
