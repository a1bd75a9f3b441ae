// The pipeline's accounts, by instruction and by region. They grow with the program, and not with
// the length of the run.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "simulator/timing/events.h"
#include "simulator/timing/timeline.h"

namespace lacuna {

/// How long an instruction waited for one tensor of one other instruction.
struct Dependency {
  uint32_t instruction = 0;
  /// Descriptor::name_address, or 0 for a result in a register.
  uint32_t tensor = 0;
  uint64_t cycles = 0;
};

class Ledger {
 public:
  static constexpr size_t max_regions = 16384;
  static constexpr size_t max_region_depth = 64;
  /// Waits for yet other instructions and tensors are counted, but not named.
  static constexpr size_t max_dependencies = 8;
  static constexpr size_t max_first_operations = 64;

  /// An instruction that has been dispatched or has waited. The core's own work is not in its
  /// tally.
  struct Site {
    Tally tally;
    std::vector<Dependency> dependencies;
  };

  /// Regions of one name within one parent are the same. Region 0 is the run itself.
  struct Region {
    std::string name;
    uint32_t parent = 0;
    uint64_t entries = 0;
    /// Without the regions within it.
    Tally tally;
    std::map<std::string, uint32_t, std::less<>> children;
  };

  /// Whom an operation's cycles belong to.
  struct Owner {
    uint32_t site = 0;
    uint32_t region = 0;
  };

  Ledger(size_t instructions, double instruction_pj);

  Owner record(const OperationEvent& event);
  void record(const CoreWaitEvent& event);
  /// An instruction of the core's waited for an operation.
  void record(uint32_t instruction, const Dependency& dependency);
  /// Gives an operation cycles in which the core waited, and it was the oldest unfinished one.
  void charge(Owner owner, Unit unit, uint64_t work_cycles, const Stalls& stalls) {
    for (Tally* tally : {&sites_[owner.site].tally, &regions_[owner.region].tally}) {
      tally->work[unit] += work_cycles;
      tally->stalls += stalls;
    }
    unit_cycles_[unit] += work_cycles + stalls.total();
  }

  void begin_region(uint64_t now, uint64_t retired, std::string_view name);
  void end_region(uint64_t now, uint64_t retired);

  /// Null for an instruction that has not come to the pipeline's notice.
  const Site* site(uint32_t instruction) const {
    return site_numbers_[instruction] == no_site ? nullptr : &sites_[site_numbers_[instruction]];
  }
  /// The regions if the run ended now. A parent comes before its children.
  std::vector<Region> regions(uint64_t now, uint64_t retired) const;
  /// The whole run if it ended now.
  Tally total(uint64_t now, uint64_t retired) const;
  const CoreWaits& core_waits() const { return core_waits_; }
  /// The operations that each unit was given, and the cycles that belong to them.
  const ByUnit& unit_operations() const { return unit_operations_; }
  const ByUnit& unit_cycles() const { return unit_cycles_; }
  uint64_t channel_cycles() const { return channel_cycles_; }
  const Timeline& timeline() const { return timeline_; }
  const std::vector<Scheduled>& first_operations() const { return first_operations_; }

 private:
  static constexpr uint32_t no_site = UINT32_MAX;

  uint32_t site_of(uint32_t instruction);
  /// What the core has done since it last entered or left a region.
  Tally unsettled(uint64_t now, uint64_t retired) const;
  void settle(uint64_t now, uint64_t retired);

  double instruction_pj_;
  /// Indexed by instruction.
  std::vector<uint32_t> site_numbers_;
  std::vector<Site> sites_;

  std::vector<Region> regions_;
  uint32_t open_region_ = 0;
  size_t depth_ = 0;
  uint64_t settled_core_cycles_ = 0;
  uint64_t settled_instructions_ = 0;

  CoreWaits core_waits_;
  ByUnit unit_operations_;
  ByUnit unit_cycles_;
  uint64_t channel_cycles_ = 0;
  Timeline timeline_;
  std::vector<Scheduled> first_operations_;
};

}  // namespace lacuna
