// Tensors as the compiler sees them: strided views of storage. Transposing, slicing and most
// reshaping only make another view, of a constant and of a run-time value alike, and a layout such
// as NHWC is nothing but strides.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "isa/view.h"
#include "tools/onnx/model/data_type.h"

namespace lacuna::onnx {

using Dims = std::vector<int64_t>;

inline constexpr size_t max_axes = 8;
inline constexpr int64_t max_elements = int64_t{1} << 30;

struct Storage {
  enum class Role : uint8_t { constant, input, output, intermediate };

  Role role = Role::intermediate;
  DataType type = DataType::f32;
  int64_t elements = 0;
  /// The values of a constant, and what keeps them alive.
  ByteSpan bytes;
  std::shared_ptr<const void> owner;

  /// Half of it or more is likely to be zero, as after a ReLU.
  bool is_likely_sparse = false;

  /// Of an intermediate, once memory is planned.
  bool in_scratchpad = false;
  uint64_t offset_bytes = 0;

  uint64_t machine_bytes() const { return bytes_of(machine_type(type), elements); }
};

struct Tensor {
  std::shared_ptr<Storage> storage;
  Dims shape;
  /// These two count elements.
  Dims strides;
  int64_t offset = 0;

  DataType type() const { return storage->type; }
  int rank() const { return static_cast<int>(shape.size()); }
  int64_t elements() const;
  bool is_constant() const { return storage->role == Storage::Role::constant; }
  /// Whether the elements lie in row-major order without gaps.
  bool is_contiguous() const;

  bool operator==(const Tensor&) const = default;
};

/// Raises an Error for a negative length, or past `max_axes` or `max_elements`.
int64_t count_elements(const Dims& shape);
/// "[3, 4]"
std::string to_string(const Dims& shape);
/// 0, 1, ... count - 1
Dims first_integers(int64_t count);
/// The shape that both stretch to by NumPy's rule.
Dims common_shape(const Dims& a, const Dims& b);

/// New row-major storage, for the program to fill.
Tensor make_tensor(DataType type, const Dims& shape);
/// The same with its axes in memory in this order, outermost first.
Tensor make_tensor(DataType type, const Dims& shape, const Dims& order);
Tensor make_constant(DataType type, const Dims& shape, ByteSpan bytes,
                     std::shared_ptr<const void> owner);
Tensor make_constant(DataType type, const Dims& shape, const std::vector<Number>& values);
Tensor make_scalar(DataType type, Number value);
Tensor make_integers(const Dims& values);

/// Goes through a constant's elements in row-major order.
class NumberReader {
 public:
  explicit NumberReader(Tensor constant);

  Number next();

 private:
  Tensor constant_;
  size_t element_bytes_;
  Dims index_;
};

std::vector<Number> numbers_of(const Tensor& constant);
/// The one value that all elements have, if the tensor is such a constant.
std::optional<Number> uniform_value(const Tensor& tensor);

/// Of a tensor or a shape that fits the machine.
Shape machine_shape(const Dims& shape);
View view_of(const Tensor& constant, int32_t zero = 0);

/// The axes from the outermost in memory to the innermost.
Dims memory_order(const Tensor& tensor);
Dims inverse_order(const Dims& order);

/// Axis i of the result is axis `order[i]` of the tensor.
Tensor permute(const Tensor& tensor, const Dims& order);
Tensor move_axis(const Tensor& tensor, int from, int to);
/// `length` positions, which must exist, from `start`.
Tensor slice(Tensor tensor, int axis, int64_t start, int64_t length, int64_t step = 1);
Tensor reverse(const Tensor& tensor, int axis);
Tensor insert_axis(Tensor tensor, int axis);
/// Keeps the axis's first position.
Tensor remove_axis(Tensor tensor, int axis);
/// Adds or removes leading axes of length 1. Longer ones stay, even past `rank`.
Tensor with_rank(Tensor tensor, int rank);
Tensor broadcast(const Tensor& tensor, const Dims& shape);
/// Shortens the axes that only repeat to length 1.
Tensor without_repeats(Tensor tensor);
/// Nothing if no strides can give the elements that shape.
std::optional<Tensor> view_with_shape(const Tensor& tensor, const Dims& shape);

}  // namespace lacuna::onnx
