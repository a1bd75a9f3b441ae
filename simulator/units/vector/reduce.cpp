// Reductions along an axis. The host follows whichever direction is contiguous: along the reduced
// axis, one result at a time, or across it, for a row of results at once. Both give the same bits.
#include "isa/numeric.h"
#include "simulator/units/checks.h"
#include "simulator/units/vector/folds.h"
#include "simulator/units/vector/tiles.h"
#include "simulator/units/vector/vector_unit.h"

namespace lacuna {
namespace {

using enum ElementType;

constexpr int64_t partial_sums = sizeof(Partials) / sizeof(float);

View without_axis(const View& view, unsigned dropped) {
  View rest = view;
  rest.shape = {};
  for (unsigned axis = 0; axis < view.shape.rank; ++axis) {
    if (axis == dropped) continue;
    rest.strides[rest.shape.rank] = view.strides[axis];
    rest.shape.push_back(view.shape[axis]);
  }
  return rest;
}

/// Makes the results for one run of the axes that are kept.
class Reducer {
 public:
  Reducer(Reduction reduction, const View& source, unsigned axis, LoopNest<1>::Loop kept)
      : locates_(reduction == Reduction::position_of_maximum),
        length_(source.shape[axis]),
        axis_stride_(source.strides[axis]),
        width_(kept.length),
        kept_stride_(kept.strides[0]),
        goes_across_(kept_stride_ == 1 && axis_stride_ != 1 && width_ >= 8),
        kernels_(fold_kernels(reduction,
                              locates_ && goes_across_ ? wide_lanes(source.type) : source.type)),
        lane_bytes_(bits_of(kernels_.lanes) / 8),
        ways_(reduction == Reduction::sum && is_float(source.type)
                  ? std::bit_ceil<uint64_t>(std::min(length_, partial_sums))
                  : 1),
        reader_(source, goes_across_ ? axis_stride_ * ways_ : kept_stride_,
                goes_across_ ? 1 : axis_stride_, kernels_.lanes) {
    const int64_t count =
        goes_across_ ? std::min(width_, tile_bytes / lane_bytes_) : sizeof(Partials) / lane_bytes_;
    fill_elements(
        contiguous_view(identities_.data(), kernels_.lanes, {static_cast<uint32_t>(count)}),
        identity_of(reduction, source.type));
  }

  ElementType result_type() const { return locates_ ? i32 : kernels_.lanes; }

  void reduce(int64_t offset, uint8_t* results) {
    const int64_t result_bytes = bits_of(result_type()) / 8;
    const int64_t step = goes_across_
                             ? std::min(reader_.capacity(), 4 * tile_bytes / lane_bytes_ / ways_)
                             : TileShape::within(reader_.capacity(), length_).rows;
    for (int64_t first = 0; first < width_; first += step) {
      const int64_t count = std::min(step, width_ - first);
      uint8_t* const next = results + first * result_bytes;
      if (goes_across_) {
        locates_ ? locate_across(offset + first, count, next)
                 : fold_across(offset + first, count, next);
      } else {
        const int64_t start = offset + first * kept_stride_;
        locates_ ? locate_along(start, count, next) : fold_along(start, count, next);
      }
    }
  }

 private:
  /// There is more than one row only if they are short enough to be read at once.
  void fold_along(int64_t offset, int64_t rows, uint8_t* results) {
    auto partials = load_unaligned<Partials>(identities_.data());
    const int64_t step = reader_.reads_in_place() ? length_ : reader_.capacity();
    for (int64_t done = 0; done < length_; done += step) {
      const Tile tile =
          reader_.read_rows(offset + done * axis_stride_, {rows, std::min(step, length_ - done)});
      kernels_.along(results, tile, partials);
    }
  }

  /// Finds each piece's maximum, and searches the piece, while it is in the cache, if that is a
  /// record.
  void locate_along(int64_t offset, int64_t rows, uint8_t* positions) {
    double record = 0;
    for (int64_t done = 0; done < length_ && record == record; done += reader_.capacity()) {
      const Tile tile = reader_.read_rows(offset + done * axis_stride_,
                                          {rows, std::min(reader_.capacity(), length_ - done)});
      auto partials = load_unaligned<Partials>(identities_.data());
      kernels_.along(totals_.data(), tile, partials);
      const double maximum = load_value(kernels_.lanes, totals_.data(), 0);
      if (done > 0 && maximum <= record) continue;
      record = maximum;
      for (int64_t row = 0; row < rows; ++row) {
        const size_t found =
            kernels_.find(tile.row(row), tile.columns, &totals_[row * lane_bytes_]);
        store_bits(i32, positions, row, done + found);
      }
    }
  }

