#include <fmt/core.h>

#include "simulator/timing/machine_config.h"
#include "tools/cli/commands.h"

namespace lacuna::cli {

void machine_command(const MachineOptions& options) {
  fmt::print("{}", to_toml(load_machine(options.machine, options.settings)));
}

}  // namespace lacuna::cli
