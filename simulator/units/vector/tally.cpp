#include "simulator/units/vector/tally.h"

#include <llvm/Support/MathExtras.h>

#include <limits>

#include "isa/numeric.h"
#include "simulator/units/vector/tiles.h"

namespace lacuna {
namespace {

using enum ElementType;

int64_t count_marks(const uint8_t* marks, int64_t first, int64_t count) {
  if (count > marks_in_a_load) {
    return static_cast<int64_t>(count_nonzero_run(bit, 0, marks, first, count));
  }
  return std::popcount((load_unaligned<uint64_t>(marks + first / 8) >> (first % 8)) &
                       ((uint64_t{1} << count) - 1));
}

/// The least f32 that is not below `value`.
float round_up_to_f32(double value) {
  const auto nearest = static_cast<float>(value);
  return nearest < value ? std::nextafter(nearest, std::numeric_limits<float>::infinity())
                         : nearest;
}

}  // namespace

/// Marks the tiles of one view, and counts marks in the order of the elements.
class Tally::Marker {
 public:
  Marker(const Tally& tally, const View& source, int64_t row_stride, int64_t column_stride)
      : tally_(tally),
        length_(tally.group_length_),
        inputs_(tally.inputs_),
        reader_(source, row_stride, column_stride, tally.kernel_.sources[0]) {
    if (length_ == 1) return;
    // Any tile can then be compared with a stretch of this, wherever in a group it starts.
    const ElementType lanes = tally.kernel_.sources[1];
    const uint64_t stretch = std::min<uint64_t>(reader_.capacity(), source.shape.elements());
    const int64_t needed = length_ + stretch;
    repeated_.resize(bytes_of(lanes, needed));
    std::memcpy(repeated_.data(), tally.group_.data(), tally.group_.size());
    for (int64_t done = length_; done < needed; done *= 2) {
      copy_plane(lanes, {repeated_.data(), done}, {repeated_.data()}, 1,
                 std::min(done, needed - done));
    }
    pattern_.emplace(contiguous_view(repeated_.data(), lanes, {}), 0, 1, lanes);
  }

  TileShape tile_for(const LoopNest<1>& nest) const {
    const int64_t length = nest.columns().length;
    const TileShape shape = TileShape::within(reader_.capacity(), length);
    const bool goes_by_rows =
        shape.rows == 1 || (nest.rows().strides[0] != length && length >= long_row);
    // Then only the marks need a buffer.
    if (goes_by_rows && reader_.reads_in_place() && length_ == 1) {
      return {1, tile_capacity(bit, bit)};
    }
    return shape;
  }

  void mark(int64_t offset, TileShape shape) {
    marks_ = reader_.read_flat(offset, shape);
    if (tally_.kernel_.function == nullptr) return;
    inputs_.sources[0] = {marks_};
    if (pattern_) inputs_.sources[1] = {pattern_->read_flat(phase_, {1, shape.elements()})};
    tally_.kernel_.function(buffer_.data(), inputs_, shape.elements());
    marks_ = buffer_.data();
  }

  /// What meets the condition among some of the tile's elements.
  int64_t count(int64_t first, int64_t elements) {
    if (length_ > 1) return count_groups(first, first + elements);
    const int64_t marked = tally_.marks_nothing_ ? 0 : count_marks(marks_, first, elements);
    return tally_.inverted_ ? elements - marked : marked;
  }

 private:
  /// The groups that end here. Elements that differ from the pattern are marked.
  int64_t count_groups(int64_t at, int64_t end) {
    int64_t groups = 0;
    while (at < end) {
      if (phase_ == 0 && length_ <= marks_in_a_load && at + length_ <= end) {
        const int64_t whole = (end - at) / length_;
        groups += count_clear_groups(marks_, at, length_, whole);
        at += whole * length_;
        continue;
      }
      const int64_t part = std::min(length_ - phase_, end - at);
      group_matches_ = (phase_ == 0 || group_matches_) && count_marks(marks_, at, part) == 0;
      at += part;
      phase_ = phase_ + part == length_ ? 0 : phase_ + part;
      if (phase_ == 0 && group_matches_) ++groups;
    }
    return groups;
  }

