// The lines that an annotated source shows.
#pragma once

#include <algorithm>

#include "simulator/profile/profile.h"

namespace lacuna {

struct ListedLine {
  LineId id;
  /// With its indentation.
  std::string_view text;
  /// Null for a line that did not run, and is there as context.
  const Profile::Line* counters = nullptr;
};

/// The costliest `max_lines` of the lines that ran, in order, each after the comments and labels
/// that lead up to it.
std::vector<ListedLine> list_source(const Profile& profile, size_t max_lines);

/// Pointers to the `count` items that have the most of something, the greatest first.
template <typename Item>
std::vector<const Item*> greatest(const std::vector<Item>& items, size_t count, auto measure) {
  std::vector<const Item*> chosen;
  chosen.reserve(items.size());
  for (const Item& item : items) chosen.push_back(&item);
  const auto last = chosen.begin() + std::min(count, chosen.size());
  std::partial_sort(chosen.begin(), last, chosen.end(), [&](const Item* first, const Item* second) {
    return std::pair(measure(*first), second) > std::pair(measure(*second), first);
  });
  chosen.erase(last, chosen.end());
  return chosen;
}

}  // namespace lacuna
