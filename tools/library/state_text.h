// A machine's state in words, for --print and for the debugger's `monitor`.
#pragma once

#include "tools/library/workload.h"

namespace lacuna {

/// Raises an Error unless `name` is a tensor's or a register's.
void require_printable(const Workload& workload, const std::string& name);

/// "NAME = " and its value, decoded, in whole lines.
std::string value_text(const Workload& workload, const Machine& machine, const std::string& name);

/// The answer to one of the debugger's `monitor` commands.
std::string monitor_text(const Workload& workload, const Machine& machine,
                         std::string_view command);

}  // namespace lacuna
