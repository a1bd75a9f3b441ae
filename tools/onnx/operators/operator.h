// The table of operators. Each family's file has a function for each operator, and lists them.
#pragma once

#include <span>

#include "tools/onnx/lowering/call.h"

namespace lacuna::onnx {

struct Operator {
  /// What it does with its first input.
  enum class Inputs : uint8_t {
    computed,
    /// Its outputs are elements of it, so a quantised tensor passes through as integers.
    moved,
    /// Only the shape is read.
    measured,
  };

  std::string_view name;
  Value (*lower)(Call& call);
  /// Bit i is set if input i must be known at compile time.
  uint8_t settings = 0;
  Inputs inputs = Inputs::computed;
};

inline constexpr auto moved = Operator::Inputs::moved;

std::span<const Operator> activation_operators();
std::span<const Operator> arithmetic_operators();
std::span<const Operator> constant_operators();
std::span<const Operator> einsum_operators();
std::span<const Operator> movement_operators();
std::span<const Operator> normalisation_operators();
std::span<const Operator> pooling_operators();
std::span<const Operator> product_operators();
std::span<const Operator> quantised_operators();
std::span<const Operator> reduction_operators();
std::span<const Operator> resize_operators();
std::span<const Operator> view_operators();

/// Null if it is not supported.
const Operator* find_operator(std::string_view name);

}  // namespace lacuna::onnx
