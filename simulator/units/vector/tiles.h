// Brings views of any type and layout to the kernels. Elements that already lie as a kernel wants
// them are used in place. Others pass through buffers that fit the host's first cache, a tile at a
// time, where a tile is several short rows or a piece of a long one.
#pragma once

#include <algorithm>
#include <bit>
#include <initializer_list>

#include "isa/loop_nest.h"
#include "isa/plane.h"
#include "simulator/units/vector/kernels.h"

namespace lacuna {

inline constexpr int64_t tile_bytes = 8192;
/// From this length on, a call of a kernel for each row costs less than gathering the rows.
inline constexpr int64_t long_row = 128;

/// Room for a tile, and for the bits that a kernel touches past its end.
struct alignas(widest_vector_bytes) TileBuffer {
  TileBuffer() {}  // NOLINT(modernize-use-equals-default): that would let `{}` clear it.
  std::array<uint8_t, tile_bytes + widest_vector_bytes> bytes;
  uint8_t* data() { return bytes.data(); }
};

/// The elements in a tile whose widest type is one of these.
constexpr int64_t tile_capacity(ElementType one, ElementType other) {
  return tile_bytes * 8 >> std::countr_zero(std::max(bits_of(one), bits_of(other)));
}

struct TileShape {
  int64_t rows = 1;
  int64_t columns = 1;

  /// As many whole rows as fit, or else a piece of one.
  static TileShape within(int64_t capacity, int64_t row_length) {
    if (row_length > capacity) return {1, capacity};
    return {capacity / std::max<int64_t>(row_length, 1), row_length};
  }
  int64_t elements() const { return rows * columns; }
};

/// Calls `visit(offsets, shape)` for each tile, in the order of the loops.
template <size_t Views, typename Visitor>
void for_each_tile(const LoopNest<Views>& nest, TileShape most, Visitor visit) {
  const auto& rows = nest.rows();
  const auto& columns = nest.columns();
  nest.for_each_plane([&](const auto& plane) {
    for (int64_t row = 0; row < rows.length; row += most.rows) {
      for (int64_t column = 0; column < columns.length; column += most.columns) {
        visit(nest.advanced(nest.advanced(plane, rows, row), columns, column),
              TileShape{std::min(most.rows, rows.length - row),
                        std::min(most.columns, columns.length - column)});
      }
    }
  });
}

/// Reads tiles of a view as elements of the type `lanes`. A tile is named by the offset of its
/// first element, and lasts until the next is read.
class TileReader {
 public:
  /// A condition becomes a bit by not being 0; all else converts as `vcvt` does.
  TileReader(const View& source, int64_t row_stride, int64_t column_stride, ElementType lanes,
             bool is_condition = false);

  /// Whether rows need no buffer, and so may be longer than `capacity`.
  bool reads_in_place() const {
    return column_stride_ == 1 && type_ == lanes_ && type_ != ElementType::bit;
  }
  int64_t capacity() const { return tile_capacity(type_, lanes_); }

  Tile read_rows(int64_t offset, TileShape shape);
  /// The rows one after another, with no gaps.
  const uint8_t* read_flat(int64_t offset, TileShape shape);
  /// The same, except that one repeated value takes no more than a vector.
  Run read_run(int64_t offset, TileShape shape);

 private:
  uint8_t* data_;
  int64_t first_bit_;
  int64_t row_stride_;
  int64_t column_stride_;
  ElementType type_;
  ElementType lanes_;
  MapFunction convert_ = nullptr;

  /// What the buffers hold. A source that is broadcast along the rows is laid out only once.
  const uint8_t* held_ = nullptr;
  int64_t held_offset_ = 0;
  TileShape held_shape_{0, 0};
  TileBuffer gathered_;
  TileBuffer converted_;
};

/// Applies a kernel to each element. The sources broadcast to the destination's shape, and each is
/// either the destination's very view or apart from it. Types convert to and from the kernel's.
void map_elements(const MapKernel& kernel, const View& destination,
                  std::initializer_list<View> sources, KernelInputs inputs = {});

/// `vcvt` on views.
void convert_elements(const View& destination, const View& source);

/// Sets each element to the one nearest to `value`.
void fill_elements(const View& destination, double value);

/// The elements of `source` one after another, as the given type, in `storage` if need be.
const uint8_t* as_run_of(ElementType type, const View& source, Bytes& storage);

/// The part of `view` at one position of its first axis, which is dropped.
View first_axis_at(const View& view, int64_t position);

}  // namespace lacuna
