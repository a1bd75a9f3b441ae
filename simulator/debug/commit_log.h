#pragma once

#include "isa/files.h"
#include "simulator/core/machine.h"

namespace lacuna {

/// Runs a machine, and streams each instruction's Commit to a file.
class CommitLog final : public PipelineListener {
 public:
  /// With a `region`, it logs only within regions of that name, and runs at full speed elsewhere.
  CommitLog(Machine& machine, const std::string& path, std::string region);
  ~CommitLog() override;

  /// As Machine::run.
  Stop run(const std::function<bool()>& should_pause);
  /// Makes the file appear. A region that the run never entered is an Error.
  void finish();

  void on_operation(const OperationEvent& /*event*/) override {}
  void on_core_wait(const CoreWaitEvent& /*event*/) override {}
  void on_region_begin(uint64_t cycle, std::string_view name) override;
  void on_region_end(uint64_t cycle) override;

 private:
  bool is_logging() const { return region_.empty() || depth_ > 0; }

  Machine& machine_;
  OutputFile file_;
  std::string region_;
  /// Of the regions open from the outermost one of that name inward.
  unsigned depth_ = 0;
  bool has_entered_ = false;
};

}  // namespace lacuna
