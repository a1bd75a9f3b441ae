#include "simulator/timing/ledger.h"

#include <algorithm>

#include "isa/error.h"

namespace lacuna {
namespace {

void name_dependency(Ledger::Site& site, const Dependency& dependency) {
  for (Dependency& known : site.dependencies) {
    if (known.instruction == dependency.instruction && known.tensor == dependency.tensor) {
      known.cycles += dependency.cycles;
      return;
    }
  }
  if (site.dependencies.size() < Ledger::max_dependencies) site.dependencies.push_back(dependency);
}

}  // namespace

Ledger::Ledger(size_t instructions, double instruction_pj)
    : instruction_pj_(instruction_pj), site_numbers_(instructions, no_site), regions_(1) {}

uint32_t Ledger::site_of(uint32_t instruction) {
  uint32_t& number = site_numbers_[instruction];
  if (number == no_site) {
    number = sites_.size();
    sites_.emplace_back();
  }
  return number;
}

Ledger::Owner Ledger::record(const OperationEvent& event) {
  const Scheduled& times = event.times;
  const Owner owner{site_of(times.instruction), open_region_};
  Site& site = sites_[owner.site];
  for (Tally* tally : {&site.tally, &regions_[owner.region].tally}) {
    *tally += event.cost.usage;
    tally->busy[times.unit] += times.release - times.start;
    tally->computing[times.unit] += event.cost.demand.compute_cycles;
    tally->waits += event.waits;
  }
  if (event.awaited != nullptr) {
    name_dependency(
        site, {event.awaited->instruction, event.awaited_tensor, event.waits[Wait::dependency]});
  }

  ++unit_operations_[times.unit];
  channel_cycles_ += event.cost.demand.channel_cycles;
  timeline_.add(static_cast<size_t>(times.unit), {times.start, times.release});
  for (const CycleSpan span : event.channel) timeline_.add(Timeline::channel_track, span);
  if (times.number <= max_first_operations) first_operations_.push_back(times);
  return owner;
}

void Ledger::record(const CoreWaitEvent& event) {
  core_waits_[event.reason] += event.span.cycles();
  timeline_.add(static_cast<size_t>(Unit::core), event.span);
}

void Ledger::record(uint32_t instruction, const Dependency& dependency) {
  regions_[open_region_].tally.waits[Wait::dependency] += dependency.cycles;
  if (instruction == no_instruction) return;
  Site& site = sites_[site_of(instruction)];
  site.tally.waits[Wait::dependency] += dependency.cycles;
  name_dependency(site, dependency);
}

Tally Ledger::unsettled(uint64_t now, uint64_t retired) const {
  return core_tally(retired - settled_instructions_,
                    now - core_waits_.total() - settled_core_cycles_, instruction_pj_);
}

void Ledger::settle(uint64_t now, uint64_t retired) {
  regions_[open_region_].tally += unsettled(now, retired);
  settled_instructions_ = retired;
  settled_core_cycles_ = now - core_waits_.total();
}

void Ledger::begin_region(uint64_t now, uint64_t retired, std::string_view name) {
  if (depth_ == max_region_depth) {
    fail("regions may nest {} deep, and '{}' would be one more; is a region.end missing?",
         max_region_depth, name);
  }
  auto& siblings = regions_[open_region_].children;
  const auto known = siblings.find(name);
  const uint32_t region = known == siblings.end() ? regions_.size() : known->second;
  if (region == regions_.size()) {
    if (region > max_regions) {
      fail("a run may have {} different regions, and '{}' would be one more", max_regions, name);
    }
    siblings.emplace(name, region);
    regions_.push_back({std::string(name), open_region_});
  }
  settle(now, retired);
  ++regions_[region].entries;
  open_region_ = region;
  ++depth_;
}

void Ledger::end_region(uint64_t now, uint64_t retired) {
  if (depth_ == 0) fail("no region is open; region.end closes the last region.begin");
  settle(now, retired);
  open_region_ = regions_[open_region_].parent;
  --depth_;
}

std::vector<Ledger::Region> Ledger::regions(uint64_t now, uint64_t retired) const {
  std::vector<Region> regions = regions_;
  regions[open_region_].tally += unsettled(now, retired);
  return regions;
}

Tally Ledger::total(uint64_t now, uint64_t retired) const {
  Tally total = unsettled(now, retired);
  for (const Region& region : regions_) total += region.tally;
  return total;
}

}  // namespace lacuna
