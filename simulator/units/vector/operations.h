// What the vector unit's instructions do, under the names that Vector.td gives them.
#pragma once

#include <cstdint>

namespace lacuna {

enum class UnaryOperation : uint8_t {
  convert,
  absolute,
  negate,
  round,
  floor,
  ceiling,
  exp,
  log,
  sqrt,
  rsqrt,
  tanh,
  sigmoid,
  erf,
};

enum class BinaryOperation : uint8_t {
  add,
  subtract,
  multiply,
  divide,
  minimum,
  maximum,
  shift_left,
  shift_right,
  shift_right_signed,
  bitwise_and,
  bitwise_or,
  bitwise_xor,
  equal,
  not_equal,
  less,
  less_or_equal,
  greater,
  greater_or_equal,
};

constexpr bool needs_floats(UnaryOperation operation) { return operation >= UnaryOperation::exp; }

constexpr bool is_shift(BinaryOperation operation) {
  return operation >= BinaryOperation::shift_left &&
         operation <= BinaryOperation::shift_right_signed;
}
constexpr bool is_logic(BinaryOperation operation) {
  return operation >= BinaryOperation::bitwise_and && operation <= BinaryOperation::bitwise_xor;
}
constexpr bool is_comparison(BinaryOperation operation) {
  return operation >= BinaryOperation::equal;
}

enum class Rescaling : uint8_t { quantise, dequantise, requantise, requantise_relu };
enum class Reduction : uint8_t { sum, maximum, minimum, position_of_maximum };
enum class Pooling : uint8_t { maximum, average, average_with_padding };

}  // namespace lacuna
