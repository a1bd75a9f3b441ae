// What lowering makes of a graph: accelerator instructions on whole tensors, in order.
#pragma once

#include "isa/descriptor.h"
#include "tools/onnx/model/graph.h"

namespace lacuna::onnx {

/// How many elements a window spans along axis 0 or 1.
inline int64_t reach_of(const Window& window, unsigned axis) {
  return (window.size[axis] - int64_t{1}) * window.dilation[axis] + 1;
}

struct Argument {
  Tensor tensor;
  int32_t zero = 0;
  std::optional<Window> window;
  /// A constant with one element, which the instruction takes from a scalar register.
  bool in_register = false;
};

struct Step {
  /// How the axes of the arguments belong together, which says how the step can be tiled.
  enum class Kind : uint8_t {
    /// The sources broadcast to the destination.
    elementwise,
    /// The destination keeps the reduced axis, with length 1.
    reduction,
    /// The three forms of `spmac`.
    product,
    batched_product,
    convolution,
    /// Never tiled.
    whole,
  };

  Kind kind = Kind::elementwise;
  std::string_view mnemonic;
  /// The destination, then the sources.
  std::vector<Argument> arguments;
  /// Of a reduction; 0 is the last.
  int axis_from_end = 0;
  const Node* node = nullptr;

  const Tensor& destination() const { return arguments[0].tensor; }
  bool multiplies() const {
    return kind == Kind::product || kind == Kind::batched_product || kind == Kind::convolution;
  }
};

/// Where the arguments of `spmac` are.
inline constexpr size_t activations_argument = 1;
inline constexpr size_t weights_argument = 2;

struct NamedTensor {
  std::string name;
  Tensor tensor;
};

struct LoweredGraph {
  static constexpr int64_t basic_folding_allowance = int64_t{1} << 24;

  /// An input that is compiled in is a constant.
  std::vector<NamedTensor> inputs;
  std::vector<NamedTensor> outputs;
  std::vector<Step> steps;
  /// The elements that may yet be computed at compile time. It grows with the model's weights, so
  /// that a small model cannot ask for endless work.
  int64_t folding_allowance = basic_folding_allowance;
};

}  // namespace lacuna::onnx
