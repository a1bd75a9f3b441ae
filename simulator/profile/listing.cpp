#include "simulator/profile/listing.h"

#include <set>

namespace lacuna {

std::vector<ListedLine> list_source(const Profile& profile, size_t max_lines) {
  constexpr uint32_t context_lines = 4;
  const auto costliest = greatest(profile.lines, max_lines, [](const Profile::Line& line) {
    return line.tally.cycles() + line.tally.waits.total();
  });
  const std::set<const Profile::Line*> chosen(costliest.begin(), costliest.end());

  std::vector<ListedLine> listing;
  for (const Profile::Line* line : chosen) {
    const auto [file, number] = line->id;
    const std::vector<std::string>& source = profile.files[file].lines;
    if (number - 1 >= source.size()) {
      listing.push_back({line->id, line->text, line});
      continue;
    }
    // Context never includes a line that ran, which would then look as if it had not.
    const Profile::Line* previous = line == profile.lines.data() ? nullptr : line - 1;
    const uint32_t after = previous != nullptr && previous->id.file == file ? previous->id.line : 0;
    uint32_t first = after + 1;
    if (number - first > context_lines) {
      first = number;
      while (number - first < context_lines && !source[first - 2].empty()) --first;
    }
    for (; first < number; ++first) listing.push_back({{file, first}, source[first - 1]});
    listing.push_back({line->id, source[number - 1], line});
  }
  return listing;
}

}  // namespace lacuna
