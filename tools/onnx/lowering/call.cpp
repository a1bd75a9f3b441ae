#include "tools/onnx/lowering/call.h"

#include <algorithm>

#include "isa/error.h"

namespace lacuna::onnx {
namespace {

int64_t clamped(Number value) {
  constexpr Number limit = int64_t{1} << 31;
  return std::isnan(value) ? 0 : static_cast<int64_t>(std::clamp(value, -limit, limit));
}

}  // namespace

const Value& Call::value(size_t index) const {
  if (!has_input(index)) fail("its input {} is missing", index);
  return *inputs_[index];
}

std::optional<Value> Call::optional_value(size_t index) const {
  return has_input(index) ? inputs_[index] : std::nullopt;
}

Tensor Call::input(size_t index) { return real_values(*this, value(index)); }

std::vector<Number> Call::input_numbers(size_t index) {
  const Tensor tensor = input(index);
  if (!tensor.is_constant()) {
    fail(
        "its input {} must be known when the model is compiled; if that comes from an input of "
        "the graph, give it with --in",
        index < node().inputs.size() ? in_quotes(node().inputs[index]) : std::to_string(index));
  }
  charge_folding(tensor.elements());
  return numbers_of(tensor);
}

Number Call::input_number(size_t index) {
  const std::vector<Number> numbers = input_numbers(index);
  if (numbers.size() != 1) fail("its input {} has {} values, not one", index, numbers.size());
  return numbers[0];
}

Dims Call::input_integers(size_t index) {
  Dims integers;
  for (const Number number : input_numbers(index)) integers.push_back(clamped(number));
  return integers;
}

const Attribute* Call::attribute(std::string_view name) const {
  const auto found = node().attributes.find(name);
  return found == node().attributes.end() ? nullptr : &found->second;
}

int64_t Call::integer(std::string_view name, std::optional<int64_t> fallback) const {
  const Attribute* found = attribute(name);
  if (!found && fallback) return *fallback;
  if (!found || found->integers.size() != 1) fail("it needs an integer as its '{}'", name);
  return clamped(found->integers[0]);
}

bool Call::flag(std::string_view name, bool fallback) const {
  const int64_t value = integer(name, fallback);
  if (value != 0 && value != 1) fail("its {} is {}, not 0 or 1", name, value);
  return value == 1;
}

float Call::real(std::string_view name, float fallback) const {
  const Attribute* found = attribute(name);
  if (found && found->reals.size() != 1) fail("it needs a float as its '{}'", name);
  return found ? found->reals[0] : fallback;
}

std::string_view Call::choice(std::string_view name,
                              std::initializer_list<std::string_view> choices) const {
  const Attribute* found = attribute(name);
  if (!found || found->text.empty()) return *choices.begin();
  std::string legal;
  for (const std::string_view choice : choices) {
    if (choice == found->text) return choice;
    legal += fmt::format("{}{}", legal.empty() ? "" : ", ", choice);
  }
  fail("its {} is {}; supported are {}", name, in_quotes(found->text), legal);
}

std::optional<Dims> Call::integers(std::string_view name) const {
  const Attribute* found = attribute(name);
  if (!found) return std::nullopt;
  Dims integers;
  for (const int64_t integer : found->integers) integers.push_back(clamped(integer));
  return integers;
}

std::optional<Dims> Call::integers(std::string_view name, size_t input_index) {
  return has_input(input_index) ? input_integers(input_index) : integers(name);
}

bool Call::wants_output(size_t index) const {
  return index < node().outputs.size() && !node().outputs[index].empty();
}

void Call::set_output(size_t index, Value value) {
  outputs_.resize(std::max(outputs_.size(), index + 1));
  outputs_[index] = std::move(value);
}

int checked_axis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) fail("a tensor of {} axes has no axis {}", rank, axis);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Dims checked_axes(const Dims& axes, int rank) {
  Dims sorted;
  for (const int64_t given : axes) {
    const int axis = checked_axis(given, rank);
    const auto place = std::ranges::lower_bound(sorted, axis);
    if (place != sorted.end() && *place == axis) fail("it names axis {} twice", axis);
    sorted.insert(place, axis);
  }
  return sorted;
}

Dims axes_from(int first, int rank) {
  Dims axes;
  for (int axis = first; axis < rank; ++axis) axes.push_back(axis);
  return axes;
}

void require_rank(const Tensor& tensor, int lowest, int highest) {
  if (tensor.rank() < lowest || tensor.rank() > highest) {
    fail("it is given the shape {}, and takes {} to {} axes", to_string(tensor.shape), lowest,
         highest);
  }
}

}  // namespace lacuna::onnx
