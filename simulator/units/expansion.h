// The elements of a packed operand, kept in the host's cache until its image is written.
#pragma once

#include "simulator/memory/derived_cache.h"
#include "simulator/units/operand.h"

namespace lacuna {

/// A float zero may have either sign.
std::shared_ptr<const DenseTensor> cached_expansion(DerivedCache& cache, const Operand& packed);

/// Spares `cached_expansion` the decoding of an image that was just packed from `elements`.
void remember_expansion(DerivedCache& cache, const Operand& packed, const View& elements);

}  // namespace lacuna
