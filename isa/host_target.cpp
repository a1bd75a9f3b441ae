#include "isa/host_target.h"

#include <fmt/format.h>
#include <hwy/targets.h>

#include <algorithm>
#include <array>

#include "isa/error.h"

namespace lacuna {
namespace {

struct HostTarget {
  std::string_view name;
  int64_t highway_bits;
};

constexpr std::array<HostTarget, 3> known_targets = {{
    {"avx512", HWY_AVX3_DL},
    {"avx2", HWY_AVX2},
    {"portable", HWY_EMU128 | HWY_SCALAR},
}};

}  // namespace

std::vector<std::string> host_targets() {
  // Asked once, because Highway's answer shrinks to the target in use.
  static const int64_t supported = hwy::SupportedTargets();
  std::vector<std::string> names;
  for (const HostTarget& target : known_targets) {
    if ((target.highway_bits & supported) != 0) names.emplace_back(target.name);
  }
  return names;
}

void use_host_target(std::string_view name) {
  const std::vector<std::string> available = host_targets();
  if (std::ranges::find(available, name) == available.end()) {
    fail("this CPU has no target '{}'; it has {}", name, fmt::join(available, ", "));
  }
  hwy::SetSupportedTargetsForTest(
      std::ranges::find(known_targets, name, &HostTarget::name)->highway_bits);
}

}  // namespace lacuna
