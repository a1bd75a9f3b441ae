#pragma once

#include <array>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "isa/shape.h"

namespace lacuna {

/// Row-major, or as the first view's elements lie in memory.
enum class LoopOrder : bool { row_major, memory };

/// The loops that walk `Views` views of one shape together. Axes are merged wherever every view
/// allows, so that the last loop is as long as it can be. Spare loops come first, with length 1.
template <size_t Views>
struct LoopNest {
  /// A distance in elements for each view.
  using Offsets = std::array<int64_t, Views>;

  struct Loop {
    int64_t length = 1;
    Offsets strides{};
  };

  std::array<Loop, max_rank> loops;

  /// `shape` must have elements.
  LoopNest(const Shape& shape, const std::array<Strides, Views>& strides,
           LoopOrder loop_order = LoopOrder::memory) {
    std::array<unsigned, max_rank> order{};
    unsigned axes = 0;
    for (unsigned axis = 0; axis < shape.rank; ++axis) {
      if (shape[axis] == 1) continue;
      const auto step = [&](unsigned of) { return std::abs(int64_t{strides[0][of]}); };
      unsigned place = axes++;
      for (; loop_order == LoopOrder::memory && place > 0 && step(order[place - 1]) < step(axis);
           --place) {
        order[place] = order[place - 1];
      }
      order[place] = axis;
    }

    unsigned first = max_rank;
    while (axes > 0) {
      const unsigned axis = order[--axes];
      bool merges = first < max_rank;
      for (size_t view = 0; view < Views && merges; ++view) {
        merges = strides[view][axis] == loops[first].strides[view] * loops[first].length;
      }
      if (!merges) {
        --first;
        for (size_t view = 0; view < Views; ++view) {
          loops[first].strides[view] = strides[view][axis];
        }
      }
      loops[first].length *= shape[axis];
    }
  }

  Loop& rows() { return loops[max_rank - 2]; }
  Loop& columns() { return loops[max_rank - 1]; }
  const Loop& rows() const { return loops[max_rank - 2]; }
  const Loop& columns() const { return loops[max_rank - 1]; }

  /// Calls `visit(offsets)` at each step of the two outer loops.
  template <typename Visitor>
  void for_each_plane(Visitor visit) const {
    for (int64_t outer = 0; outer < loops[0].length; ++outer) {
      for (int64_t inner = 0; inner < loops[1].length; ++inner) {
        visit(advanced(advanced({}, loops[0], outer), loops[1], inner));
      }
    }
  }

  /// Calls `visit(offsets)` at each step of all loops but the last.
  template <typename Visitor>
  void for_each_row(Visitor visit) const {
    for_each_plane([&](const Offsets& plane) {
      for (int64_t row = 0; row < loops[2].length; ++row) visit(advanced(plane, loops[2], row));
    });
  }

  static Offsets advanced(Offsets offsets, const Loop& loop, int64_t steps) {
    for (size_t view = 0; view < Views; ++view) offsets[view] += loop.strides[view] * steps;
    return offsets;
  }
};

}  // namespace lacuna
