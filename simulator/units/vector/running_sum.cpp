// Running sums along an axis, which are taken in order and so have the bits of NumPy's.
#include "simulator/units/checks.h"
#include "simulator/units/vector/tiles.h"
#include "simulator/units/vector/vector_unit.h"

namespace lacuna {
namespace {

constexpr uint64_t max_elements = 1 << 28;

/// Each sum builds on the one before it, so only the axes after `axis` can share a vector.
template <typename Lane>
void sum_along(const View& destination, const View& source, unsigned axis) {
  const Shape& shape = source.shape;
  Buffer<Lane> sums(shape.elements());
  const View lanes =
      contiguous_view(reinterpret_cast<uint8_t*>(sums.data()), wide_lanes(source.type), shape);
  convert_elements(lanes, source);
  const size_t step = shape.product(axis + 1, shape.rank);
  const size_t length = step * shape[axis];
  for (auto first = sums.begin(); first != sums.end(); first += length) {
    if (step >= 8) {
      for (size_t i = step; i < length; ++i) first[i] += first[i - step];
      continue;
    }
    // Few neighbours would wait for their own stores, so each keeps its sum in a register.
    for (size_t column = 0; column < step; ++column) {
      Lane sum = first[column];
      for (size_t i = column + step; i < length; i += step) first[i] = sum += first[i];
    }
  }
  convert_elements(destination, lanes);
}

}  // namespace

VectorWork running_sum(UnitContext& /*context*/, const Operand& destination, const Operand& source,
                       uint32_t axis) {
  const uint64_t elements = source.shape().elements();
  require_axis(source, axis);
  if (destination.shape() != source.shape()) {
    fail("{} must have the shape of {}", to_string(destination), to_string(source));
  }
  if (elements > max_elements) {
    fail("{} has more than the limit of {} elements", to_string(source), max_elements);
  }
  const auto sum = is_float(source.type()) ? sum_along<float> : sum_along<uint32_t>;
  sum(destination.view(), source.view(), axis);
  return {VectorWork::Kind::add, wide_lanes(source.type()), elements};
}

}  // namespace lacuna
