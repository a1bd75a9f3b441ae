// The host's vector instruction sets, among which the kernels choose at run time. Results are the
// same on all of them; choosing by hand serves tests and benchmarks.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lacuna {

/// Those that this CPU has, best first, among "avx512", "avx2" and "portable".
std::vector<std::string> host_targets();

/// Makes every kernel in the process use one of them.
void use_host_target(std::string_view name);

}  // namespace lacuna
