#include "simulator/timing/channel.h"

#include <algorithm>

namespace lacuna {

std::span<const CycleSpan> Channel::reserve(uint64_t start, uint64_t cycles, uint64_t horizon) {
  // Forgetting the past only when the list is full spreads the cost of moving the rest.
  if (taken_.size() == taken_.capacity()) {
    std::erase_if(taken_, [&](CycleSpan span) { return span.end <= horizon; });
  }

  // Most requests lie near the end of the list.
  auto first = taken_.end();
  while (first != taken_.begin() && std::prev(first)->end >= start) --first;

  // The request fills the gaps between the spans in [first, last), and all become one.
  granted_.clear();
  CycleSpan merged{start, start};
  auto last = first;
  for (;; ++last) {
    const uint64_t gap_end = last == taken_.end() ? UINT64_MAX : last->begin;
    if (gap_end > merged.end && cycles > 0) {
      const uint64_t served = std::min(cycles, gap_end - merged.end);
      granted_.push_back({merged.end, merged.end + served});
      merged.end += served;
      cycles -= served;
    }
    if (gap_end > merged.end) break;
    merged = {std::min(merged.begin, last->begin), last->end};
  }

  if (first == last) {
    taken_.insert(first, merged);
  } else {
    *first = merged;
    taken_.erase(first + 1, last);
  }
  return granted_;
}

}  // namespace lacuna
