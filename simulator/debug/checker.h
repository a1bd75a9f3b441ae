// The memory checker: finds what the ISA allows, but no program means to do.
#pragma once

#include <llvm/ADT/BitVector.h>

#include <functional>
#include <set>

#include "simulator/core/core.h"

namespace lacuna {

class Checker final : public Observer {
 public:
  /// Watches the core until it is destroyed. `report` gets each finding as a whole diagnostic, once
  /// for each instruction and kind.
  Checker(Core& core, std::function<void(const std::string&)> report);
  ~Checker() override;

  size_t findings() const { return reported_.size(); }

  void before(std::span<const Touch> touches) override;
  void after(std::span<const Touch> touches, const Work& work) override;

 private:
  enum class Kind : uint8_t { unwritten_read, outside_tensor, overflow };

  /// Bytes after a tensor that belong to nothing.
  struct Gap {
    AddressRange range;
    const DeclaredTensor* previous;
    /// Null unless a tensor starts where the gap ends.
    const DeclaredTensor* next;
  };

  void find_gaps();
  std::vector<Gap>::const_iterator first_gap_ending_after(uint32_t address) const;
  void leave_sound_bytes_around(uint32_t address);
  void check_bounds(const Touch& touch);
  void check_written(const Touch& touch);
  bool is_partly_written(const Touch& touch) const;
  void mark_written(const Touch& touch);
  /// Calls `visit(first, end)` for each run of the touch, in offsets into the scratchpad.
  template <typename Visit>
  void for_each_scratchpad_run(const Touch& touch, Visit visit) const;
  /// The next instruction, or the call that has it run on the program's behalf.
  uint32_t culprit() const;
  bool is_new(Kind kind) const { return !reported_.contains({culprit(), kind}); }
  void report(Kind kind, const std::string& message);

  Core& core_;
  std::function<void(const std::string&)> report_;
  /// A flag for each byte of the scratchpad.
  llvm::BitVector written_;
  /// By address.
  std::vector<Gap> gaps_;
  std::set<std::pair<uint32_t, Kind>> reported_;
};

}  // namespace lacuna
