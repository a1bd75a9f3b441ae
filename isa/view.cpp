#include "isa/view.h"

#include <algorithm>

#include "isa/loop_nest.h"
#include "isa/plane.h"

namespace lacuna {

void copy_elements(const View& destination, const View& source) {
  if (destination.shape.elements() == 0) return;
  // Tiles of a matrix are many and small, and their loops need no planning.
  if (const Shape& shape = destination.shape;
      shape.rank == 2 && shape[1] >= 16 && destination.strides[1] == 1 && source.strides[1] == 1 &&
      (destination.strides[0] != int64_t{shape[1]} || source.strides[0] != int64_t{shape[1]})) {
    return copy_plane(destination.type,
                      {destination.data, destination.first_bit, destination.strides[0]},
                      {source.data, source.first_bit, source.strides[0]}, shape[0], shape[1]);
  }
  LoopNest<2> nest(destination.shape, {destination.strides, source.strides});
  auto& rows = nest.rows();
  const auto& columns = nest.columns();
  // A permutation is a stack of transposes, between the axes along which each view is contiguous.
  for (unsigned outer = 0; outer < 2 && columns.strides[1] != 1; ++outer) {
    if (nest.loops[outer].strides[1] == 1) std::swap(nest.loops[outer], rows);
  }
  nest.for_each_plane([&](const LoopNest<2>::Offsets& at) {
    copy_plane(
        destination.type,
        {destination.data, destination.first_bit + at[0], rows.strides[0], columns.strides[0]},
        {source.data, source.first_bit + at[1], rows.strides[1], columns.strides[1]}, rows.length,
        columns.length);
  });
}

void fill_with_zero(const View& destination) {
  std::array<uint8_t, sizeof destination.zero> zero{};
  store_unaligned(zero.data(), destination.zero);
  copy_elements(destination,
                {.data = zero.data(), .type = destination.type, .shape = destination.shape});
}

View as_contiguous(const View& source, Bytes& storage) {
  if (source.is_contiguous()) return source;
  storage.resize(bytes_of(source.type, source.shape.elements()));
  // The bits after the last element would otherwise stay unset.
  if (!storage.empty()) storage.back() = 0;
  const View copy = contiguous_view(storage.data(), source.type, source.shape, source.zero);
  copy_elements(copy, source);
  return copy;
}

bool can_broadcast(const Shape& from, const Shape& to) {
  for (unsigned back = 1; back <= from.rank; ++back) {
    const uint32_t length = from[from.rank - back];
    if (length != 1 && (back > to.rank || length != to[to.rank - back])) return false;
  }
  return true;
}

View broadcast(const View& source, const Shape& shape) {
  View stretched = source;
  stretched.shape = shape;
  stretched.strides = {};
  for (unsigned back = 1; back <= std::min(source.shape.rank, shape.rank); ++back) {
    const unsigned axis = source.shape.rank - back;
    if (source.shape[axis] != 1) stretched.strides[shape.rank - back] = source.strides[axis];
  }
  return stretched;
}

uint64_t count_nonzero(const View& source) {
  if (source.shape.elements() == 0) return 0;
  LoopNest<1> nest(source.shape, {source.strides});
  const int64_t length = nest.columns().length;
  const int64_t stride = nest.columns().strides[0];
  constexpr int64_t piece = 1024;
  std::array<uint8_t, piece * sizeof(uint32_t)> gathered;
  uint64_t count = 0;
  nest.for_each_row([&](const LoopNest<1>::Offsets& at) {
    const int64_t first = source.first_bit + at[0];
    if (stride == 1) {
      count += count_nonzero_run(source.type, source.zero, source.data, first, length);
      return;
    }
    for (int64_t done = 0; done < length; done += piece) {
      const int64_t size = std::min(piece, length - done);
      copy_plane(source.type, {gathered.data()}, {source.data, first + done * stride, 0, stride}, 1,
                 size);
      count += count_nonzero_run(source.type, source.zero, gathered.data(), 0, size);
    }
  });
  return count;
}

}  // namespace lacuna
