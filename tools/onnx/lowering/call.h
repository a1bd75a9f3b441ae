// One node on its way to steps: its inputs and attributes, checked, and a Builder for its work.
#pragma once

#include "tools/onnx/lowering/value.h"

namespace lacuna::onnx {

/// Integers are clamped to 2^31 either way. No legal length reaches that, and no product of two
/// overflows.
class Call : public Builder {
 public:
  using Values = std::vector<std::optional<Value>>;

  Call(const Builder& builder, int64_t opset, Values inputs)
      : Builder(builder), opset_(opset), inputs_(std::move(inputs)) {}

  int64_t opset() const { return opset_; }
  /// The same node with other inputs.
  Call with_inputs(Values inputs) const { return {*this, opset_, std::move(inputs)}; }

  size_t input_count() const { return inputs_.size(); }
  bool has_input(size_t index) const { return index < inputs_.size() && inputs_[index]; }
  /// As it is, perhaps still quantised.
  const Value& value(size_t index) const;
  std::optional<Value> optional_value(size_t index) const;
  Tensor input(size_t index);
  /// These inputs must be known at compile time.
  std::vector<Number> input_numbers(size_t index);
  Number input_number(size_t index);
  Dims input_integers(size_t index);

  const Attribute* attribute(std::string_view name) const;
  /// Without a fallback the attribute is required.
  int64_t integer(std::string_view name, std::optional<int64_t> fallback = {}) const;
  bool flag(std::string_view name, bool fallback = false) const;
  float real(std::string_view name, float fallback) const;
  /// Which of `choices` a text is; the first is the default.
  std::string_view choice(std::string_view name,
                          std::initializer_list<std::string_view> choices) const;
  std::optional<Dims> integers(std::string_view name) const;
  /// A list that was an attribute in older opsets, and is an input in newer ones.
  std::optional<Dims> integers(std::string_view name, size_t input_index);

  /// An operator returns its first output, and sets the others.
  bool wants_output(size_t index) const;
  void set_output(size_t index, Value value);
  const Values& outputs() const { return outputs_; }

 private:
  int64_t opset_;
  Values inputs_;
  Values outputs_;
};

/// Counts a negative axis from the end, and raises an Error unless a tensor of `rank` has it.
int checked_axis(int64_t axis, int rank);
/// The same for each, sorted. None may occur twice.
Dims checked_axes(const Dims& axes, int rank);
/// first, ... rank - 1
Dims axes_from(int first, int rank);
void require_rank(const Tensor& tensor, int lowest, int highest);

}  // namespace lacuna::onnx
