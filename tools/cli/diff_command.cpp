#include <fmt/core.h>

#include "simulator/profile/reports.h"
#include "tools/cli/commands.h"
#include "tools/cli/terminal.h"

namespace lacuna::cli {

void diff_command(const std::string& before_file, const std::string& after_file) {
  fmt::print("{}", diff_profiles(before_file, after_file, wants_colour()));
}

}  // namespace lacuna::cli
