// The profile in Valgrind's Callgrind format: costs by file, label and line, without calls.
#include <fmt/core.h>

#include <cmath>
#include <map>

#include "simulator/profile/reports.h"
#include "simulator/profile/wording.h"

namespace lacuna {
namespace {

struct Event {
  std::string_view name;
  uint64_t (*measure)(const Tally&);
};

constexpr Event events[] = {
    {"Cycles", [](const Tally& tally) { return tally.cycles(); }},
    {"Instructions", [](const Tally& tally) { return tally.instructions; }},
    {"Stalls", [](const Tally& tally) { return tally.stalls.total(); }},
    {"IssuedMacs", [](const Tally& tally) { return tally.macs[Macs::issued]; }},
    {"DramBytes", [](const Tally& tally) { return tally.dram_bytes(); }},
    {"Picojoules",
     [](const Tally& tally) -> uint64_t { return std::llround(tally.energy_pj.total()); }},
};

/// A name is given with a number the first time, and as that number afterwards. The number also
/// keeps a name that starts with a parenthesis from being taken for one.
class Names {
 public:
  std::string operator()(const std::string& name) {
    const auto [known, is_new] = numbers_.try_emplace(name, numbers_.size() + 1);
    if (!is_new) return fmt::format("({})", known->second);
    return fmt::format("({}) {}", known->second, name.empty() ? "???" : wording::printable(name));
  }

 private:
  std::map<std::string, size_t> numbers_;
};

}  // namespace

std::string to_callgrind(const Profile& profile) {
  std::string text = "# callgrind format\nversion: 1\ncreator: lacuna\npositions: line\nevents:";
  for (const Event& event : events) text += fmt::format(" {}", event.name);
  text += '\n';

  Names files;
  Names functions;
  std::array<uint64_t, std::size(events)> totals{};
  std::optional<std::pair<uint32_t, std::string_view>> open_function;
  const auto add_costs = [&](LineId id, const std::string& label, const Tally& tally) {
    if (const std::pair function(id.file, std::string_view(label)); function != open_function) {
      text += fmt::format("\nfl={}\nfn={}\n", files(profile.files[id.file].path), functions(label));
      open_function = function;
    }
    text += std::to_string(id.line);
    for (size_t index = 0; index < totals.size(); ++index) {
      const uint64_t cost = events[index].measure(tally);
      text += fmt::format(" {}", cost);
      totals[index] += cost;
    }
    text += '\n';
  };
  for (const Profile::Line& line : profile.lines) {
    if (line.by_label.empty()) add_costs(line.id, line.label, line.tally);
    for (const auto& [label, tally] : line.by_label) add_costs(line.id, label, tally);
  }

  text += "\ntotals:";
  for (const uint64_t total : totals) text += fmt::format(" {}", total);
  return text + '\n';
}

}  // namespace lacuna
