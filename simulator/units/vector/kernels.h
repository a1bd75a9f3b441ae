// The vectorised loops under the vector and count units. Each takes runs of neighbouring elements
// of fixed types; tiles.h cuts any view into such runs. The functions here pick a kernel for the
// host's instruction set.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "isa/element_type.h"
#include "simulator/units/vector/operations.h"

namespace lacuna {

inline constexpr size_t max_sources = 3;
inline constexpr size_t widest_vector_bytes = 64;

/// Neighbouring elements. Bits start at a byte's boundary, and a kernel may read or write up to a
/// vector's worth of them past the end, so they always lie in a buffer of the unit's own.
struct Run {
  const uint8_t* data = nullptr;
  /// Applied to every index. A run of one repeated value has 0, and holds just one vector of it.
  size_t index_mask = SIZE_MAX;
};

struct KernelInputs {
  std::array<Run, max_sources> sources{};
  /// Rescaling subtracts the first and adds the second.
  int32_t source_zero = 0;
  int32_t result_zero = 0;
  /// The bounds of a rescaled result, or the bits of an interval's ends.
  int32_t low = 0;
  int32_t high = 0;
  uint32_t divisor = 1;
  /// Of a look-up. A table of bytes has room for 256 at least.
  const uint8_t* table = nullptr;
};

using MapFunction = void (*)(uint8_t* results, const KernelInputs& inputs, size_t count);

/// An elementwise loop, and the types that it reads and writes.
struct MapKernel {
  MapFunction function = nullptr;
  ElementType result = ElementType::i32;
  std::array<ElementType, max_sources> sources{};
  /// Whether the first source is a condition, which becomes a bit by not being 0.
  bool has_condition = false;
};

MapKernel conversion_kernel(ElementType from, ElementType to);
/// Marks with a bit what is not 0.
MapKernel nonzero_kernel(ElementType type);
MapKernel rescale_kernel(Rescaling rescaling, ElementType source, ElementType destination);

// Lanes narrower than i32 give its result saturated to their type. The function is null if they
// cannot, or if the operation is no more than a conversion, as rounding an integer is.
MapKernel unary_kernel(UnaryOperation operation, ElementType lanes);
MapKernel binary_kernel(BinaryOperation operation, ElementType lanes);
MapKernel select_kernel(ElementType lanes);

/// Marks what lies from `low` to `high`, which are in order.
MapKernel interval_kernel(ElementType lanes);
/// Marks the multiples of `divisor`, which is not 0, among i32 lanes.
MapKernel multiple_kernel();
/// The indices count as unsigned, and lie inside the table. Neither type is `bit`.
MapKernel look_up_kernel(ElementType index, ElementType entry);

/// Copies the `size` bytes at `table + rows[i] * row_bytes`, for each i in turn, to `results`.
void gather_rows(uint8_t* results, const uint8_t* table, int64_t row_bytes, size_t size,
                 std::span<const uint32_t> rows);

/// The most marks that one load gives, wherever in a byte they start.
inline constexpr int64_t marks_in_a_load = 57;

/// How many of `groups` consecutive groups of marks, from mark `first` on, have none set. A group's
/// `length` is at most `marks_in_a_load`.
int64_t count_clear_groups(const uint8_t* marks, int64_t first, int64_t length, int64_t groups);

/// Rows of neighbouring elements.
struct Tile {
  const uint8_t* data = nullptr;
  int64_t row_bytes = 0;
  size_t rows = 0;
  size_t columns = 0;

  const uint8_t* row(size_t index) const { return data + static_cast<int64_t>(index) * row_bytes; }
};

/// Counts what `interval_kernel` would mark.
using CountFunction = uint64_t (*)(const Tile& tile, const KernelInputs& inputs);
CountFunction interval_counter(ElementType lanes);

/// What a fold along a row has gathered so far: element i goes into lane i mod the lanes here.
using Partials = std::array<uint8_t, widest_vector_bytes>;

/// The loops of one reduction on one type. A NaN that they give need not be canonical.
struct FoldKernels {
  ElementType lanes = ElementType::i32;
  /// Folds each row, starting from `partials`, into one result, and leaves the last row's partials.
  void (*along)(uint8_t* results, Tile tile, Partials& partials) = nullptr;
  /// Folds the rows in turn onto the row `start`, which may be `results`.
  void (*across)(uint8_t* results, const uint8_t* start, Tile tile) = nullptr;
  /// The first position of an element that is in the run. Any NaN matches any other.
  size_t (*find)(const uint8_t* run, size_t count, const uint8_t* element) = nullptr;
  /// Keeps each column's maximum and its i32 position up to date; on 32-bit lanes only.
  void (*locate_across)(uint8_t* maxima, uint8_t* positions, Tile tile,
                        int32_t first_row) = nullptr;
};

/// The lanes are the narrowest that are exact for elements of type `source`.
FoldKernels fold_kernels(Reduction reduction, ElementType source);

/// What the machine's lanes compute in.
constexpr ElementType wide_lanes(ElementType type) {
  return is_float(type) ? ElementType::f32 : ElementType::i32;
}

/// The narrowest lanes in which the host can compare elements of a type.
constexpr ElementType narrow_lanes(ElementType type) {
  if (type == ElementType::bit) return ElementType::u8;
  return is_float(type) ? ElementType::f32 : type;
}

}  // namespace lacuna
