// The vector unit's instructions. docs/vector.md states their rules. A `uint32_t` is the contents
// of a scalar register, or an axis.
#pragma once

#include "simulator/units/operand.h"
#include "simulator/units/unit_context.h"
#include "simulator/units/vector/operations.h"

namespace lacuna {

/// A source that may be either a tensor or a scalar register.
struct TensorOrScalar {
  const Operand* tensor = nullptr;
  uint32_t scalar = 0;

  TensorOrScalar(const Operand& operand) : tensor(&operand) {}
  TensorOrScalar(uint32_t bits) : scalar(bits) {}
};

VectorWork fill(UnitContext& context, const Operand& destination, uint32_t value);

VectorWork unary(UnitContext& context, UnaryOperation operation, const Operand& destination,
                 const Operand& source);

VectorWork binary(UnitContext& context, BinaryOperation operation, const Operand& destination,
                  TensorOrScalar a, TensorOrScalar b);

VectorWork select(UnitContext& context, const Operand& destination, const Operand& condition,
                  TensorOrScalar a, TensorOrScalar b);

VectorWork rescale(UnitContext& context, Rescaling rescaling, const Operand& destination,
                   const Operand& source, TensorOrScalar scale);

VectorWork look_up(UnitContext& context, const Operand& destination, const Operand& indices,
                   const Operand& table);

VectorWork gather(UnitContext& context, const Operand& destination, const Operand& source,
                  const Operand& indices);

VectorWork reduce(UnitContext& context, Reduction reduction, const Operand& destination,
                  const Operand& source, uint32_t axis);

VectorWork running_sum(UnitContext& context, const Operand& destination, const Operand& source,
                       uint32_t axis);

VectorWork pool(UnitContext& context, Pooling pooling, const Operand& destination,
                const Operand& source);

}  // namespace lacuna