  /// Few rows at a time keep the host's prefetchers on track.
  int64_t rows_at_once(int64_t columns) const {
    return reader_.reads_in_place() ? 8 : reader_.capacity() / columns;
  }

  /// A float sum deals the rows out to several partial sums in turn. All else has just one.
  void fold_across(int64_t offset, int64_t columns, uint8_t* results) {
    const int64_t row_bytes = columns * lane_bytes_;
    const int64_t rows = rows_at_once(columns);
    uint8_t* const totals = ways_ == 1 ? results : totals_.data();
    for (int64_t done = 0; done < length_; done += rows * ways_) {
      for (int64_t way = 0; way < ways_; ++way) {
        const int64_t left = (length_ - done - way + ways_ - 1) / ways_;
        uint8_t* const total = totals + way * row_bytes;
        const Tile tile = left == 0 ? Tile{.columns = static_cast<size_t>(columns)}
                                    : reader_.read_rows(offset + (done + way) * axis_stride_,
                                                        {std::min(rows, left), columns});
        kernels_.across(total, done == 0 ? identities_.data() : total, tile);
      }
    }
    for (int64_t half = ways_ / 2; half > 0; half /= 2) {
      kernels_.across(half == 1 ? results : totals, totals,
                      {totals + half * row_bytes, 0, 1, static_cast<size_t>(half * columns)});
    }
  }

  void locate_across(int64_t offset, int64_t columns, uint8_t* positions) {
    std::memcpy(totals_.data(), identities_.data(), columns * lane_bytes_);
    std::memset(positions, 0, columns * sizeof(int32_t));
    const int64_t rows = rows_at_once(columns);
    for (int64_t done = 0; done < length_; done += rows) {
      const Tile tile = reader_.read_rows(offset + done * axis_stride_,
                                          {std::min(rows, length_ - done), columns});
      kernels_.locate_across(totals_.data(), positions, tile, static_cast<int32_t>(done));
    }
  }

  bool locates_;
  int64_t length_;
  int64_t axis_stride_;
  int64_t width_;
  int64_t kept_stride_;
  bool goes_across_;
  FoldKernels kernels_;
  int64_t lane_bytes_;
  int64_t ways_;
  TileReader reader_;
  TileBuffer identities_;
  alignas(widest_vector_bytes) std::array<uint8_t, 4 * tile_bytes> totals_;
};

}  // namespace

VectorWork reduce(UnitContext& /*context*/, Reduction reduction, const Operand& destination,
                  const Operand& source, uint32_t axis) {
  const View elements = source.view();
  require_axis(source, axis);
  const View kept = without_axis(elements, axis);
  Shape with_axis = elements.shape;
  with_axis[axis] = 1;
  View results = destination.view();
  if (results.shape == with_axis) {
    results = without_axis(results, axis);
  } else if (results.shape != kept.shape) {
    fail("reducing axis {} of {} gives {} or {}, but the destination is {}", axis,
         to_string(source), to_string(kept.shape), to_string(with_axis), to_string(destination));
  }
  if (reduction == Reduction::position_of_maximum && elements.shape[axis] > INT32_MAX) {
    fail("axis {} of {} has more positions than an i32 can tell apart", axis, to_string(source));
  }

  if (elements.shape.elements() == 0) {
    fill_elements(results, reduction == Reduction::position_of_maximum
                               ? -1
                               : identity_of(reduction, source.type()));
  } else {
    const LoopNest<1> nest(kept.shape, {kept.strides}, LoopOrder::row_major);
    Reducer reducer(reduction, elements, axis, nest.columns());
    const ElementType type = reducer.result_type();
    const bool in_place = results.type == type && results.is_contiguous();
    Bytes storage(in_place ? 0 : bytes_of(type, kept.shape.elements()));
    const View totals = in_place ? results : contiguous_view(storage.data(), type, kept.shape);
    uint8_t* next = totals.data;
    nest.for_each_row([&](const LoopNest<1>::Offsets& at) {
      reducer.reduce(at[0], next);
      next += bytes_of(type, nest.columns().length);
    });
    // In place, too, this makes NaN canonical.
    if (!in_place || is_float(type)) convert_elements(results, totals);
  }
  return {VectorWork::Kind::add, wide_lanes(source.type()), elements.shape.elements()};
}

}  // namespace lacuna
