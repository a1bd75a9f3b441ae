// The instructions that make each element of the result from the same place in their sources.
#include "isa/numeric.h"
#include "simulator/units/checks.h"
#include "simulator/units/vector/tiles.h"
#include "simulator/units/vector/vector_unit.h"

namespace lacuna {
namespace {

using enum ElementType;
using Kind = VectorWork::Kind;

bool holds_floats(const TensorOrScalar& source) {
  return source.tensor != nullptr && is_float(source.tensor->type());
}

/// A scalar is a view of one element of the lanes' type, which lies in `source` itself.
View view_of(TensorOrScalar& source, ElementType lanes, const Operand& destination) {
  if (source.tensor != nullptr) return broadcastable_view(*source.tensor, destination);
  return {.data = reinterpret_cast<uint8_t*>(&source.scalar), .type = lanes};
}

/// Whether lanes of an integer type hold every value of the source.
bool fits(const TensorOrScalar& source, ElementType lanes) {
  const auto value = static_cast<int32_t>(source.scalar);
  if (source.tensor == nullptr) return saturate(lanes, value) == value;
  const ElementTraits& traits = traits_of(source.tensor->type());
  return !holds_floats(source) && traits.lowest >= traits_of(lanes).lowest &&
         traits.highest <= traits_of(lanes).highest;
}

/// The host goes faster in narrow lanes. They give the machine's result if they hold both sources,
/// and either are the destination's type, to which they saturate, or are only compared.
MapKernel integer_kernel(BinaryOperation operation, ElementType destination,
                         const TensorOrScalar& a, const TensorOrScalar& b) {
  for (const ElementType lanes : {bit, i8, u8, i16}) {
    if ((lanes == destination || is_comparison(operation)) && fits(a, lanes) && fits(b, lanes)) {
      const MapKernel kernel = binary_kernel(operation, lanes);
      if (kernel.function != nullptr) return kernel;
    }
  }
  return binary_kernel(operation, i32);
}

Kind kind_of(UnaryOperation operation) {
  if (needs_floats(operation)) return Kind::transcendental;
  return operation == UnaryOperation::convert ? Kind::move : Kind::add;
}

Kind kind_of(BinaryOperation operation) {
  if (operation == BinaryOperation::multiply) return Kind::multiply;
  return operation == BinaryOperation::divide ? Kind::divide : Kind::add;
}

}  // namespace

VectorWork fill(UnitContext& /*context*/, const Operand& destination, uint32_t value) {
  const ElementType lanes = wide_lanes(destination.type());
  fill_elements(destination.view(), element_value(lanes, value));
  return {Kind::move, lanes, destination.shape().elements()};
}

VectorWork unary(UnitContext& /*context*/, UnaryOperation operation, const Operand& destination,
                 const Operand& source) {
  const ElementType lanes = needs_floats(operation) ? f32 : wide_lanes(source.type());
  MapKernel kernel;
  if (!is_float(lanes) && source.type() == destination.type()) {
    kernel = unary_kernel(operation, source.type());
  }
  if (kernel.function == nullptr) kernel = unary_kernel(operation, lanes);
  if (kernel.function == nullptr) kernel = conversion_kernel(source.type(), destination.type());
  map_elements(kernel, destination.view(), {broadcastable_view(source, destination)});
  return {kind_of(operation), lanes, destination.shape().elements()};
}

VectorWork binary(UnitContext& /*context*/, BinaryOperation operation, const Operand& destination,
                  TensorOrScalar a, TensorOrScalar b) {
  const ElementType lanes = holds_floats(a) || holds_floats(b) ? f32 : i32;
  if (lanes == f32 && (is_shift(operation) || is_logic(operation))) {
    require_integers(holds_floats(a) ? *a.tensor : *b.tensor, "shifts and logic take integers");
  }
  const MapKernel kernel = lanes == f32 ? binary_kernel(operation, f32)
                                        : integer_kernel(operation, destination.type(), a, b);
  map_elements(kernel, destination.view(),
               {view_of(a, lanes, destination), view_of(b, lanes, destination)});
  return {kind_of(operation), lanes, destination.shape().elements()};
}

VectorWork select(UnitContext& /*context*/, const Operand& destination, const Operand& condition,
                  TensorOrScalar a, TensorOrScalar b) {
  const ElementType lanes = wide_lanes(destination.type());
  map_elements(select_kernel(destination.type()), destination.view(),
               {broadcastable_view(condition, destination), view_of(a, lanes, destination),
                view_of(b, lanes, destination)});
  return {Kind::move, lanes, destination.shape().elements()};
}

VectorWork rescale(UnitContext& /*context*/, Rescaling rescaling, const Operand& destination,
                   const Operand& source, TensorOrScalar scale) {
  if (rescaling != Rescaling::dequantise) {
    require_integers(destination, "quantised results are integers; vdequant gives floats");
  } else if (!is_float(destination.type())) {
    fail("{} holds integers, but vdequant gives floats; vrequant gives integers",
         to_string(destination));
  }
  const ElementTraits& range = traits_of(destination.type());
  map_elements(rescale_kernel(rescaling, source.type(), destination.type()), destination.view(),
               {broadcastable_view(source, destination), view_of(scale, f32, destination)},
               {.source_zero = source.zero(),
                .result_zero = destination.zero(),
                .low = rescaling == Rescaling::requantise_relu ? destination.zero() : range.lowest,
                .high = range.highest});
  return {rescaling == Rescaling::quantise ? Kind::divide : Kind::multiply, f32,
          destination.shape().elements()};
}

}  // namespace lacuna
