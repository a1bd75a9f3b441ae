#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace lacuna {

/// What executes an instruction.
enum class Unit : uint8_t { core, load, store, codec, count, mac, vector };

/// Indexed by Unit.
inline constexpr std::array<std::string_view, 7> unit_names = {"core",  "load", "store", "codec",
                                                               "count", "mac",  "vector"};

constexpr std::string_view name_of(Unit unit) { return unit_names[static_cast<size_t>(unit)]; }

/// The classes of fixed cost on the control core. Handing an instruction to a unit is `simple`.
enum class CoreCost : uint8_t { simple, load, store, multiply, divide };

}  // namespace lacuna
