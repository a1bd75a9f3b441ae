// The count unit. docs/vector.md states its rules.
#pragma once

#include "simulator/units/operand.h"
#include "simulator/units/unit_context.h"

namespace lacuna {

/// Named as in the mnemonics.
enum class Condition : uint8_t { eq, ne, lt, le, gt, ge, div, range, nz, match };

CountWork count_total(UnitContext& context, Condition condition, uint32_t& total,
                      const Operand& source);
CountWork count_total(UnitContext& context, Condition condition, uint32_t& total,
                      const Operand& source, uint32_t value);
CountWork count_total(UnitContext& context, Condition condition, uint32_t& total,
                      const Operand& source, uint32_t low, uint32_t high);
CountWork count_total(UnitContext& context, Condition condition, uint32_t& total,
                      const Operand& source, const Operand& pattern);

/// `counts` has one element for the total, or one for each row.
CountWork count_into(UnitContext& context, Condition condition, const Operand& counts,
                     const Operand& source);
CountWork count_into(UnitContext& context, Condition condition, const Operand& counts,
                     const Operand& source, const Operand& values);

}  // namespace lacuna
