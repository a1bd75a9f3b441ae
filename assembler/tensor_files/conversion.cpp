#include "assembler/tensor_files/conversion.h"

#include <algorithm>
#include <utility>

#include "isa/error.h"
#include "isa/numeric.h"

namespace lacuna {
namespace {

/// Few enough doubles for the first-level cache, and whole bytes of bits.
constexpr size_t chunk_elements = 2048;

/// Applies `pattern`. Returns the index of the first value that the type cannot hold, if any.
std::optional<size_t> prepare(std::span<double> values, const Descriptor& declared) {
  if (declared.has(Descriptor::pattern)) {
    for (double& value : values) value = value == declared.zero ? declared.zero : 1;
  }
  if (is_float(declared.type)) return std::nullopt;
  const ElementTraits& type = traits_of(declared.type);
  const auto misfit =
      std::ranges::find_if(values, [&](double value) { return !fits(value, type); });
  return misfit == values.end() ? std::nullopt : std::optional<size_t>(misfit - values.begin());
}

[[noreturn]] void fail_to_fit(const std::string& place, const std::string& value,
                              ElementType type) {
  fail("the value {} at {} does not fit {}, which holds the whole numbers from {} to {}", value,
       place, name_of(type), traits_of(type).lowest, traits_of(type).highest);
}

/// "[2, 0]"
std::string place_of(uint64_t index, const Shape& shape) {
  Shape place = shape;
  for (unsigned axis = shape.rank; axis-- > 0; index /= shape[axis]) {
    place[axis] = index % shape[axis];
  }
  return to_string(place);
}

template <typename Function>
void narrow_each(std::span<const double> values, uint8_t* destination, Function to_element) {
  for (size_t index = 0; index < values.size(); ++index) {
    const auto element = to_element(values[index]);
    store_unaligned(destination + index * sizeof element, element);
  }
}

template <typename Stored>
void narrow_integers(std::span<const double> values, uint8_t* destination) {
  narrow_each(values, destination,
              [](double value) { return static_cast<Stored>(static_cast<int32_t>(value)); });
}

/// The values must fit.
void narrow(std::span<const double> values, ElementType type, uint8_t* destination) {
  switch (type) {
    case ElementType::bit:
      std::fill_n(destination, bytes_of(type, values.size()), 0);
      for (size_t index = 0; index < values.size(); ++index) {
        store_bits(type, destination, index, values[index] != 0);
      }
      return;
    case ElementType::i8:
    case ElementType::u8: return narrow_integers<uint8_t>(values, destination);
    case ElementType::i16: return narrow_integers<int16_t>(values, destination);
    case ElementType::i32: return narrow_integers<int32_t>(values, destination);
    case ElementType::f16:
      return narrow_each(values, destination, [](double value) { return f64_to_f16(value); });
    case ElementType::bf16:
      return narrow_each(values, destination, [](double value) { return f64_to_bf16(value); });
    case ElementType::f32:
      return narrow_each(values, destination,
                         [](double value) { return static_cast<float>(value); });
  }
}

/// Explicit zeros, duplicates that cancel and floats that round to zero all end here.
void drop_zeros(SparseTensor& tensor) {
  const ZeroTest is_zero(tensor.type, tensor.zero);
  uint32_t kept = 0;
  uint32_t next = 0;
  for (uint32_t& end : std::span(tensor.column_starts).subspan(1)) {
    for (; next < end; ++next) {
      const uint32_t bits = load_bits(tensor.type, tensor.values.data(), next);
      if (is_zero(bits)) continue;
      store_bits(tensor.type, tensor.values.data(), kept, bits);
      tensor.rows[kept++] = tensor.rows[next];
    }
    end = kept;
  }
  tensor.rows.resize(kept);
  tensor.values.resize(bytes_of(tensor.type, kept));
}

void check_entries(const HostEntries& entries, const Shape& shape) {
  const size_t count = entries.values.size();
  if (entries.rows.size() != count || entries.columns.size() != count) {
    fail("a sparse matrix has {} values for {} rows and {} columns", count, entries.rows.size(),
         entries.columns.size());
  }
  if (shape.columns() > max_sparse_columns) {
    fail("the sparse matrix has {} columns, and the limit is {}", shape.columns(),
         max_sparse_columns);
  }
  const uint64_t rows = entries.shape.rows();
  const uint32_t columns = entries.shape.columns();
  for (size_t index = 0; index < count; ++index) {
    if (entries.rows[index] >= rows || entries.columns[index] >= columns) {
      fail("the entry [{}, {}] lies outside a sparse matrix of shape {}", entries.rows[index],
           entries.columns[index], to_string(entries.shape));
    }
  }
}

HostEntries reshaped(HostEntries entries, const Shape& shape) {
  const uint64_t old_columns = std::exchange(entries.shape, shape).columns();
  for (size_t entry = 0; entry < entries.rows.size(); ++entry) {
    const uint64_t index = entries.rows[entry] * old_columns + entries.columns[entry];
    entries.rows[entry] = index / shape.columns();
    entries.columns[entry] = index % shape.columns();
  }
  return entries;
}

}  // namespace

SummedEntries sum_entries(const HostEntries& entries, const Shape& shape) {
  check_entries(entries, shape);
  if (shape.columns() != entries.shape.columns()) {
    return sum_entries(reshaped(entries, shape), shape);
  }
  const auto& rows = entries.rows;
  const auto& columns = entries.columns;

  SummedEntries sums{Buffer<uint32_t>(size_t{shape.columns()} + 1, 0)};
  // The slot after each column's own holds its count, then its cursor, and so at last its end.
  const std::span cursors = std::span(sums.column_starts).subspan(1);
  for (const uint32_t column : columns) ++cursors[column];
  uint32_t total = 0;
  for (uint32_t& cursor : cursors) total += std::exchange(cursor, total);

  struct Entry {
    /// The row, then the place in the file, so that duplicates add up in the order written.
    uint64_t key;
    double value;
  };
  Buffer<Entry> sorted(rows.size());
  std::array<double, chunk_elements> chunk;
  for (size_t first = 0; first < rows.size(); first += chunk.size()) {
    const size_t count = std::min(chunk.size(), rows.size() - first);
    widen(entries.values, first, {chunk.data(), count});
    for (size_t index = first; index < first + count; ++index) {
      sorted[cursors[columns[index]]++] = {uint64_t{rows[index]} << 32 | index,
                                           chunk[index - first]};
    }
  }

  sums.rows.reserve(sorted.size());
  sums.values.reserve(sorted.size());
  uint32_t start = 0;
  for (uint32_t& end : cursors) {
    const std::span column = std::span(sorted).subspan(start, end - start);
    if (!std::ranges::is_sorted(column, {}, &Entry::key)) {
      std::ranges::sort(column, {}, &Entry::key);
    }
    const size_t before = sums.rows.size();
    for (const Entry& entry : column) {
      const uint32_t row = entry.key >> 32;
      if (sums.rows.size() > before && sums.rows.back() == row) {
        sums.values.back() += entry.value;
      } else {
        sums.rows.push_back(row);
        sums.values.push_back(entry.value);
      }
    }
    start = std::exchange(end, sums.rows.size());
  }
  return sums;
}

bool needs_no_conversion(const HostArray& array, const Descriptor& declared) {
  return has_host_layout(declared.type) && array.type == host_type_of(declared.type) &&
         !declared.has(Descriptor::pattern);
}

void convert(const HostArray& array, const Descriptor& declared, uint8_t* destination) {
  if (needs_no_conversion(array, declared)) {
    std::copy_n(array.elements.data(), array.elements.size(), destination);
    return;
  }
  std::array<double, chunk_elements> chunk;
  for (size_t first = 0; first < array.size(); first += chunk.size()) {
    const std::span values(chunk.data(), std::min(chunk.size(), array.size() - first));
    widen(array, first, values);
    if (const auto misfit = prepare(values, declared)) {
      const size_t index = first + *misfit;
      fail_to_fit(place_of(index, array.shape), element_text(array, index), declared.type);
    }
    narrow(values, declared.type, destination + bytes_of(declared.type, first));
  }
}

void convert(const HostEntries& entries, const Descriptor& declared, uint8_t* destination) {
  const SparseTensor tensor = to_columns(entries, declared);
  const uint32_t columns = declared.shape.columns();
  // The bits that pad a `bit` tensor's last byte belong to no element.
  if (declared.shape.elements() > 0) {
    destination[bytes_of(declared.type, declared.shape.elements()) - 1] = 0;
  }
  fill_with_zero(contiguous_view(destination, declared.type, declared.shape, declared.zero));
  for (uint32_t column = 0, next = 0; column < columns; ++column) {
    for (; next < tensor.column_starts[column + 1]; ++next) {
      const uint64_t index = uint64_t{tensor.rows[next]} * columns + column;
      store_bits(declared.type, destination, index,
                 load_bits(tensor.type, tensor.values.data(), next));
    }
  }
}

SparseTensor to_columns(const HostEntries& entries, const Descriptor& declared) {
  SummedEntries sums = sum_entries(entries, declared.shape);
  if (const auto misfit = prepare(sums.values, declared)) {
    const uint64_t row = sums.rows[*misfit];
    const uint64_t column =
        std::ranges::upper_bound(sums.column_starts, *misfit) - sums.column_starts.begin() - 1;
    const uint64_t index = row * declared.shape.columns() + column;
    const uint32_t columns = entries.shape.columns();
    fail_to_fit(
        fmt::format("{} (row {}, column {}, counting from 1)", place_of(index, entries.shape),
                    index / columns + 1, index % columns + 1),
        fmt::format("{}", sums.values[*misfit]), declared.type);
  }
  const ElementType type = declared.type == ElementType::bit ? ElementType::u8 : declared.type;
  SparseTensor tensor{type,
                      declared.shape,
                      declared.zero,
                      std::move(sums.column_starts),
                      std::move(sums.rows),
                      Bytes(bytes_of(type, sums.values.size()))};
  narrow(sums.values, type, tensor.values.data());
  drop_zeros(tensor);
  return tensor;
}

}  // namespace lacuna
