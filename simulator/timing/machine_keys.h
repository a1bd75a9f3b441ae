// The keys of a machine file: each one's name, place, legal range and meaning.
#pragma once

#include "simulator/timing/machine_config.h"

namespace lacuna {

inline constexpr int64_t machine_file_version = 1;

struct MachineKey {
  std::string_view name;
  std::variant<uint32_t*, double*, bool*> place;
  double lowest;
  double highest;
  std::string_view meaning;
};

/// The keys point into `config`, and come table by table.
std::vector<MachineKey> machine_keys(MachineConfig& config);

}  // namespace lacuna
