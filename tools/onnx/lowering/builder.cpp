// The Builder's elementwise operations, and its limits.
#include "tools/onnx/lowering/builder.h"

#include <algorithm>

#include "isa/abi.h"
#include "isa/error.h"

namespace lacuna::onnx {
namespace {

constexpr size_t max_steps = 20'000;

std::vector<Tensor> of_one_type(Term a, Term b) {
  const DataType type = (a.tensor ? a.tensor : b.tensor)->type();
  std::vector<Tensor> tensors;
  for (const Term& term : {a, b}) {
    tensors.push_back(term.tensor ? *term.tensor : make_scalar(type, term.number));
  }
  if (tensors[1].type() != type) {
    fail("it mixes {} and {} values", name_of(type), name_of(tensors[1].type()));
  }
  return tensors;
}

void check_type(const Primitive& primitive, DataType type) {
  if (primitive.takes == Primitive::Takes::reals && !is_real(type)) {
    fail("it needs floating-point values, not {}", name_of(type));
  }
}

Tensor fold(const Primitive& primitive, DataType type, const Dims& shape,
            const std::vector<Tensor>& sources) {
  std::vector<NumberReader> readers;
  readers.reserve(sources.size());
  for (const Tensor& source : sources) readers.emplace_back(broadcast(source, shape));
  const size_t size = size_of(type);
  const auto bytes = std::make_shared<Bytes>(count_elements(shape) * size);
  std::array<Number, 3> numbers{};
  for (size_t offset = 0; offset < bytes->size(); offset += size) {
    for (size_t source = 0; source < readers.size(); ++source) {
      numbers[source] = readers[source].next();
    }
    store_number(type, bytes->data() + offset, primitive.fold(numbers.data()));
  }
  return make_constant(type, shape, *bytes, bytes);
}

/// Takes one axis out of arguments that all have the same shape, if their strides allow it.
bool merge_two_axes(std::vector<Argument>& arguments) {
  const Dims shape = arguments[0].tensor.shape;
  for (size_t axis = 0; axis + 1 < shape.size(); ++axis) {
    Dims merged = shape;
    merged[axis + 1] *= merged[axis];
    merged.erase(merged.begin() + axis);
    const auto allows = [&](const Argument& argument) {
      return view_with_shape(argument.tensor, merged).has_value();
    };
    if (!std::ranges::all_of(arguments, allows)) continue;
    for (Argument& argument : arguments) {
      argument.tensor = *view_with_shape(argument.tensor, merged);
    }
    return true;
  }
  return false;
}

}  // namespace

void check_fits_machine(const Tensor& tensor) {
  if (tensor.rank() > static_cast<int>(max_rank)) {
    fail("it works on the shape {}, and the machine's tensors have at most {} axes",
         to_string(tensor.shape), max_rank);
  }
  if (bytes_of(machine_type(tensor.type()), tensor.elements()) > abi::max_tensor_bytes) {
    fail("a tensor of shape {} takes more than {} bytes", to_string(tensor.shape),
         abi::max_tensor_bytes);
  }
}

void require_constant(const Tensor& tensor, std::string_view role) {
  if (tensor.is_constant()) return;
  fail("it is supported only on {} known at compile time, and these are computed at run time",
       role);
}

Tensor Builder::apply(const Primitive& primitive, const Tensor& x) {
  check_type(primitive, x.type());
  return elementwise(primitive, x.type(), {x});
}

Tensor Builder::apply(const Primitive& primitive, Term a, Term b) {
  std::vector<Tensor> sources = of_one_type(a, b);
  const bool compares = primitive.gives == Primitive::Gives::boolean;
  const DataType type = compares ? DataType::boolean : sources[0].type();
  return elementwise(primitive, type, std::move(sources));
}

Tensor Builder::clamp(const Tensor& x, Term low, Term high) {
  return apply(op::minimum, apply(op::maximum, x, low), high);
}

Tensor Builder::truncate(const Tensor& x) {
  if (!is_real(x.type())) return x;
  const Tensor down = apply(op::floor, x);
  const Tensor up = apply(op::ceil, x);
  return select(apply(op::less, x, 0), up, down);
}

Tensor Builder::select(const Tensor& condition, Term a, Term b) {
  const std::vector<Tensor> choices = of_one_type(a, b);
  return elementwise(op::select, choices[0].type(), {condition, choices[0], choices[1]});
}

Tensor Builder::convert(const Tensor& x, DataType type) {
  if (size_of(type) == 0) fail("{} values are not supported", name_of(type));
  return x.type() == type ? x : elementwise(op::convert, type, {x});
}

Tensor Builder::widen(const Tensor& x) {
  return is_real(x.type()) && size_of(x.type()) == 2 ? convert(x, DataType::f32) : x;
}

Tensor Builder::elementwise(const Primitive& primitive, DataType type,
                            std::vector<Tensor> sources) {
  // What merely repeats is computed once, and repeats in the result.
  Dims shape;
  Dims distinct_shape;
  for (Tensor& source : sources) {
    shape = common_shape(shape, source.shape);
    source = without_repeats(source);
    distinct_shape = common_shape(distinct_shape, source.shape);
  }
  const bool must_fold = primitive.mnemonic.empty();
  if (must_fold) {
    for (const Tensor& source : sources) require_constant(source, "floats");
    charge_folding(count_elements(distinct_shape));
  }
  if (must_fold || may_fold(sources, count_elements(distinct_shape), max_elements)) {
    return broadcast(fold(primitive, type, distinct_shape, sources), shape);
  }

  // A register can stand for one source of two, and for either choice of `vsel`.
  std::vector<Argument> arguments;
  for (const Tensor& source : sources) {
    const bool is_scalar = source.is_constant() && source.elements() == 1;
    const bool is_condition = sources.size() == 3 && arguments.empty();
    arguments.push_back({.tensor = source, .in_register = is_scalar && !is_condition});
  }
  return broadcast(emit_elementwise(primitive.mnemonic, type, 0, std::move(arguments)), shape);
}

Tensor Builder::emit_elementwise(std::string_view mnemonic, DataType type, int32_t zero,
                                 std::vector<Argument> sources) {
  Dims shape;
  for (const Argument& source : sources) shape = common_shape(shape, source.tensor.shape);

  // The result is laid out like the largest run-time source, so NHWC stays NHWC.
  const auto weight = [](const Argument& source) {
    return source.tensor.is_constant() ? 0 : source.tensor.elements();
  };
  const Tensor& largest = std::ranges::max_element(sources, {}, weight)->tensor;
  const Dims order = memory_order(with_rank(largest, static_cast<int>(shape.size())));
  Tensor result = make_tensor(type, shape, order);
  sources.insert(sources.begin(), {.tensor = result, .zero = zero});
  append_elementwise(mnemonic, std::move(sources));
  return result;
}

void Builder::append_elementwise(std::string_view mnemonic, std::vector<Argument> arguments) {
  const Dims shape = arguments[0].tensor.shape;
  const Dims order = memory_order(arguments[0].tensor);
  for (Argument& argument : arguments) {
    argument.tensor = with_rank(permute(broadcast(argument.tensor, shape), order), 0);
  }

  const auto has_too_many_axes = [&] { return arguments[0].tensor.shape.size() > max_rank; };
  while (has_too_many_axes() && merge_two_axes(arguments)) {
  }
  if (has_too_many_axes()) {
    const Dims& lengths = arguments[0].tensor.shape;
    const auto shortest = static_cast<int>(std::ranges::min_element(lengths) - lengths.begin());
    for (int64_t position = 0; position < lengths[shortest]; ++position) {
      std::vector<Argument> part = arguments;
      for (Argument& argument : part) {
        argument.tensor = remove_axis(slice(argument.tensor, shortest, position, 1), shortest);
      }
      append_elementwise(mnemonic, std::move(part));
    }
    return;
  }
  for (Argument& argument : arguments) argument.tensor = without_repeats(argument.tensor);
  append({.mnemonic = mnemonic, .arguments = std::move(arguments)});
}

void Builder::append(Step step) {
  for (const Argument& argument : step.arguments) {
    const Tensor& tensor = argument.tensor;
    check_fits_machine(tensor);
    if (!tensor.is_constant() || tensor.type() != DataType::i64) continue;
    charge_folding(tensor.elements());
    for (const Number value : numbers_of(tensor)) {
      if (value < INT32_MIN || value > INT32_MAX) {
        fail("its constant {} does not fit i32, which int64 narrows to",
             static_cast<int64_t>(value));
      }
    }
  }
  if (step.destination().elements() == 0) return;
  if (graph_.steps.size() == max_steps) fail("the model needs more than {} steps", max_steps);
  step.node = &node_;
  graph_.steps.push_back(std::move(step));
}

void Builder::charge_folding(int64_t elements) {
  if (elements > max_numbers_at_once || elements > graph_.folding_allowance) {
    fail("it needs {} constants computed; the most is {} at once, and {} are left for this model",
         elements, max_numbers_at_once, graph_.folding_allowance);
  }
  graph_.folding_allowance -= elements;
}

bool Builder::may_fold(const std::vector<Tensor>& sources, int64_t elements, int64_t most) {
  // Large work stops short of a reserve, so that shape arithmetic is always folded.
  constexpr int64_t small = 64;
  constexpr int64_t reserve = LoweredGraph::basic_folding_allowance / 2;
  if (!std::ranges::all_of(sources, &Tensor::is_constant) ||
      elements > std::clamp(graph_.folding_allowance - reserve, small, most)) {
    return false;
  }
  graph_.folding_allowance = std::max<int64_t>(graph_.folding_allowance - elements, 0);
  return true;
}

}  // namespace lacuna::onnx
