#include "tools/onnx/model/tensor.h"

#include <algorithm>
#include <numeric>

#include "isa/error.h"

namespace lacuna::onnx {
namespace {

Dims dense_strides(const Dims& shape) {
  Dims strides(shape.size());
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) strides[axis] = stride;
  return strides;
}

Dims reordered(const Dims& values, const Dims& order) {
  Dims result;
  for (const int64_t axis : order) result.push_back(values[axis]);
  return result;
}

}  // namespace

int64_t Tensor::elements() const { return count_elements(shape); }

bool Tensor::is_contiguous() const {
  const Dims expected = dense_strides(shape);
  for (int axis = 0; axis < rank(); ++axis) {
    if (shape[axis] != 1 && strides[axis] != expected[axis]) return elements() == 0;
  }
  return true;
}

int64_t count_elements(const Dims& shape) {
  if (shape.size() > max_axes) fail("a tensor has {} axes; the most is {}", shape.size(), max_axes);
  // Empty axes do not excuse the others, whose products become strides.
  int64_t bound = 1;
  for (const int64_t length : shape) {
    if (length < 0) fail("the shape {} has a negative length", to_string(shape));
    if (length > max_elements / bound) {
      fail("the shape {} has more than {} elements", to_string(shape), max_elements);
    }
    bound *= std::max<int64_t>(length, 1);
  }
  return std::ranges::count(shape, 0) == 0 ? bound : 0;
}

std::string to_string(const Dims& shape) {
  std::string text;
  for (const int64_t length : shape) text += fmt::format("{}{}", text.empty() ? "" : ", ", length);
  return "[" + text + "]";
}

Dims first_integers(int64_t count) {
  Dims integers(count);
  std::iota(integers.begin(), integers.end(), 0);
  return integers;
}

Dims common_shape(const Dims& a, const Dims& b) {
  if (a.size() < b.size()) return common_shape(b, a);
  Dims shape = a;
  for (size_t axis = 0; axis < b.size(); ++axis) {
    int64_t& length = shape[a.size() - b.size() + axis];
    if (length == 1) length = b[axis];
    if (b[axis] != 1 && b[axis] != length) {
      fail("the shapes {} and {} do not broadcast together", to_string(a), to_string(b));
    }
  }
  count_elements(shape);
  return shape;
}

Tensor make_tensor(DataType type, const Dims& shape) {
  const Storage storage{.type = type, .elements = count_elements(shape)};
  return {std::make_shared<Storage>(storage), shape, dense_strides(shape)};
}

Tensor make_tensor(DataType type, const Dims& shape, const Dims& order) {
  return permute(make_tensor(type, reordered(shape, order)), inverse_order(order));
}

Tensor make_constant(DataType type, const Dims& shape, ByteSpan bytes,
                     std::shared_ptr<const void> owner) {
  Tensor constant = make_tensor(type, shape);
  const uint64_t expected = constant.elements() * size_of(type);
  if (bytes.size() != expected) {
    fail("{}{} takes {} bytes, not {}", name_of(type), to_string(shape), expected, bytes.size());
  }
  constant.storage->role = Storage::Role::constant;
  constant.storage->bytes = bytes;
  constant.storage->owner = std::move(owner);
  return constant;
}

Tensor make_constant(DataType type, const Dims& shape, const std::vector<Number>& values) {
  const size_t size = size_of(type);
  const auto bytes = std::make_shared<Bytes>(values.size() * size);
  for (size_t i = 0; i < values.size(); ++i) {
    store_number(type, bytes->data() + i * size, values[i]);
  }
  return make_constant(type, shape, *bytes, bytes);
}

Tensor make_scalar(DataType type, Number value) { return make_constant(type, {}, {value}); }

Tensor make_integers(const Dims& values) {
  return make_constant(DataType::i64, {std::ssize(values)}, {values.begin(), values.end()});
}

NumberReader::NumberReader(Tensor constant)
    : constant_(std::move(constant)),
      element_bytes_(size_of(constant_.type())),
      index_(constant_.rank()) {}

Number NumberReader::next() {
  int64_t& position = constant_.offset;
  const Number number =
      load_number(constant_.type(), &constant_.storage->bytes[position * element_bytes_]);
  for (int axis = constant_.rank(); axis-- > 0; index_[axis] = 0) {
    position += constant_.strides[axis];
    if (++index_[axis] < constant_.shape[axis]) break;
    position -= constant_.strides[axis] * constant_.shape[axis];
  }
  return number;
}

std::vector<Number> numbers_of(const Tensor& constant) {
  NumberReader reader(constant);
  std::vector<Number> numbers(constant.elements());
  for (Number& number : numbers) number = reader.next();
  return numbers;
}

std::optional<Number> uniform_value(const Tensor& tensor) {
  constexpr int64_t most_compared = 1 << 16;
  const Tensor distinct = without_repeats(tensor);
  if (!tensor.is_constant() || tensor.elements() == 0 || distinct.elements() > most_compared) {
    return std::nullopt;
  }
  const std::vector<Number> numbers = numbers_of(distinct);
  if (!std::equal(numbers.begin() + 1, numbers.end(), numbers.begin())) return std::nullopt;
  return numbers[0];
}

Shape machine_shape(const Dims& shape) {
  Shape result;
  for (const int64_t length : shape) result.push_back(length);
  return result;
}

