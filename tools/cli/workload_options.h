#pragma once

#include "assembler/tensor_files/format_grammar.h"
#include "tools/cli/commands.h"
#include "tools/library/workload.h"

namespace lacuna::cli {

/// From the flags that `run` and `compile` share.
template <typename CommandOptions>
WorkloadOptions workload_options(const CommandOptions& options) {
  WorkloadOptions result{.assembly = options.assembly,
                         .machine = load_machine(options.machine.machine, options.machine.settings),
                         .prune = options.model.prune};
  if (!options.model.weights.empty()) result.weights = parse_format(options.model.weights);
  return result;
}

}  // namespace lacuna::cli
