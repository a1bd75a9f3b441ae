#include "isa/formats/csc.h"

#include <algorithm>

#include "isa/formats/bit_stream.h"
#include "isa/formats/sparse_tensor.h"

namespace lacuna {
namespace {

/// The start of the body. The `data`, `row` and `address` vectors follow it.
struct StoredParameters {
  uint32_t threshold_percent;
  /// The entries of `data` before any end marker: all the elements if it is stored whole.
  uint32_t values;
};

struct Vector {
  uint64_t offset;
  /// With the end marker.
  uint64_t entries;
  unsigned width;

  uint64_t end() const { return offset + entries * width; }
  uint64_t last_offset() const { return end() - width; }
  uint32_t all_ones() const { return low_bits(8 * width); }
};

constexpr unsigned width_to_hold(uint64_t highest) {
  return highest <= UINT8_MAX ? 1 : highest <= UINT16_MAX ? 2 : 4;
}

struct Layout {
  Vector data;
  Vector row;
  Vector address;

  Layout(ElementType type, const Shape& shape, uint64_t stored_values) {
    const bool is_compressed = stored_values < shape.elements();
    // So many are refused anyway, and no more cannot make the sizes wrap.
    const uint64_t values = std::min(stored_values, uint64_t{1} << 56);
    data = {sizeof(StoredParameters), values + (is_compressed ? 1 : 0), width_of(type)};
    row = {data.end(), (is_compressed ? values : 0) + 1,
           width_to_hold(std::max<uint64_t>(shape.rows(), 1) - 1)};
    address = {row.end(), uint64_t{is_compressed ? shape.columns() : 0} + 1,
               width_to_hold(values + 1)};
  }
};

/// The most values that a tensor can have and be compressed; negative if it never is.
__int128 most_compressed_values(const CscFormat& format, const Shape& shape) {
  const __int128 elements = shape.elements();
  const __int128 fewest_zeros = elements * format.threshold_percent / 100 + 1;
  return elements - fewest_zeros;
}

bool compresses(const CscFormat& format, const Shape& shape, uint64_t values) {
  return values <= most_compressed_values(format, shape);
}

bool has_too_many_rows(const Shape& shape) { return shape.rows() > UINT32_MAX; }

/// Lays out an image, and has `fill(body, layout)` write the entries before the end markers.
template <typename Fill>
Bytes build(const ImageHeader& header, const CscFormat& format, uint64_t stored_values, Fill fill) {
  const Layout layout(header.type, header.shape, stored_values);
  require_fits_image(header, layout.address.end());
  ImageBuilder builder(header, layout.address.end());
  uint8_t* const body = builder.body();
  store_unaligned(body,
                  StoredParameters{format.threshold_percent, static_cast<uint32_t>(stored_values)});
  fill(body, layout);
  for (const Vector& vector : {layout.row, layout.address}) {
    std::memset(body + vector.last_offset(), 0, vector.width);
  }
  return std::move(builder).finish(layout.address.end());
}

Bytes store_whole(const View& source, const CscFormat& format) {
  return build(header_for(FormatKind::csc, source), format, source.shape.elements(),
               [&](uint8_t* body, const Layout& layout) {
                 const View data = contiguous_view(body + layout.data.offset, source.type,
                                                   source.shape, source.zero);
                 copy_elements(data, source);
                 clear_negative_zeros(data);
               });
}

Bytes compress(const SparseTensor& source, const CscFormat& format) {
  if (has_too_many_rows(source.shape)) {
    fail("{} has more rows than the {} that csc can number", to_string(source.type, source.shape),
         UINT32_MAX);
  }
  const auto fill = [&](uint8_t* body, const Layout& layout) {
    std::copy_n(source.values.data(), source.values.size(), body + layout.data.offset);
    std::memcpy(body + layout.data.last_offset(), &source.zero, layout.data.width);
    narrow(body + layout.row.offset, layout.row.width, source.rows);

    uint8_t* const addresses = body + layout.address.offset;
    if (source.rows.empty()) {
      std::fill(addresses, body + layout.address.last_offset(), UINT8_MAX);
      return;
    }
    with_word(layout.address.width, [&]<typename Word>(Word) {
      const Words starts = source.column_starts;
      for (size_t column = 0; column + 1 < starts.size(); ++column) {
        const uint32_t end = starts[column + 1];
        store_unaligned<Word>(addresses + column * sizeof(Word),
                              end == starts[column] ? static_cast<Word>(-1) : end);
      }
    });
  };
  return build(header_for(FormatKind::csc, source), format, source.rows.size(), fill);
}

Buffer<uint32_t> read_vector(ByteSpan body, const Vector& vector) {
  Buffer<uint32_t> entries(vector.entries);
  widen(entries, &body[vector.offset], vector.width);
  return entries;
}

/// Turns the `address` vector into the starts of the columns, in place.
void find_column_starts(std::span<uint32_t> addresses, uint32_t empty_code, uint32_t values) {
  uint32_t start = 0;
  bool is_ascending = true;
  for (uint32_t& entry : addresses.first(addresses.size() - 1)) {
    const uint32_t address = std::exchange(entry, start);
    is_ascending &= address > start;
    start = __builtin_unpredictable(address == empty_code) ? start : address;
  }
  if (!is_ascending || start != values) {
    refuse_damage("its column addresses do not ascend to its {} values", values);
  }
  addresses.back() = values;
}

void check_rows(const SparseTensor& tensor) {
  WordOrder order = order_of(tensor.rows);
  if (order.highest >= tensor.shape.rows()) {
    refuse_damage("it has a value in row {}, but only {} rows", order.highest, tensor.shape.rows());
  }
  // The rows may descend only where a column starts.
  const Words starts = tensor.column_starts;
  const auto end = std::ranges::lower_bound(starts, tensor.rows.size());
  for (auto start = std::ranges::upper_bound(starts, 0); start < end; ++start) {
    const bool is_new = start[0] != start[-1];
    const bool descends = tensor.rows[*start] <= tensor.rows[*start - 1];
    order.descents -= static_cast<size_t>(is_new) & static_cast<size_t>(descends);
  }
  if (order.descents != 0) refuse_damage("the rows of a column do not ascend");
}

}  // namespace

Bytes pack_csc(const View& source, const CscFormat& format) {
  const uint64_t values = count_nonzero(source);
  return compresses(format, source.shape, values) ? compress(to_sparse(source, values), format)
                                                  : store_whole(source, format);
}

Bytes pack_csc(const SparseTensor& source, const CscFormat& format) {
  return compresses(format, source.shape, source.rows.size())
             ? compress(source, format)
             : store_whole(expand(source).view(), format);
}

uint64_t csc_body_bytes(const CscFormat& format, ElementType type, const Shape& shape,
                        uint64_t values) {
  return Layout(type, shape, compresses(format, shape, values) ? values : shape.elements())
      .address.end();
}

uint64_t most_csc_body_bytes(const CscFormat& format, ElementType type, const Shape& shape) {
  const uint64_t values = std::max<__int128>(most_compressed_values(format, shape), 0);
  return std::max(csc_body_bytes(format, type, shape, values),
                  csc_body_bytes(format, type, shape, shape.elements()));
}

CscImage::CscImage(const Image& image) : image_(image) {
  const auto stored = image.parameters<StoredParameters>();
  format_ = {stored.threshold_percent};
  stored_values_ = stored.values;
  if (stored.threshold_percent > 100 || stored.values > image.shape.elements() ||
      (is_compressed() && has_too_many_rows(image.shape))) {
    refuse_damage("{} cannot have {} values and a threshold of {}%",
                  to_string(image.type, image.shape), stored.values, stored.threshold_percent);
  }
  const Layout layout(image.type, image.shape, stored_values_);
  image.expect_body_bytes(layout.address.end());
  const auto marker = [&](const Vector& vector) {
    return read_field(image.body, 8 * vector.last_offset(), 8 * vector.width);
  };
  if (marker(layout.row) != 0 || marker(layout.address) != 0 ||
      (is_compressed() && !ZeroTest(image.type, image.zero)(marker(layout.data)))) {
    refuse_damage("one of its vectors lacks the end marker");
  }
}

CscParts CscImage::parts() const {
  const Layout layout(image_.type, image_.shape, stored_values_);
  const ByteSpan data = image_.body.first(layout.data.end()).subspan(layout.data.offset);
  return {is_compressed(),
          {image_.type, {static_cast<uint32_t>(layout.data.entries)}, image_.zero, copy_of(data)},
          read_vector(image_.body, layout.row),
          read_vector(image_.body, layout.address)};
}

SparseTensor CscImage::columns() const {
  CscParts vectors = parts();
  if (lacuna::count_nonzero(vectors.data.view()) != stored_values_) {
    refuse_damage("there is a zero among its values");
  }
  SparseTensor result{image_.type,
                      image_.shape,
                      image_.zero,
                      std::move(vectors.address),
                      std::move(vectors.row),
                      std::move(vectors.data.bytes)};
  result.rows.pop_back();
  result.values.resize(bytes_of(image_.type, stored_values_));
  const Layout layout(image_.type, image_.shape, stored_values_);
  find_column_starts(result.column_starts, layout.address.all_ones(), stored_values_);
  check_rows(result);
  return result;
}

uint64_t CscImage::count_nonzero() const {
  return is_compressed() ? stored_values_ : lacuna::count_nonzero(whole());
}

View CscImage::whole() const { return image_.elements_at(sizeof(StoredParameters), image_.shape); }

void CscImage::expand(const View& destination) const {
  if (is_compressed()) return lacuna::expand(columns(), destination);
  copy_elements(destination, whole());
}

}  // namespace lacuna