View view_of(const Tensor& constant, int32_t zero) {
  const uint8_t* data = constant.storage->bytes.data();
  if (constant.elements() != 0) data += constant.offset * size_of(constant.type());
  View view = contiguous_view(const_cast<uint8_t*>(data), machine_type(constant.type()),
                              machine_shape(constant.shape), zero);
  std::ranges::copy(constant.strides, view.strides.begin());
  return view;
}

Dims memory_order(const Tensor& tensor) {
  // An axis of length 1 has the stride of the axis that it follows in memory.
  const auto weight = [&](int64_t axis) {
    return 2 * std::abs(tensor.strides[axis]) + (tensor.shape[axis] != 1 ? 1 : 0);
  };
  Dims order;
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    if (tensor.strides[axis] == 0 && tensor.shape[axis] > 1) return first_integers(tensor.rank());
    const auto is_inner = [&](int64_t other) { return weight(other) < weight(axis); };
    order.insert(std::ranges::find_if(order, is_inner), axis);
  }
  return order;
}

Dims inverse_order(const Dims& order) {
  Dims inverse(order.size());
  for (int64_t axis = 0; axis < std::ssize(order); ++axis) inverse[order[axis]] = axis;
  return inverse;
}

Tensor permute(const Tensor& tensor, const Dims& order) {
  if (!std::ranges::is_permutation(order, first_integers(tensor.rank()))) {
    fail("{} is not an order of the axes of {}", to_string(order), to_string(tensor.shape));
  }
  return {tensor.storage, reordered(tensor.shape, order), reordered(tensor.strides, order),
          tensor.offset};
}

Tensor move_axis(const Tensor& tensor, int from, int to) {
  Dims order = first_integers(tensor.rank());
  order.erase(order.begin() + from);
  order.insert(order.begin() + to, from);
  return permute(tensor, order);
}

Tensor slice(Tensor tensor, int axis, int64_t start, int64_t length, int64_t step) {
  if (length > 0) tensor.offset += start * tensor.strides[axis];
  if (length > 1) tensor.strides[axis] *= step;
  tensor.shape[axis] = length;
  return tensor;
}

Tensor reverse(const Tensor& tensor, int axis) {
  return slice(tensor, axis, tensor.shape[axis] - 1, tensor.shape[axis], -1);
}

Tensor insert_axis(Tensor tensor, int axis) {
  const int64_t stride = axis < tensor.rank() ? tensor.strides[axis] * tensor.shape[axis] : 1;
  tensor.shape.insert(tensor.shape.begin() + axis, 1);
  tensor.strides.insert(tensor.strides.begin() + axis, stride);
  count_elements(tensor.shape);
  return tensor;
}

Tensor remove_axis(Tensor tensor, int axis) {
  if (tensor.shape[axis] == 0) fail("axis {} of {} is empty", axis, to_string(tensor.shape));
  tensor.shape.erase(tensor.shape.begin() + axis);
  tensor.strides.erase(tensor.strides.begin() + axis);
  return tensor;
}

Tensor with_rank(Tensor tensor, int rank) {
  while (tensor.rank() > rank && tensor.shape[0] == 1) tensor = remove_axis(std::move(tensor), 0);
  while (tensor.rank() < rank) {
    const int64_t stride = std::max<int64_t>(tensor.storage->elements, 1);
    tensor.shape.insert(tensor.shape.begin(), 1);
    tensor.strides.insert(tensor.strides.begin(), stride);
  }
  return tensor;
}

Tensor broadcast(const Tensor& tensor, const Dims& shape) {
  count_elements(shape);
  Tensor result = with_rank(tensor, static_cast<int>(shape.size()));
  if (common_shape(shape, result.shape) != shape) {
    fail("the shape {} does not broadcast to {}", to_string(tensor.shape), to_string(shape));
  }
  for (int axis = 0; axis < result.rank(); ++axis) {
    if (result.shape[axis] != shape[axis]) result.strides[axis] = 0;
  }
  result.shape = shape;
  return result;
}

Tensor without_repeats(Tensor tensor) {
  for (int axis = 0; axis < tensor.rank(); ++axis) {
    if (tensor.strides[axis] == 0 && tensor.shape[axis] > 1) tensor.shape[axis] = 1;
  }
  return tensor;
}

std::optional<Tensor> view_with_shape(const Tensor& tensor, const Dims& shape) {
  if (count_elements(shape) != tensor.elements()) {
    fail("the shape {} cannot become {}", to_string(tensor.shape), to_string(shape));
  }
  if (shape == tensor.shape) return tensor;
  Tensor result{tensor.storage, shape, dense_strides(shape), tensor.offset};
  if (tensor.is_contiguous()) return result;

  // From the inside out, each new axis takes its length from a run of evenly spaced elements,
  // which grows by the next old axis when it is too short.
  int old_axis = tensor.rank();
  int64_t run = 1;
  int64_t stride = 1;
  for (int axis = result.rank(); axis-- > 0;) {
    while (run % shape[axis] != 0) {
      if (tensor.shape[--old_axis] == 1) continue;
      if (run == 1) stride = tensor.strides[old_axis];
      if (tensor.strides[old_axis] != stride * run) return std::nullopt;
      run *= tensor.shape[old_axis];
    }
    result.strides[axis] = stride;
    stride *= shape[axis];
    run /= shape[axis];
  }
  return result;
}

}  // namespace lacuna::onnx
