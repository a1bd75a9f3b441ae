// A cycle belongs to the oldest unfinished instruction, which may be a prefetch that delays
// nothing. So the units and the channel are judged by how long they were needed, whoever owned the
// cycles.
#include "simulator/profile/verdict.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "simulator/profile/wording.h"

namespace lacuna {
namespace {

using wording::percent;

/// A resource that is needed for more of the run than this has little to gain from overlap.
constexpr double saturated = 0.8;
/// If every resource is needed for less than this, none is the bound.
constexpr double binding = 0.5;
/// A smaller waste is not worth a sentence.
constexpr double notable = 0.25;

/// Indexed by Unit.
constexpr std::array<std::string_view, unit_names.size()> unit_titles = {
    "the control core", "the load engine", "the store engine", "the codec",
    "the count unit",   "the MAC array",   "the vector unit"};

using Measure = std::function<uint64_t(const Tally&)>;

const Profile::Line& line_with_most(const Profile& profile, const Measure& measure) {
  return *std::ranges::max_element(profile.lines, {},
                                   [&](const Profile::Line& line) { return measure(line.tally); });
}

/// A clause on where a unit's time goes, and the cycles at stake.
struct Loss {
  std::string remark;
  double cycles = 0;
};

/// Whether a line's waits are all this unit's. The core dispatches every operation, but does not
/// share its waits.
bool runs_only_on(Unit unit, const ByUnit& busy) {
  const uint64_t dispatching = unit == Unit::core ? 0 : busy[Unit::core];
  return busy[unit] != 0 && busy[unit] + dispatching == busy.total();
}

/// What the unit waits for most, if that matters.
Loss longest_wait(const Profile& profile, Unit unit) {
  const Tally& total = profile.total;
  Loss longest;
  const auto consider = [&](uint64_t cycles, const auto& words) {
    if (cycles > longest.cycles) longest = {words(), static_cast<double>(cycles)};
  };
  consider(total.busy[unit] - total.computing[unit], [] { return "for memory to keep up"; });
  for (const Profile::Line& line : profile.lines) {
    if (!runs_only_on(unit, line.tally.busy)) continue;
    consider(line.tally.waits[Wait::queue], [] { return "behind a full dependency queue"; });
    for (const Profile::Awaited& awaited : line.awaited) {
      consider(awaited.cycles, [&] { return "for " + describe(profile, awaited); });
    }
  }
  const uint64_t idle_cycles = total.cycles() - total.computing[unit];
  if (share(idle_cycles, total.cycles()) <= 1 - saturated ||
      share(longest.cycles, total.cycles()) < (1 - saturated) / 2) {
    return {};
  }
  const bool is_most = 2 * longest.cycles > idle_cycles;
  longest.remark.insert(0, is_most ? ", and otherwise waits " : ", and waits longest ");
  return longest;
}

Loss mac_waste(const Profile& profile) {
  const Tally& total = profile.total;
  const double cycles = total.computing[Unit::mac];
  const double idle =
      1 - share(total.multiplier_cycles, cycles * profile.machine.mac.multipliers());
  if (idle > notable) {
    return {
        fmt::format(", with {} of its multipliers idle on ragged or uneven work", percent(idle)),
        idle * cycles};
  }
  const double zeros = 1 - share(total.macs[Macs::effectual], total.macs[Macs::issued]);
  if (zeros <= notable) return {};
  // Skipping them means another format, so any wait that matters comes first.
  return {fmt::format(", and {} of its products have a zero that nm or csc could skip",
                      percent(zeros))};
}

Profile::Verdict blame_dependencies(std::string_view busiest, double busy, std::string_view remark,
                                    LineId line) {
  return {wait_names[static_cast<size_t>(Wait::dependency)],
          fmt::format("Instructions wait for one another: even {} is needed in only "
                      "{} of the cycles{}.",
                      busiest, percent(busy), remark),
          line};
}

Profile::Verdict blame_unit(const Profile& profile, Unit unit) {
  const std::string_view title = unit_titles[static_cast<size_t>(unit)];
  const double busy = share(profile.total.computing[unit], profile.total.cycles());
  const LineId line =
      line_with_most(profile, [unit](const Tally& tally) { return tally.computing[unit]; }).id;
  Loss loss = longest_wait(profile, unit);
  if (share(profile.total.busy[unit], profile.total.cycles()) < binding) {
    return blame_dependencies(title, busy, loss.remark, line);
  }
  if (unit == Unit::mac) {
    if (Loss waste = mac_waste(profile); waste.cycles >= loss.cycles) loss = std::move(waste);
  }
  return {name_of(unit),
          fmt::format("Bound by {}, which computes in {} of the cycles{}.", title, percent(busy),
                      loss.remark),
          line};
}

Profile::Verdict blame_channel(const Profile& profile) {
  const Profile::Line& line = line_with_most(profile, &Tally::dram_bytes);
  const double busy = share(profile.channel_cycles, profile.total.cycles());
  if (busy < binding) {
    return blame_dependencies("the DRAM channel", busy, ", so overlap transfers with computing",
                              line.id);
  }
  const double payload = share(profile.total.dram_bytes(),
                               profile.channel_cycles * profile.machine.dram.bytes_per_cycle);
  std::string_view advice = "compress or reuse what is moved";
  if (share(line.tally.dram_reread_bytes, line.tally.dram_bytes()) > notable) {
    advice = line.tally.busy[Unit::mac] != 0
                 ? "the MAC array works from main memory, so tile into the scratchpad"
                 : "each pass of the codec reads its source again, so copy that into the "
                   "scratchpad first";
  } else if (payload < 1 - notable) {
    advice = "short runs waste much of each burst, so move longer ones";
  } else if (busy < saturated) {
    advice = "overlap transfers with computing, or move fewer bytes";
  }
  return {stall_names[static_cast<size_t>(Stall::dram_bandwidth)],
          fmt::format("Bound by the DRAM channel, which is busy in {} of the cycles: {}.",
                      percent(busy), advice),
          line.id};
}

Profile::Verdict blame_stall(const Profile& profile, Stall stall) {
  // Indexed by Stall.
  constexpr std::array<std::pair<std::string_view, std::string_view>, stall_names.size()> texts = {{
      {},
      {"DRAM latency", "use fewer and larger operations, or start them earlier"},
      {"scratchpad bandwidth", "do more with each byte, or use narrower types"},
      {"bank conflicts", "make the operands contiguous, or change their stride"},
      {"the units' latency", "use larger tensors, or interleave independent work"},
  }};
  const auto& [title, advice] = texts[static_cast<size_t>(stall)];
  return {stall_names[static_cast<size_t>(stall)],
          fmt::format("Bound by {}, with {} of the cycles: {}.", title,
                      percent(share(profile.total.stalls[stall], profile.total.cycles())), advice),
          line_with_most(profile, [stall](const Tally& tally) { return tally.stalls[stall]; }).id};
}

template <typename Key>
Key largest(const auto& breakdown) {
  return static_cast<Key>(std::ranges::max_element(breakdown.values) - breakdown.values.begin());
}

}  // namespace

std::string describe(const Profile& profile, const Profile::Awaited& awaited,
                     std::optional<uint32_t> readers_file) {
  const std::string place = awaited.line.file == readers_file
                                ? fmt::format("line {}", awaited.line.line)
                                : profile.place_of(awaited.line);
  return (awaited.tensor.empty() ? "the result of " : awaited.tensor + " from ") + place;
}

Profile::Verdict judge(const Profile& profile) {
  if (profile.lines.empty()) return {name_of(Unit::core), "No instruction ran."};
  Stalls stalls = profile.total.stalls;
  stalls[Stall::dram_bandwidth] = profile.channel_cycles;
  const auto stall = largest<Stall>(stalls);
  const auto unit = largest<Unit>(profile.total.computing);
  if (profile.total.computing[unit] >= stalls[stall]) return blame_unit(profile, unit);
  return stall == Stall::dram_bandwidth ? blame_channel(profile) : blame_stall(profile, stall);
}

}  // namespace lacuna
