#pragma once

#include <vector>

#include "simulator/core/core.h"

namespace lacuna {

struct Watchpoint {
  enum class Kind : uint8_t { write, read, access };

  Kind kind;
  AddressRange range;

  bool operator==(const Watchpoint&) const = default;
};

/// Stops the machine by throwing the Watchpoint that an instruction is about to touch, whether the
/// control core executes it or a unit.
class Watchpoints final : public Observer {
 public:
  explicit Watchpoints(Core& core) : core_(core) { core.observers.push_back(this); }
  ~Watchpoints() override { std::erase(core_.observers, this); }

  void add(const Watchpoint& watchpoint) {
    watchpoints_.push_back(watchpoint);
    core_.memory.watch(watchpoint.range, Memory::Watcher::debugger);
  }
  void remove(const Watchpoint& watchpoint) {
    const auto found = std::ranges::find(watchpoints_, watchpoint);
    if (found == watchpoints_.end()) return;
    watchpoints_.erase(found);
    core_.memory.unwatch(watchpoint.range, Memory::Watcher::debugger);
    for (const Watchpoint& other : watchpoints_) {
      core_.memory.watch(other.range, Memory::Watcher::debugger);
    }
  }

  void before(std::span<const Touch> touches) override {
    for (const Watchpoint& watchpoint : watchpoints_) {
      for (const Touch& touch : touches) {
        const auto kind =
            touch.direction == Direction::write ? Watchpoint::Kind::write : Watchpoint::Kind::read;
        if ((watchpoint.kind == kind || watchpoint.kind == Watchpoint::Kind::access) &&
            touch.footprint.overlaps(Footprint(watchpoint.range))) {
          throw Watchpoint(watchpoint);
        }
      }
    }
  }

 private:
  Core& core_;
  std::vector<Watchpoint> watchpoints_;
};

}  // namespace lacuna