  const Tally& tally_;
  int64_t length_;
  KernelInputs inputs_;
  TileReader reader_;
  TileBuffer buffer_;
  const uint8_t* marks_ = nullptr;

  Bytes repeated_;
  std::optional<TileReader> pattern_;
  /// How far into a group the next element is, and whether that group has matched so far.
  int64_t phase_ = 0;
  bool group_matches_ = false;
};

Tally Tally::of_interval(ElementType type, double low, double high) {
  Tally tally;
  if (is_float(type)) {
    low = round_up_to_f32(low);
    high = -round_up_to_f32(-high);
  } else {
    low = std::max<double>(std::ceil(low), traits_of(type).lowest);
    high = std::min<double>(std::floor(high), traits_of(type).highest);
  }
  tally.marks_nothing_ = !(low <= high);
  if (tally.marks_nothing_) low = high = 1;
  if (type != bit) {
    tally.kernel_ = interval_kernel(type);
    tally.counter_ = interval_counter(type);
    // Both ends are now values of the lanes, so they need no rounding.
    const auto lane_bits = [&](double end) {
      return is_float(type) ? std::bit_cast<int32_t>(static_cast<float>(end))
                            : static_cast<int32_t>(end);
    };
    tally.inputs_.low = lane_bits(low);
    tally.inputs_.high = lane_bits(high);
  } else if (low == 0 && high >= 0) {
    tally.marks_nothing_ = high == 1;
    tally.inverted_ = true;
  }
  return tally;
}

Tally Tally::outside_interval(ElementType type, double low, double high) {
  Tally tally = of_interval(type, low, high);
  tally.inverted_ = !tally.inverted_;
  return tally;
}

Tally Tally::of_multiples(ElementType type, int32_t divisor) {
  const int64_t size = std::abs(int64_t{divisor});
  if (size == 1) return of_interval(type, INT32_MIN, INT32_MAX);
  if (size == 0 || type == bit) return of_interval(type, 0, 0);
  Tally tally;
  tally.kernel_ = multiple_kernel();
  tally.inputs_.divisor = size;
  return tally;
}

Tally Tally::of_groups(ElementType type, const View& pattern) {
  const ElementType lanes = type == bit ? bit : narrow_lanes(type);
  const auto length = static_cast<int64_t>(pattern.shape.elements());
  if (length == 0) return of_interval(type, 1, 0);
  Bytes storage;
  const uint8_t* const values = as_contiguous(pattern, storage).data;
  if (length == 1) {
    const double value = load_value(pattern.type, values, 0);
    return of_interval(type, value, value);
  }

  Tally tally;
  tally.kernel_ =
      binary_kernel(type == bit ? BinaryOperation::bitwise_xor : BinaryOperation::not_equal, lanes);
  tally.group_length_ = length;
  tally.group_.resize(bytes_of(lanes, length));
  convert_elements(contiguous_view(tally.group_.data(), lanes, pattern.shape), pattern);
  for (int64_t i = 0; i < length && pattern.type != type; ++i) {
    const bool is_exact =
        load_value(lanes, tally.group_.data(), i) == load_value(pattern.type, values, i);
    if (!is_exact) return of_interval(type, 1, 0);
  }
  return tally;
}

uint64_t Tally::total_in(const View& source) const {
  if (source.shape.elements() == 0) return 0;
  // Unless their order matters, elements that a stride of 0 repeats are looked at only once.
  Shape distinct = source.shape;
  uint64_t repeats = 1;
  for (unsigned axis = 0; axis < distinct.rank && group_length_ == 1; ++axis) {
    if (source.strides[axis] != 0) continue;
    repeats = llvm::SaturatingMultiply<uint64_t>(repeats, std::exchange(distinct[axis], 1));
  }
  const LoopNest<1> nest(distinct, {source.strides},
                         group_length_ == 1 ? LoopOrder::memory : LoopOrder::row_major);
  const uint64_t total =
      counter_ != nullptr ? count_directly(source, nest) : count_by_marks(source, nest);
  return llvm::SaturatingMultiply(total, repeats);
}

uint64_t Tally::count_directly(const View& source, const LoopNest<1>& nest) const {
  const auto& rows = nest.rows();
  const auto& columns = nest.columns();
  TileReader reader(source, rows.strides[0], columns.strides[0], kernel_.sources[0]);
  // Shorter rows would leave most of each vector empty, so they are gathered first.
  const bool in_place = reader.reads_in_place() && columns.length >= 32;
  const TileShape most = in_place ? TileShape{rows.length, columns.length}
                                  : TileShape::within(reader.capacity(), columns.length);
  uint64_t total = 0;
  for_each_tile(nest, most, [&](const auto& at, TileShape shape) {
    const auto elements = static_cast<size_t>(shape.elements());
    const Tile tile = in_place ? reader.read_rows(at[0], shape)
                               : Tile{reader.read_flat(at[0], shape), 0, 1, elements};
    const uint64_t inside = marks_nothing_ ? 0 : counter_(tile, inputs_);
    total += inverted_ ? elements - inside : inside;
  });
  return total;
}

uint64_t Tally::count_by_marks(const View& source, const LoopNest<1>& nest) const {
  Marker marker(*this, source, nest.rows().strides[0], nest.columns().strides[0]);
  uint64_t total = 0;
  for_each_tile(nest, marker.tile_for(nest), [&](const auto& at, TileShape shape) {
    marker.mark(at[0], shape);
    total += marker.count(0, shape.elements());
  });
  return total;
}

void Tally::rows_in(const View& source, std::span<uint32_t> counts) const {
  std::ranges::fill(counts, 0);
  // Without each row's partial group, groups follow on from one row to the next.
  const int64_t length = source.shape.columns() / group_length_ * group_length_;
  if (counts.empty() || length == 0) return;
  Shape leading = source.shape;
  const unsigned last = --leading.rank;
  LoopNest<1> nest(leading, {source.strides}, LoopOrder::row_major);
  std::shift_left(nest.loops.begin(), nest.loops.end(), 1);
  nest.columns() = {length, {source.strides[last]}};

  Marker marker(*this, source, nest.rows().strides[0], source.strides[last]);
  uint32_t* count = counts.data();
  int64_t seen = 0;
  for_each_tile(nest, marker.tile_for(nest), [&](const auto& at, TileShape shape) {
    marker.mark(at[0], shape);
    for (int64_t row = 0; row < shape.rows; ++row) {
      count[row] += marker.count(row * shape.columns, shape.columns);
    }
    seen += shape.columns;
    if (seen < length) return;
    count += shape.rows;
    seen = 0;
  });
}

std::optional<Tally::Found> Tally::first_in(const View& source) const {
  if (total_in(source) == 0) return std::nullopt;
  const LoopNest<1> nest(source.shape, {source.strides}, LoopOrder::row_major);
  const int64_t stride = nest.columns().strides[0];
  Marker marker(*this, source, 0, stride);
  std::optional<Found> found;
  uint64_t position = 0;
  for_each_tile(nest, {1, marker.tile_for(nest).columns}, [&](const auto& at, TileShape shape) {
    if (!found) marker.mark(at[0], shape);
    for (int64_t i = 0; i < shape.columns && !found; ++i, ++position) {
      if (marker.count(i, 1) == 0) continue;
      found = {position,
               load_value(source.type, source.data, source.first_bit + at[0] + i * stride)};
    }
  });
  return found;
}

}  // namespace lacuna
