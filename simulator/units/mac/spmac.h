// The MAC array's instruction: matrix products and convolutions on dense and packed operands.
#pragma once

#include "simulator/units/operand.h"
#include "simulator/units/unit_context.h"

namespace lacuna {

MacWork spmac(UnitContext& context, const Operand& y, const Operand& x, const Operand& w);

/// `bias` is broadcast to the shape of `y`, and may be the same view.
MacWork spmac(UnitContext& context, const Operand& y, const Operand& x, const Operand& w,
              const Operand& bias);

}  // namespace lacuna
