// Elementwise arithmetic, comparisons, logic and casts.
#include "isa/error.h"
#include "tools/onnx/operators/operator.h"

namespace lacuna::onnx {
namespace {

/// Before opset 7, `axis` said where the second input's axes begin among the first's.
Tensor second_input(Call& call) {
  Tensor b = call.input(1);
  if (call.opset() >= 7 || !call.flag("broadcast") || !call.attribute("axis")) return b;
  const int rank = call.value(0).tensor.rank();
  const int first = checked_axis(call.integer("axis"), rank);
  while (first + b.rank() < rank) b = insert_axis(b, b.rank());
  return b;
}

bool is_short_integer(DataType type) { return is_eight_bit(type) || type == DataType::i16; }

/// ONNX's narrow integers wrap, where the machine's conversion would saturate.
Tensor wrapped(Call& call, const Tensor& x, DataType type) {
  const ElementTraits& range = traits_of(machine_type(type));
  const Tensor raised = call.subtract(call.convert(x, DataType::i32), range.lowest);
  const Tensor low_bits = call.apply(op::bitwise_and, raised, range.highest - range.lowest);
  return call.convert(call.add(low_bits, range.lowest), type);
}

Tensor cast_to(Call& call, Tensor x, DataType type) {
  if (x.type() == type) return x;
  if (type == DataType::boolean) return call.apply(op::differ, x, 0);
  if (is_real(type) || x.type() == DataType::boolean) return call.convert(x, type);
  x = call.truncate(x);
  return is_short_integer(type) ? wrapped(call, x, type) : call.convert(x, type);
}

Value cast(Call& call) {
  const int64_t type = std::min<int64_t>(call.integer("to"), INT32_MAX);
  return cast_to(call, call.input(0), static_cast<DataType>(type));
}

Value cast_like(Call& call) {
  const Value& model = call.value(1);
  return cast_to(call, call.input(0), model.quantisation ? DataType::f32 : model.tensor.type());
}

template <const Primitive& primitive>
Value unary(Call& call) {
  return call.apply(primitive, call.input(0));
}

template <const Primitive& primitive>
Value binary(Call& call) {
  const Tensor a = call.input(0);
  return call.apply(primitive, a, second_input(call));
}

template <const Primitive& primitive>
Value wrapping(Call& call) {
  const Tensor a = call.input(0);
  const Tensor b = second_input(call);
  if (!is_short_integer(a.type()) || a.type() != b.type()) return call.apply(primitive, a, b);
  const Tensor wide_a = call.convert(a, DataType::i32);
  return wrapped(call, call.apply(primitive, wide_a, call.convert(b, DataType::i32)), a.type());
}

template <const Primitive& primitive>
Value wrapping_unary(Call& call) {
  const Tensor x = call.input(0);
  if (!is_short_integer(x.type())) return call.apply(primitive, x);
  return wrapped(call, call.apply(primitive, call.convert(x, DataType::i32)), x.type());
}

template <const Primitive& primitive>
Value across_inputs(Call& call) {
  Tensor result = call.input(0);
  for (size_t index = 1; index < call.input_count(); ++index) {
    result = call.apply(primitive, result, call.input(index));
  }
  return result;
}

Value mean(Call& call) {
  return call.divide(across_inputs<op::add>(call).tensor, call.input_count());
}

Value reciprocal(Call& call) { return call.divide(1, call.input(0)); }

Value logical_not(Call& call) { return call.apply(op::equal, call.input(0), 0); }

Value is_nan(Call& call) {
  const Tensor x = call.input(0);
  return call.apply(op::differ, x, x);
}

Value is_infinite(Call& call) {
  const Tensor x = call.input(0);
  if (!is_real(x.type())) fail("it needs floating-point values, not {}", name_of(x.type()));
  const bool positive = call.flag("detect_positive", true);
  const bool negative = call.flag("detect_negative", true);
  if (positive && negative) return call.apply(op::equal, call.apply(op::abs, x), INFINITY);
  if (positive || negative) return call.apply(op::equal, x, positive ? INFINITY : -INFINITY);
  return broadcast(make_scalar(DataType::boolean, 0), x.shape);
}

/// The remainder has the dividend's sign with `fmod`, and otherwise the divisor's.
Value modulo(Call& call) {
  Tensor a = call.input(0);
  Tensor b = call.input(1);
  const DataType type = a.type();
  const bool follows_dividend = call.flag("fmod");
  if (is_real(type)) {
    if (!follows_dividend) fail("its fmod must be 1 for {} values", name_of(type));
    return call.apply(op::real_remainder, a, b);
  }
  // The lowest value divided by -1 would saturate.
  if (is_short_integer(type) && b.type() == type) {
    a = call.convert(a, DataType::i32);
    b = call.convert(b, DataType::i32);
  }
  const Tensor rest = call.subtract(a, call.multiply(call.divide(a, b), b));
  if (follows_dividend) return call.convert(rest, type);
  const Tensor is_positive = call.apply(op::greater, rest, 0);
  const Tensor is_negative = call.apply(op::less, rest, 0);
  const Tensor opposes = call.select(call.apply(op::less, b, 0), is_positive, is_negative);
  return call.convert(call.add(rest, call.select(opposes, b, 0)), type);
}

Value sign(Call& call) {
  const Tensor x = call.input(0);
  const Tensor capped = call.select(call.apply(op::greater, x, 0), 1, x);
  return call.select(call.apply(op::less, x, 0), -1, capped);
}

Value where(Call& call) {
  const Tensor condition = call.input(0);
  const Tensor chosen = call.input(1);
  return call.select(condition, chosen, call.input(2));
}

/// exp(y log |x|), then C's rules for a negative x and for the cases that are 1.
Tensor real_power(Call& call, const Tensor& x, const Tensor& y) {
  const Tensor logarithm = call.apply(op::log, call.apply(op::abs, x));
  const Tensor size = call.apply(op::exp, call.multiply(logarithm, y));
  const Tensor half = call.multiply(y, 0.5);
  const Tensor parity = call.subtract(half, call.apply(op::floor, half));
  const Tensor if_odd =
      call.select(call.apply(op::equal, parity, 0.5), make_scalar(x.type(), -1), NAN);
  const Tensor if_negative = call.select(call.apply(op::equal, parity, 0), 1, if_odd);
  const Tensor sign = call.select(call.apply(op::less, x, 0), if_negative, 1);
  const Tensor power = call.multiply(size, sign);
  const Tensor unless_base_is_one = call.select(call.apply(op::equal, x, 1), 1, power);
  return call.select(call.apply(op::equal, y, 0), 1, unless_base_is_one);
}

Value power(Call& call) {
  constexpr int most_factors = 8;
  const Tensor given = call.input(0);
  const Tensor y = second_input(call);
  const Tensor x = broadcast(given, common_shape(given.shape, y.shape));
  const Number exponent = uniform_value(y).value_or(NAN);
  if (exponent == 0.5) return call.apply(op::sqrt, x);
  if (exponent >= 1 && exponent <= most_factors && exponent == std::floor(exponent)) {
    Tensor product = x;
    for (int factors = 1; factors < exponent; ++factors) product = call.multiply(product, x);
    return product;
  }
  if (!is_real(x.type())) {
    fail("an integer's exponent must be a constant from 1 to {}", most_factors);
  }
  const Tensor base = call.convert(x, DataType::f32);
  return call.convert(real_power(call, base, call.convert(y, DataType::f32)), x.type());
}

constexpr Operator arithmetic_table[] = {
    {"Abs", wrapping_unary<op::abs>},
    {"Add", wrapping<op::add>},
    {"And", binary<op::minimum>},
    {"Cast", cast},
    {"CastLike", cast_like},
    {"Ceil", unary<op::ceil>},
    {"Cos", unary<op::cosine>},
    {"Div", wrapping<op::divide>},
    {"Equal", binary<op::equal>},
    {"Erf", unary<op::erf>},
    {"Exp", unary<op::exp>},
    {"Floor", unary<op::floor>},
    {"Greater", binary<op::greater>},
    {"GreaterOrEqual", binary<op::at_least>},
    {"IsInf", is_infinite},
    {"IsNaN", is_nan},
    {"Less", binary<op::less>},
    {"LessOrEqual", binary<op::at_most>},
    {"Log", unary<op::log>},
    {"Max", across_inputs<op::maximum>},
    {"Mean", mean},
    {"Min", across_inputs<op::minimum>},
    {"Mod", modulo},
    {"Mul", wrapping<op::multiply>},
    {"Neg", wrapping_unary<op::negate>},
    {"Not", logical_not},
    {"Or", binary<op::maximum>},
    {"Pow", power},
    {"Reciprocal", reciprocal},
    {"Round", unary<op::round>},
    {"Sign", sign},
    {"Sin", unary<op::sine>},
    {"Sqrt", unary<op::sqrt>},
    {"Sub", wrapping<op::subtract>},
    {"Sum", across_inputs<op::add>},
    {"Where", where},
    {"Xor", binary<op::differ>},
};

}  // namespace

std::span<const Operator> arithmetic_operators() { return arithmetic_table; }

}  // namespace lacuna::onnx
