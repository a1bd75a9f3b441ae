// Operators whose results are always known at compile time.
#include <algorithm>

#include "isa/error.h"
#include "tools/onnx/operators/operator.h"

namespace lacuna::onnx {
namespace {

Value constant(Call& call) {
  for (const auto& [name, given] : call.node().attributes) {
    const std::vector<Number> reals(given.reals.begin(), given.reals.end());
    if (name == "value" && given.tensor) return *given.tensor;
    if (name == "value_ints") return make_integers(given.integers);
    if (name == "value_int") return with_rank(make_integers(given.integers), 0);
    if (name == "value_floats") return make_constant(DataType::f32, {std::ssize(reals)}, reals);
    if (name == "value_float") return make_constant(DataType::f32, {}, reals);
  }
  fail("its value is not a dense tensor of numbers");
}

Value constant_of_shape(Call& call) {
  const Attribute* given = call.attribute("value");
  const Tensor value = given && given->tensor ? *given->tensor : make_scalar(DataType::f32, 0);
  return broadcast(call.reshape(value, {}), call.input_integers(0));
}

Value shape(Call& call) {
  const Dims& lengths = call.value(0).tensor.shape;
  const int64_t rank = std::ssize(lengths);
  const auto position = [&](std::string_view name, int64_t fallback) {
    const int64_t given = call.integer(name, fallback);
    return lengths.begin() + std::clamp<int64_t>(given < 0 ? given + rank : given, 0, rank);
  };
  const auto start = position("start", 0);
  return make_integers({start, std::max(start, position("end", rank))});
}

Value size(Call& call) { return make_scalar(DataType::i64, call.value(0).tensor.elements()); }

Value range(Call& call) {
  const Number start = call.input_number(0);
  const Number step = call.input_number(2);
  // ONNX counts in double precision.
  const double count = std::ceil(static_cast<double>((call.input_number(1) - start) / step));
  if (!(count <= max_elements)) fail("its range does not end within {} steps", max_elements);
  std::vector<Number> values = numbers_of(call.iota(static_cast<int64_t>(std::max(count, 0.0))));
  for (Number& value : values) value = start + value * step;
  return make_constant(call.input(0).type(), {std::ssize(values)}, values);
}

/// A row for each axis, and a column for each element that is not zero.
Value non_zero(Call& call) {
  const Tensor x = call.input(0);
  require_constant(x, "values");
  require_rank(x, 1, max_axes);
  const std::vector<Number> numbers = call.input_numbers(0);
  const int64_t count = x.elements() - std::ranges::count(numbers, 0);
  call.charge_folding(count * x.rank());
  std::vector<Number> positions;
  int64_t stride = x.elements();
  for (const int64_t length : x.shape) {
    stride /= std::max<int64_t>(length, 1);
    for (int64_t element = 0; element < std::ssize(numbers); ++element) {
      const int64_t position = element / stride % length;
      if (numbers[element] != 0) positions.push_back(position);
    }
  }
  return make_constant(DataType::i64, {x.rank(), count}, positions);
}

constexpr Operator constant_table[] = {
    {"Constant", constant},
    {"ConstantOfShape", constant_of_shape, 0b1},
    {"NonZero", non_zero},
    {"Range", range, 0b111},
    {"Shape", shape, 0, Operator::Inputs::measured},
    {"Size", size, 0, Operator::Inputs::measured},
};

}  // namespace

std::span<const Operator> constant_operators() { return constant_table; }

}  // namespace lacuna::onnx
