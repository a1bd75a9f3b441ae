#include "tools/library/launcher.h"

#include <algorithm>

#include "assembler/tensor_files/open_shape.h"

namespace lacuna {

std::shared_ptr<const Workload> Launcher::find(const Tensors& inputs, const MachineConfig& config) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find_if(
      builds_, [&](const auto& workload) { return workload->suits(inputs, config); });
  if (found == builds_.end()) return nullptr;
  builds_.splice(builds_.begin(), builds_, found);
  return builds_.front();
}

std::shared_ptr<const Workload> Launcher::build(const Tensors& inputs,
                                                const MachineConfig& config) {
  WorkloadOptions options = options_;
  options.machine = config;
  auto workload = std::make_shared<const Workload>(files_, options, inputs);

  const std::lock_guard lock(mutex_);
  builds_.remove_if([&](const auto& older) { return older->suits(inputs, config); });
  builds_.push_front(workload);
  if (builds_.size() > kept_builds) builds_.pop_back();
  return workload;
}

std::shared_ptr<const Workload> Launcher::prepare(const Tensors& inputs,
                                                  const MachineConfig& config) {
  try {
    return build(inputs, config);
  } catch (const OpenShape&) {
    return nullptr;
  }
}

Launcher::Launch Launcher::launch(const Tensors& inputs, const MachineConfig& config,
                                  unsigned host_threads) {
  Launch launch;
  const auto start = [&] {
    launch.machine = std::make_unique<Machine>(launch.workload->program(), config, host_threads);
    launch.workload->load_inputs(*launch.machine, inputs);
  };
  launch.workload = find(inputs, config);
  if (launch.workload) {
    try {
      start();
      if (launch.workload->has_true_sizes(*launch.machine)) return launch;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
      // A packed tensor has the room that earlier data needed, so only a new build can tell
      // whether these inputs are at fault.
    }
    launch.machine.reset();
  }
  launch.workload = build(inputs, config);
  start();
  return launch;
}

}  // namespace lacuna
