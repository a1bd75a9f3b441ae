// The three forms of a HostTensor, each seen as another.
#include "assembler/tensor_files/host_tensor.h"

#include <algorithm>

#include "assembler/tensor_files/conversion.h"
#include "isa/abi.h"
#include "isa/error.h"

namespace lacuna {
namespace {

template <typename Number>
HostArray scatter(const HostEntries& entries, HostType type) {
  if (entries.shape.elements() > abi::max_tensor_bytes / sizeof(Number)) {
    fail("a matrix of shape {} would take more than the limit of {} bytes when expanded",
         to_string(entries.shape), abi::max_tensor_bytes);
  }
  const SummedEntries sums = sum_entries(entries, entries.shape);
  const uint32_t columns = entries.shape.columns();
  Buffer<Number> elements(entries.shape.elements(), 0);
  for (uint32_t column = 0, next = 0; column < columns; ++column) {
    for (; next < sums.column_starts[column + 1]; ++next) {
      double value = sums.values[next];
      if constexpr (std::is_integral_v<Number>) {
        value = std::clamp(value, -0x1p63, 0x1.fffffffffffffp62);
      }
      elements[size_t{sums.rows[next]} * columns + column] = static_cast<Number>(value);
    }
  }
  return make_array(type, entries.shape, std::move(elements));
}

HostEntries nonzero_entries(const HostArray& array) {
  const size_t width = traits_of(array.type).bytes;
  const uint32_t columns = array.shape.columns();
  HostEntries entries{array.shape};
  Bytes values;
  for (size_t index = 0; index < array.size(); ++index) {
    double value = 0;
    widen(array, index, {&value, 1});
    if (value == 0) continue;
    entries.rows.push_back(index / columns);
    entries.columns.push_back(index % columns);
    const ByteSpan element = array.elements.subspan(index * width, width);
    values.insert(values.end(), element.begin(), element.end());
  }
  const Shape length{static_cast<uint32_t>(entries.rows.size())};
  entries.values = make_array(array.type, length, std::move(values));
  return entries;
}

HostEntries entries_of(SparseTensor tensor) {
  const auto count = static_cast<uint32_t>(tensor.rows.size());
  Buffer<uint32_t> columns(count);
  for (size_t column = 0; column + 1 < tensor.column_starts.size(); ++column) {
    std::fill(columns.begin() + tensor.column_starts[column],
              columns.begin() + tensor.column_starts[column + 1], column);
  }
  return {tensor.shape, std::move(tensor.rows), std::move(columns),
          to_array(DenseTensor{tensor.type, {count}, tensor.zero, std::move(tensor.values)})};
}

}  // namespace

Shape shape_of(const HostTensor& tensor) {
  if (const auto* array = std::get_if<HostArray>(&tensor)) return array->shape;
  if (const auto* entries = std::get_if<HostEntries>(&tensor)) return entries->shape;
  return read_header(std::get<HostImage>(tensor).image).shape;
}

std::optional<Shape> shape_with_rank(const Shape& shape, unsigned rank) {
  if (shape.rank == rank) return shape;
  const bool is_thin = shape.rank == 0 || (shape.rank == 2 && (shape[0] == 1 || shape[1] == 1));
  if (rank == 1 && is_thin) return Shape{static_cast<uint32_t>(shape.elements())};
  if (rank == 0 && shape.elements() == 1) return Shape{};
  return std::nullopt;
}

std::optional<Shape> flattened_shape(const Shape& shape, unsigned rank,
                                     std::optional<uint64_t> row_length) {
  if (rank == 0) return shape_with_rank(shape, rank);
  const bool is_one_row = shape.rank < rank || (shape.elements() == row_length && row_length != 0);
  const uint64_t last = shape.product(is_one_row ? 0 : rank - 1, shape.rank);
  if (last > UINT32_MAX) return std::nullopt;
  Shape flattened;
  for (unsigned axis = 0; axis + 1 < rank; ++axis) {
    flattened.push_back(is_one_row ? 1 : shape[axis]);
  }
  flattened.push_back(last);
  return flattened;
}

HostArray to_array(const HostTensor& tensor) {
  if (const auto* array = std::get_if<HostArray>(&tensor)) return *array;
  if (const auto* entries = std::get_if<HostEntries>(&tensor)) {
    return is_float(entries->values.type) ? scatter<double>(*entries, HostType::f64)
                                          : scatter<int64_t>(*entries, HostType::i64);
  }
  return to_array(expand(std::get<HostImage>(tensor).image));
}

HostEntries to_entries(const HostTensor& tensor) {
  if (const auto* entries = std::get_if<HostEntries>(&tensor)) return *entries;
  if (const auto* packed = std::get_if<HostImage>(&tensor)) {
    if (read_header(packed->image).type != ElementType::bit) {
      return entries_of(read_columns(packed->image));
    }
  }
  return nonzero_entries(to_array(tensor));
}

}  // namespace lacuna
