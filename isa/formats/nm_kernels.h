// The vectorised parts of `nm`. They rank elements by *magnitude*: an unsigned word that orders
// them as |value - zero| does, with every NaN alike and above infinity.
#pragma once

#include "isa/formats/format.h"
#include "isa/view.h"

namespace lacuna {

/// Of a float type.
constexpr unsigned fraction_bits(ElementType type) {
  return type == ElementType::f32 ? 23 : type == ElementType::f16 ? 10 : 7;
}
constexpr uint32_t infinity_bits(ElementType type) {
  return ZeroTest(type, 0).mask >> fraction_bits(type) << fraction_bits(type);
}

/// Groups side by side, so that each takes one lane.
struct GroupBatch {
  static constexpr size_t capacity = 128;

  size_t groups = 0;
  /// By position, then by group.
  alignas(64) std::array<std::array<uint32_t, capacity>, max_nm_group> words;
  alignas(64) std::array<uint32_t, capacity> masks;
};

/// Turns the batch's elements into magnitudes, and sets each group's mask to keep its largest. The
/// lower position wins a tie.
void keep_largest(GroupBatch& batch, const NmStage& stage, ElementType type, int32_t zero);

/// 2:4 with positions, on a contiguous view whose groups are consecutive elements.
void pack_two_of_four(const View& source, uint8_t* values, uint8_t* index);
/// False, with nothing written, if the index is damaged.
bool expand_two_of_four(const uint8_t* values, const uint8_t* index, const View& destination);

}  // namespace lacuna
