// Operators that only see the same elements another way, and so usually cost no instruction.
#include <algorithm>

#include "isa/error.h"
#include "tools/onnx/operators/operator.h"

namespace lacuna::onnx {
namespace {

Dims required(const std::optional<Dims>& list, std::string_view name) {
  if (!list) fail("it has no {}", name);
  return *list;
}

Value identity(Call& call) { return call.value(0); }

/// Only the branch that is taken has been lowered.
Value take_branch(Call& call) {
  const DataType type = call.input(0).type();
  if (type != DataType::boolean) fail("its condition is {}, not bool", name_of(type));
  const bool condition = call.input_number(0) != 0;
  for (size_t output = 0; output < call.node().outputs.size(); ++output) {
    const size_t result = branch_input(output, condition);
    if (!call.has_input(result)) {
      fail("its {}_branch has no output {}", condition ? "then" : "else", output);
    }
    call.set_output(output, call.value(result));
  }
  return *call.outputs()[0];
}

Value dropout(Call& call) {
  const bool trains = call.has_input(2) && call.input_number(2) != 0;
  if (trains && (!call.has_input(1) || call.input_number(1) != 0)) {
    fail("in training mode it drops at random");
  }
  const Tensor& x = call.value(0).tensor;
  const DataType mask_type = call.opset() < 10 ? x.type() : DataType::boolean;
  call.set_output(1, broadcast(make_scalar(mask_type, 1), x.shape));
  return call.value(0);
}

Value reshape(Call& call) {
  const Tensor x = call.input(0);
  Dims shape = required(call.integers("shape", 1), "shape");
  for (size_t axis = 0; axis < std::min(shape.size(), x.shape.size()); ++axis) {
    if (shape[axis] == 0 && !call.flag("allowzero")) shape[axis] = x.shape[axis];
  }
  if (const auto open = std::ranges::find(shape, -1); open != shape.end()) {
    *open = 1;
    *open = x.elements() / std::max<int64_t>(count_elements(shape), 1);
  }
  return call.reshape(x, shape);
}

Value flatten(Call& call) {
  const Tensor x = call.input(0);
  const int64_t given = call.integer("axis", 1);
  const auto middle = x.shape.begin() + (given == x.rank() ? given : checked_axis(given, x.rank()));
  return call.reshape(
      x, {count_elements({x.shape.begin(), middle}), count_elements({middle, x.shape.end()})});
}

Value squeeze(Call& call) {
  Tensor x = call.input(0);
  const Dims named = checked_axes(call.integers("axes", 1).value_or(Dims()), x.rank());
  for (int axis = x.rank(); axis-- > 0;) {
    const bool is_named = std::ranges::binary_search(named, axis);
    if (is_named && x.shape[axis] != 1) fail("axis {} has length {}, not 1", axis, x.shape[axis]);
    if (is_named || (named.empty() && x.shape[axis] == 1)) x = remove_axis(x, axis);
  }
  return x;
}

Value unsqueeze(Call& call) {
  Tensor x = call.input(0);
  const Dims axes = required(call.integers("axes", 1), "axes");
  const auto rank = static_cast<int>(x.rank() + std::min(axes.size(), max_axes));
  for (const int64_t axis : checked_axes(axes, rank)) x = insert_axis(x, static_cast<int>(axis));
  return x;
}

Value transpose(Call& call) {
  Dims reversed = first_integers(call.value(0).tensor.rank());
  std::ranges::reverse(reversed);
  const Dims order = call.integers("perm").value_or(reversed);
  return rearranged(call.value(0), [&](const Tensor& x) { return permute(x, order); });
}

Value expand(Call& call) {
  const Tensor x = call.input(0);
  return broadcast(x, common_shape(x.shape, call.input_integers(1)));
}

Tensor python_slice(const Tensor& x, int axis, int64_t start, int64_t end, int64_t step) {
  if (step == 0) fail("its step is 0");
  const int64_t length = x.shape[axis];
  if (length == 0) return x;
  // Exporters write the greatest integer for "to the end" in either direction.
  if (step < 0 && end >= INT32_MAX) end = -length - 1;
  const int64_t last = step > 0 ? length : length - 1;
  start = std::clamp<int64_t>(start < 0 ? start + length : start, 0, last);
  end = std::clamp<int64_t>(end < 0 ? end + length : end, step > 0 ? 0 : -1, last);
  const int64_t distance = std::max<int64_t>(step > 0 ? end - start : start - end, 0);
  return slice(x, axis, start, static_cast<int64_t>(divide_up(distance, std::abs(step))), step);
}

Value strided_slice(Call& call) {
  Tensor x = call.input(0);
  const Dims starts = required(call.integers("starts", 1), "starts");
  const Dims ends = required(call.integers("ends", 2), "ends");
  const Dims axes = call.integers("axes", 3).value_or(first_integers(std::ssize(starts)));
  const Dims steps = call.integers("steps", 4).value_or(Dims(starts.size(), 1));
  if (ends.size() != starts.size() || axes.size() != starts.size() ||
      steps.size() != starts.size()) {
    fail("its starts, ends, axes and steps differ in number");
  }
  checked_axes(axes, x.rank());
  for (size_t i = 0; i < axes.size(); ++i) {
    x = python_slice(x, checked_axis(axes[i], x.rank()), starts[i], ends[i], steps[i]);
  }
  return x;
}

Value split(Call& call) {
  const Tensor x = call.input(0);
  const int axis = checked_axis(call.integer("axis", 0), x.rank());
  const size_t parts = call.node().outputs.size();
  const Dims lengths = call.integers("split", 1).value_or(Dims());
  const auto share = static_cast<int64_t>(divide_up(x.shape[axis], parts));
  if (!lengths.empty() && lengths.size() != parts) {
    fail("it has {} lengths for {} outputs", lengths.size(), parts);
  }
  int64_t start = 0;
  for (size_t part = 0; part < parts; ++part) {
    const int64_t left = x.shape[axis] - start;
    const int64_t length = lengths.empty() ? std::min(share, left) : lengths[part];
    if (length < 0 || length > left || (part + 1 == parts && length != left)) {
      fail("the lengths {} do not add up to {}", to_string(lengths), x.shape[axis]);
    }
    call.set_output(part, slice(x, axis, start, length));
    start += length;
  }
  return *call.outputs()[0];
}

constexpr Operator view_table[] = {
    {"Dropout", dropout, 0b110},
    {"Expand", expand, 0b10, moved},
    {"Flatten", flatten, 0, moved},
    {"Identity", identity},
    {"If", take_branch, 0b1},
    {"Reshape", reshape, 0b10, moved},
    {"Slice", strided_slice, 0b11110, moved},
    {"Split", split, 0b10, moved},
    {"Squeeze", squeeze, 0b10, moved},
    {"Transpose", transpose},
    {"Unsqueeze", unsqueeze, 0b10, moved},
};

}  // namespace

std::span<const Operator> view_operators() { return view_table; }

}  // namespace lacuna::onnx
