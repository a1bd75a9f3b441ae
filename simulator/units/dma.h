#pragma once

#include "simulator/units/operand.h"
#include "simulator/units/unit_context.h"

namespace lacuna {

/// Copies a view or an image as it is, or expands an image into a dense destination.
DmaWork copy(UnitContext& context, const Operand& destination, const Operand& source);

}  // namespace lacuna
