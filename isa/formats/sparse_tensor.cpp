#include "isa/formats/sparse_tensor.h"

#include <algorithm>
#include <numeric>

#include "isa/abi.h"
#include "isa/formats/image_frame.h"

namespace lacuna {
namespace {

/// Columns are transposed a strip at a time, so that they are contiguous while in the cache.
constexpr size_t strip_bytes = size_t{32} << 10;
constexpr size_t least_strip_columns = 64;

uint32_t columns_per_strip(const View& matrix) {
  return least_strip_columns *
         std::max<size_t>(
             1, strip_bytes / bytes_of(matrix.type, matrix.shape[0] * least_strip_columns));
}

/// `view` has two axes or is contiguous.
View as_matrix(const View& view) {
  if (view.shape.rank == 2) return view;
  const Shape shape{static_cast<uint32_t>(view.shape.rows()), view.shape.columns()};
  return contiguous_view(view.data, view.type, shape, view.zero);
}

/// As many of `count` columns as there are.
View slice_columns(View matrix, uint32_t first, uint32_t count) {
  matrix.data += int64_t{matrix.strides[1]} * first * width_of(matrix.type);
  matrix.shape[1] = std::min(count, matrix.shape[1] - first);
  return matrix;
}

/// Zeroed, for counting.
Buffer<uint32_t> new_column_starts(const SparseTensor& tensor) {
  // Nothing else bounds the columns of a tensor without elements.
  const uint64_t limit = abi::max_tensor_bytes / (tensor.shape.elements() == 0 ? 256 : 4);
  if (tensor.shape.columns() > limit) {
    fail("{} has too many columns to list; the limit is {}", to_string(tensor.type, tensor.shape),
         limit);
  }
  Buffer<uint32_t> starts(size_t{tensor.shape.columns()} + 1);
  std::ranges::fill(starts, 0);
  return starts;
}

/// Fills `strip` with the columns from `first` on.
void scatter_columns(const SparseTensor& source, uint32_t first, const View& strip) {
  fill_with_zero(strip);
  with_word(width_of(source.type), [&]<typename Word>(Word) {
    const uint32_t* const rows = source.rows.data();
    const auto* const values = reinterpret_cast<const Word*>(source.values.data());
    const int64_t row_stride = strip.strides[0];
    const size_t last_entry = source.rows.size() - 1;
    const auto zero = static_cast<Word>(source.zero);
    for (uint32_t column = 0; column < strip.shape[1]; ++column) {
      Word* const top = reinterpret_cast<Word*>(strip.data) + int64_t{strip.strides[1]} * column;
      const size_t end = source.column_starts[first + column + 1];
      const size_t start = source.column_starts[first + column];
      // No branch could predict which of many short columns are empty, so those rewrite a zero.
      const size_t head = std::min(start, last_entry);
      const Word is_empty = start == end ? -1 : 0;
      top[rows[head] * row_stride] = (values[head] & ~is_empty) | (zero & is_empty);
      for (size_t entry = start + 1; entry < end; ++entry) {
        top[rows[entry] * row_stride] = values[entry];
      }
    }
  });
}

}  // namespace

View transpose(View matrix) {
  std::swap(matrix.shape[0], matrix.shape[1]);
  std::swap(matrix.strides[0], matrix.strides[1]);
  return matrix;
}

SparseTensor to_sparse(const View& source, uint64_t values) {
  const unsigned width = width_of(source.type);
  SparseTensor result{source.type, source.shape, source.zero};
  result.column_starts = new_column_starts(result);
  if (values == 0) return result;
  result.rows.resize(values + CompressedLines::spare_places);
  result.values.resize(values * width);

  Bytes whole;
  const View matrix = as_matrix(source.shape.rank == 2 ? source : as_contiguous(source, whole));
  const uint32_t strip_columns = columns_per_strip(matrix);
  Bytes storage;
  CompressedLines output{result.values.data(), result.rows.data()};
  for (uint32_t first = 0; first < matrix.shape[1]; first += strip_columns) {
    const View strip = transpose(slice_columns(matrix, first, strip_columns));
    compress_lines(as_contiguous(strip, storage), output, &result.column_starts[first + 1]);
  }
  result.rows.resize(values);
  return result;
}

void expand(const SparseTensor& source, const View& destination) {
  if (source.rows.empty()) return fill_with_zero(destination);
  if (destination.shape.rank != 2 && !destination.is_contiguous()) {
    return copy_elements(destination, expand(source).view());
  }
  const View matrix = as_matrix(destination);
  const uint32_t strip_columns = columns_per_strip(matrix);
  // Going down a column of a large matrix misses the cache for each value. That costs more than a
  // transposition, unless the values are few.
  const bool is_sparse = source.rows.size() < source.shape.elements() / 32;
  if (is_sparse || matrix.strides[0] == 1 ||
      bytes_of(source.type, source.shape.elements()) <= strip_bytes) {
    return scatter_columns(source, 0, matrix);
  }
  Bytes storage(bytes_of(source.type, slice_columns(matrix, 0, strip_columns).shape.elements()));
  for (uint32_t first = 0; first < matrix.shape[1]; first += strip_columns) {
    const View strip = slice_columns(matrix, first, strip_columns);
    const View columns =
        transpose(contiguous_view(storage.data(), strip.type, transpose(strip).shape, strip.zero));
    scatter_columns(source, first, columns);
    copy_elements(strip, columns);
  }
}

DenseTensor expand(const SparseTensor& source) {
  require_fits_dense(source.type, source.shape);
  DenseTensor result{source.type, source.shape, source.zero};
  expand(source, result.view());
  return result;
}

SparseTensor transpose(const SparseTensor& source) {
  const Shape shape{source.shape.columns(), static_cast<uint32_t>(source.shape.rows())};
  SparseTensor result{source.type, shape, source.zero};
  auto& starts = result.column_starts = new_column_starts(result);
  if (source.rows.empty()) return result;
  result.rows.resize(source.rows.size());
  result.values.resize(source.values.size());

  // A counting sort, from the last value back, which turns each column's end into its start.
  for (const uint32_t row : source.rows) ++starts[row];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  with_word(width_of(source.type), [&]<typename Word>(Word) {
    const auto* const from = reinterpret_cast<const Word*>(source.values.data());
    auto* const to = reinterpret_cast<Word*>(result.values.data());
    size_t entry = source.rows.size();
    for (uint32_t column = shape[0]; column-- > 0;) {
      while (entry > source.column_starts[column]) {
        const uint32_t slot = --starts[source.rows[--entry]];
        result.rows[slot] = column;
        to[slot] = from[entry];
      }
    }
  });
  return result;
}

void for_each_nonzero(const SparseTensor& source, NonzeroVisitor visit) {
  if (source.rows.empty()) return;
  if (bytes_of(source.type, source.shape.columns()) < sizeof(uint32_t)) {
    // Rows this short take less room than a list of their starts.
    return for_each_nonzero(expand(source).view(), visit);
  }
  SparseTensor by_row = transpose(source);
  Buffer<uint32_t>& places = by_row.rows;
  for (uint32_t row = 0, entry = 0; entry < places.size(); ++row) {
    for (; entry < by_row.column_starts[row + 1]; ++entry) places[entry] += row * by_row.shape[0];
  }
  Buffer<uint32_t> values(places.size());
  widen(values, by_row.values.data(), width_of(source.type));
  visit(places, values);
}

}  // namespace lacuna
