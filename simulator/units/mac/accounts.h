// What the chip's array does for a job, whichever way the host computes it.
#pragma once

#include "simulator/units/mac/factor.h"
#include "simulator/units/work.h"

namespace lacuna::mac {

/// All but the overflows. It reads both factors, so a damaged one raises its Error here.
MacWork count_work(const Job& job, MacGrid grid, Factor& x, Factor& w);

/// The integer sums whose true value lies outside i32. Ask before they replace their `start`.
uint64_t count_overflows(const Job& job, Factor& x, Factor& w, const Matrices* start);

}  // namespace lacuna::mac
