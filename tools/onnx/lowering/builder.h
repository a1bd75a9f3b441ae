// The operations that ONNX's operators are written in. Each computes its result at once if its
// sources are constants, and otherwise appends steps, so an operator is written once for both.
#pragma once

#include "tools/onnx/lowering/primitives.h"
#include "tools/onnx/lowering/step.h"

namespace lacuna::onnx {

/// A tensor, or a number that takes the type of the tensor beside it.
struct Term {
  const Tensor* tensor = nullptr;
  Number number = 0;

  Term(const Tensor& value) : tensor(&value) {}
  Term(Number value) : number(value) {}
};

enum class Reducer : uint8_t { sum, maximum, minimum, position_of_maximum };

/// Raises an Error unless a tensor register can describe the tensor.
void check_fits_machine(const Tensor& tensor);
/// Raises an Error unless it is a constant, for work that the machine cannot do.
void require_constant(const Tensor& tensor, std::string_view role);
/// Counts a negative index from the end, and raises an Error unless an axis of `length` has it.
int64_t checked_index(Number index, int64_t length);

class Builder {
 public:
  Builder(LoweredGraph& graph, const Node& node) : graph_(graph), node_(node) {}

  const Node& node() const { return node_; }

  Tensor apply(const Primitive& primitive, const Tensor& x);
  Tensor apply(const Primitive& primitive, Term a, Term b);
  Tensor add(Term a, Term b) { return apply(op::add, a, b); }
  Tensor subtract(Term a, Term b) { return apply(op::subtract, a, b); }
  Tensor multiply(Term a, Term b) { return apply(op::multiply, a, b); }
  Tensor divide(Term a, Term b) { return apply(op::divide, a, b); }
  Tensor clamp(const Tensor& x, Term low, Term high);
  /// Rounds toward zero, and keeps the type.
  Tensor truncate(const Tensor& x);
  Tensor select(const Tensor& condition, Term a, Term b);
  /// For values that the type holds, and for rounding between real types.
  Tensor convert(const Tensor& x, DataType type);
  /// 16-bit floats as f32, so that squares and sums of them cannot overflow; others as they are.
  Tensor widen(const Tensor& x);
  /// An elementwise instruction that is never folded, with `zero` as its destination's zero point.
  Tensor emit_elementwise(std::string_view mnemonic, DataType type, int32_t zero,
                          std::vector<Argument> sources);

  /// The axis stays, with length 1.
  Tensor reduce(Reducer reducer, const Tensor& x, int axis);
  Tensor reduce(Reducer reducer, Tensor x, const Dims& axes);
  Tensor mean(const Tensor& x, const Dims& axes);

  /// A view if that is possible, else a copy.
  Tensor reshape(const Tensor& x, const Dims& shape);
  Tensor concatenate(const std::vector<Tensor>& parts, int axis);
  /// Lengthens an axis with a scalar.
  Tensor pad(const Tensor& x, int axis, int64_t before, int64_t after, const Tensor& value);
  /// The positions of the axis that the vector `indices` lists.
  Tensor gather(const Tensor& x, const Tensor& indices, int axis);
  /// The int64 vector 0, 1, ... count - 1.
  Tensor iota(int64_t count);
  /// Copies into a view of new storage.
  void assign(const Tensor& destination, const Tensor& source);

  void append(Step step);
  /// Charges for elements that are about to be computed at compile time, or raises an Error.
  void charge_folding(int64_t elements);

 private:
  /// Each takes 16 bytes. Elementwise folding holds none, and so is not bound by this.
  static constexpr int64_t max_numbers_at_once = int64_t{1} << 22;

  Tensor elementwise(const Primitive& primitive, DataType type, std::vector<Tensor> sources);
  void append_elementwise(std::string_view mnemonic, std::vector<Argument> arguments);
  /// Charges for the elements if they are few enough to fold; else the program computes them.
  bool may_fold(const std::vector<Tensor>& sources, int64_t elements,
                int64_t most = max_numbers_at_once);

  LoweredGraph& graph_;
  const Node& node_;
};

}  // namespace lacuna::onnx
