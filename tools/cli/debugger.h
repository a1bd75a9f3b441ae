#pragma once

#include "simulator/debug/gdb_stub.h"
#include "tools/cli/commands.h"
#include "tools/library/workload.h"

namespace lacuna::cli {

/// Lets gdb drive the machine: one that the user attaches, or one that this starts. `give_up` ends
/// the wait for the former.
gdb::Ending debug(const Workload& workload, Machine& machine, const RunOptions& options,
                  const std::function<bool()>& give_up);

}  // namespace lacuna::cli
