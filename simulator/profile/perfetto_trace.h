#pragma once

#include <memory>
#include <string>

#include "simulator/timing/events.h"

namespace lacuna {

class Program;

/// Writes a run's events, as they happen, to a file that ui.perfetto.dev opens. Give it to
/// Pipeline::add_listener before the run.
class PerfettoTrace final : public PipelineListener {
 public:
  PerfettoTrace(const std::string& path, const Program& program);
  ~PerfettoTrace() override;

  /// Closes the open regions at the run's last cycle, and makes the file appear. A failure to write
  /// is raised here, since during the run it would pass for a trap.
  void finish(uint64_t cycles);

  void on_operation(const OperationEvent& event) override;
  void on_core_wait(const CoreWaitEvent& event) override;
  void on_region_begin(uint64_t cycle, std::string_view name) override;
  void on_region_end(uint64_t cycle) override;

 private:
  class Writer;
  std::unique_ptr<Writer> writer_;
};

}  // namespace lacuna
