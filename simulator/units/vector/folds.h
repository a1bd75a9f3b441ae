// What reductions and pooling have in common.
#pragma once

#include <limits>

#include "simulator/units/vector/kernels.h"

namespace lacuna {

/// What folding no elements of a type gives.
constexpr double identity_of(Reduction reduction, ElementType type) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (reduction == Reduction::sum) return 0;
  if (reduction == Reduction::minimum) return is_float(type) ? infinity : traits_of(type).highest;
  return is_float(type) ? -infinity : traits_of(type).lowest;
}

}  // namespace lacuna
