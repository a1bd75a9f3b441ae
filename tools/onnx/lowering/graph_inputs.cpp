#include "tools/onnx/lowering/graph_inputs.h"

#include <algorithm>

#include "assembler/tensor_files/open_shape.h"
#include "isa/error.h"

namespace lacuna::onnx {
namespace {

std::string describe(const std::vector<Dimension>& shape) {
  std::string text;
  for (const Dimension& dimension : shape) {
    if (!text.empty()) text += ", ";
    if (dimension.length) {
      text += std::to_string(*dimension.length);
    } else {
      text += dimension.symbol.empty() ? "?" : in_quotes(dimension.symbol);
    }
  }
  return "[" + text + "]";
}

size_t index_of(const Graph& graph, const std::string& name) {
  const auto named = std::ranges::find(graph.inputs, name, &GraphInput::name);
  if (named != graph.inputs.end()) return named - graph.inputs.begin();
  std::string known;
  for (size_t index = 0; index < graph.inputs.size(); ++index) {
    if (name == fmt::format("input{}", index)) return index;
    known += fmt::format("\n  input{}: {}", index, in_quotes(graph.inputs[index].name));
  }
  fail("the model has no input {}; it has{}", in_quotes(name), known.empty() ? " none" : known);
}

Dims shape_for(const GraphInput& input, const HostTensor& tensor) {
  Shape shape = shape_of(tensor);
  if (input.shape && input.shape->size() <= max_rank) {
    shape = shape_with_rank(shape, input.shape->size()).value_or(shape);
  }
  return {shape.begin(), shape.end()};
}

Tensor as_constant(const HostTensor& tensor, DataType type, const Dims& shape) {
  using enum DataType;
  // In the order of HostType.
  constexpr std::array types = {boolean, i8, u8, i16, u16, i32, u32, i64, u64, f16, f32, f64};
  const HostArray array = to_array(tensor);
  const std::vector<Number> numbers = numbers_of(
      make_constant(types[static_cast<size_t>(array.type)], shape, array.elements, array.owner));
  Tensor constant = make_constant(type, shape, numbers);
  if (!is_real(type) && numbers_of(constant) != numbers) {
    fail("it is given values that are not {}", name_of(type));
  }
  return constant;
}

}  // namespace

InputBinder::InputBinder(const Graph& graph, const OnnxOptions& options)
    : graph_(graph), dimensions_(options.definitions), given_(graph.inputs.size()) {
  for (const auto& [name, tensor] : options.inputs) {
    const size_t index = index_of(graph, name);
    if (given_[index]) fail("the input {} is given twice", in_quotes(graph.inputs[index].name));
    given_[index] = &tensor;
    learn_dimensions(graph.inputs[index], shape_for(graph.inputs[index], tensor));
  }
}

void InputBinder::learn_dimensions(const GraphInput& input, const Dims& shape) {
  if (!input.shape) return;
  const auto refuse = [&](const std::string& detail) {
    fail("the input {} has the shape {}{}, but is given {}", in_quotes(input.name),
         describe(*input.shape), detail, to_string(shape));
  };
  if (input.shape->size() != shape.size()) refuse("");
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const auto& [length, symbol] = (*input.shape)[axis];
    if (length && length != shape[axis]) refuse("");
    if (length || symbol.empty()) continue;
    const int64_t known = dimensions_.try_emplace(symbol, shape[axis]).first->second;
    if (known != shape[axis]) refuse(fmt::format(" with {} = {}", in_quotes(symbol), known));
  }
}

Dims InputBinder::declared_shape(const GraphInput& input) const {
  if (!input.shape) throw OpenShapeError<Error>("it has no shape: give it with --in");
  Dims shape;
  for (const auto& [length, symbol] : *input.shape) {
    if (!length && !dimensions_.contains(symbol)) {
      const std::string flag =
          symbol.empty() ? "" : fmt::format(", or -D {}=LENGTH", in_quotes(symbol));
      throw OpenShapeError<Error>(
          fmt::format("its shape {} is open: give it with --in{}", describe(*input.shape), flag));
    }
    shape.push_back(length ? *length : dimensions_.at(symbol));
  }
  return shape;
}

Tensor InputBinder::bind(size_t index, bool needs_values) const {
  const GraphInput& input = graph_.inputs[index];
  if (!input.type) fail("it is not a tensor");
  if (size_of(*input.type) == 0) fail("{} values are not supported", name_of(*input.type));
  const Dims shape = given_[index] ? shape_for(input, *given_[index]) : declared_shape(input);

  constexpr int64_t most_compiled_in = 1 << 16;
  if (needs_values && given_[index] && count_elements(shape) <= most_compiled_in) {
    return as_constant(*given_[index], *input.type, shape);
  }
  Tensor tensor = make_tensor(*input.type, shape);
  tensor.storage->role = Storage::Role::input;
  return tensor;
}

}  // namespace lacuna::onnx
