// Starts one program over and over, on inputs of any shape and on any machine.
#pragma once

#include <list>
#include <mutex>

#include "tools/library/workload.h"

namespace lacuna {

/// Builds the program for each new set of shapes, and keeps the last few builds, so that starting
/// it again takes no process and parses nothing. Any number of threads may share one.
class Launcher {
 public:
  static constexpr size_t kept_builds = 8;

  struct Launch {
    std::shared_ptr<const Workload> workload;
    /// With its inputs loaded, before its first instruction.
    std::unique_ptr<Machine> machine;
  };

  Launcher(std::vector<std::string> files, WorkloadOptions options)
      : files_(std::move(files)), options_(std::move(options)) {}

  /// Builds now, to have errors early. Returns null if the shapes take more inputs than these.
  std::shared_ptr<const Workload> prepare(const Tensors& inputs, const MachineConfig& config);

  Launch launch(const Tensors& inputs, const MachineConfig& config, unsigned host_threads = 1);

 private:
  std::shared_ptr<const Workload> find(const Tensors& inputs, const MachineConfig& config);
  std::shared_ptr<const Workload> build(const Tensors& inputs, const MachineConfig& config);

  const std::vector<std::string> files_;
  const WorkloadOptions options_;
  std::mutex mutex_;
  /// The one used last comes first.
  std::list<std::shared_ptr<const Workload>> builds_;
};

}  // namespace lacuna
