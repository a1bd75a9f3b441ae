// Ranges of indices, and the ways in which the MAC unit's loops cut them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "isa/bytes.h"
#include "simulator/units/host_threads.h"

namespace lacuna::mac {

struct Span {
  size_t begin = 0;
  size_t end = 0;

  constexpr size_t size() const { return end - begin; }
  constexpr bool empty() const { return begin == end; }
  constexpr bool contains(size_t index) const { return index >= begin && index < end; }
  /// The part of this span that lies in `bounds`.
  constexpr Span within(Span bounds) const {
    const size_t first = std::clamp(begin, bounds.begin, bounds.end);
    return {first, std::clamp(end, first, bounds.end)};
  }
};

/// The i below `count` for which `first + i * step` lies in [0, length).
constexpr Span steps_inside(int64_t first, size_t step, size_t count, size_t length) {
  const auto steps_to = [&](int64_t place) -> size_t {
    if (place <= first) return 0;
    return step == 1 ? place - first : divide_up(place - first, step);
  };
  return Span{steps_to(0), steps_to(length)}.within({0, count});
}

/// Calls `visit(piece)` for consecutive pieces of `length`, the last one shorter.
template <typename Visitor>
void for_each_piece(Span whole, size_t length, Visitor&& visit) {
  for (size_t begin = whole.begin; begin < whole.end; begin += length) {
    visit(Span{begin, std::min(begin + length, whole.end)});
  }
}

/// The number of tasks that work of so many steps deserves, a step being about one vector
/// instruction. Each thread gets several, so that a slow one does not hold up the others.
inline size_t tasks_for(const HostThreads& threads, uint64_t steps) {
  constexpr uint64_t least_steps_per_task = 50'000;
  if (threads.count() == 1) return 1;
  return std::clamp<uint64_t>(steps / least_steps_per_task, 1, size_t{4} * threads.count());
}

/// Cuts `whole` at multiples of `grain` into at most `tasks` even shares, and visits them on the
/// host's threads.
template <typename Visitor>
void for_each_share(HostThreads& threads, size_t tasks, Span whole, size_t grain, Visitor&& visit) {
  if (tasks == 1) return visit(whole);
  const size_t grains = divide_up(whole.size(), grain);
  const size_t shares = std::min(tasks, grains);
  const auto start_of = [&](size_t share) { return whole.begin + share * grains / shares * grain; };
  threads.for_each(shares, [&](size_t share) {
    visit(Span{start_of(share), start_of(share + 1)}.within(whole));
  });
}

}  // namespace lacuna::mac
