#pragma once

#include "simulator/memory/derived_cache.h"
#include "simulator/units/host_threads.h"
#include "simulator/units/work.h"

namespace lacuna {

/// What a unit may use besides its operands. None of it changes a result.
struct UnitContext {
  DerivedCache& cache;
  HostThreads& threads;
  MacGrid mac_grid;
  bool detect_overflow = false;
};

}  // namespace lacuna
