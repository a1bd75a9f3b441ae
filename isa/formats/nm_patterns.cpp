#include "isa/formats/nm_patterns.h"

#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <bit>

#include "isa/formats/bit_stream.h"
#include "isa/formats/image_frame.h"
#include "isa/formats/nm_kernels.h"

namespace lacuna {
namespace {

unsigned bits_to_number(uint32_t choices) { return std::bit_width(choices - 1); }

void add_patterns(std::vector<uint16_t>& patterns, uint16_t mask, unsigned first, unsigned group,
                  unsigned missing) {
  if (missing == 0) return patterns.push_back(mask);
  for (unsigned position = first; position + missing <= group; ++position) {
    add_patterns(patterns, mask | 1U << position, position + 1, group, missing - 1);
  }
}

/// As lists of positions, in lexicographic order.
std::vector<uint16_t> all_patterns(const NmStage& stage) {
  std::vector<uint16_t> patterns;
  add_patterns(patterns, 0, 0, stage.group, stage.kept);
  return patterns;
}

/// Whether the index is short enough to be looked up in a table of all its values.
bool is_tabulated(const NmStage& stage) {
  return stage.coding != NmCoding::positions || index_bits(stage) <= 12;
}

void put_positions(BitWriter& writer, unsigned mask, unsigned bits) {
  for (; mask != 0; mask &= mask - 1) writer.put(std::countr_zero(mask), bits);
}

/// 0 if they are no pattern.
uint16_t read_positions(const NmStage& stage, ByteSpan index, uint64_t first_bit) {
  const unsigned bits = bits_to_number(stage.group);
  unsigned mask = 0;
  for (unsigned slot = 0; slot < stage.kept; ++slot) {
    const uint64_t position = read_field(index, first_bit + slot * bits, bits);
    if (position >= stage.group || mask >> position != 0) return 0;
    mask |= 1U << position;
  }
  return mask;
}

/// Calls `visit(mask, index)` for each pattern that a tabulated stage allows.
template <typename Visit>
void for_each_pattern(const NmStage& stage, Visit visit) {
  uint16_t number = 0;
  for (const uint16_t mask : stage.coding == NmCoding::table ? stage.table : all_patterns(stage)) {
    std::array<uint8_t, 16> index{};
    BitWriter writer(index.data());
    if (stage.coding == NmCoding::positions) {
      put_positions(writer, mask, bits_to_number(stage.group));
    } else {
      writer.put(number++, 16);
    }
    visit(mask, load_unaligned<uint16_t>(index.data()));
  }
}

/// A fixed-point number that holds the sum of a group's floats exactly, so that a large value
/// cannot hide a small one.
class ExactSum {
 public:
  ExactSum() = default;
  ExactSum(uint32_t significand, unsigned shift) : limbs_() {
    const auto wide = static_cast<unsigned __int128>(significand) << shift % 64;
    limbs_[limb_count - 1 - shift / 64] = wide;
    if (wide >> 64 != 0) limbs_[limb_count - 2 - shift / 64] = wide >> 64;
  }

  void operator+=(const ExactSum& other) {
    unsigned __int128 carry = 0;
    for (size_t limb = limb_count; limb-- > 0; carry >>= 64) {
      carry += static_cast<unsigned __int128>(limbs_[limb]) + other.limbs_[limb];
      limbs_[limb] = carry;
    }
  }
  auto operator<=>(const ExactSum&) const = default;

 private:
  static constexpr size_t limb_count = 5;
  /// Most significant first.
  std::array<uint64_t, limb_count> limbs_;
};

ExactSum exact_weight(ElementType type, uint32_t magnitude) {
  const unsigned fraction = fraction_bits(type);
  // Each outweighs a whole group of what ranks below it.
  if (magnitude >= infinity_bits(type)) return {1, magnitude == infinity_bits(type) ? 290U : 300U};
  const uint32_t exponent = magnitude >> fraction;
  if (exponent == 0) return {magnitude, 0};
  return {magnitude - ((exponent - 1) << fraction), exponent - 1};
}

template <typename Sum, typename Weigh>
uint16_t cheapest_by_weight(Masks table, std::span<const uint32_t> magnitudes, uint16_t ideal,
                            Weigh weigh) {
  std::array<Sum, max_nm_group> weights;
  unsigned nonzero = 0;
  for (size_t position = 0; position < magnitudes.size(); ++position) {
    weights[position] = weigh(magnitudes[position]);
    nonzero |= (magnitudes[position] != 0 ? 1U : 0U) << position;
  }
  const auto dropped_by = [&](unsigned mask) {
    Sum sum{};
    for (unsigned lost = nonzero & ~mask; lost != 0; lost &= lost - 1) {
      sum += weights[std::countr_zero(lost)];
    }
    return sum;
  };
  const Sum unavoidable = dropped_by(ideal);
  uint16_t cheapest = 0;
  Sum least{};
  for (const uint16_t mask : table) {
    const Sum dropped = dropped_by(mask);
    if (dropped == unavoidable) return mask;
    if (cheapest == 0 || dropped < least) {
      least = dropped;
      cheapest = mask;
    }
  }
  return cheapest;
}

}  // namespace

uint32_t possible_patterns(const NmStage& stage) {
  uint32_t count = 1;
  for (uint32_t taken = 1; taken <= stage.kept; ++taken) {
    count = count * (stage.group + 1 - taken) / taken;
  }
  return count;
}

unsigned index_bits(const NmStage& stage) {
  switch (stage.coding) {
    case NmCoding::positions: return stage.kept * bits_to_number(stage.group);
    case NmCoding::rank: return bits_to_number(possible_patterns(stage));
    case NmCoding::table: return bits_to_number(stage.table.size());
    case NmCoding::best: break;
  }
  return bits_to_number(stage.best_patterns);
}

std::vector<uint16_t> most_common_patterns(const NmStage& stage, Masks chosen) {
  std::vector<uint32_t> uses(size_t{1} << stage.group);
  for (const uint16_t mask : chosen) ++uses[mask];
  std::vector<uint16_t> patterns = all_patterns(stage);
  // Reversing a mask's bits gives a number that falls as its rank rises.
  std::ranges::sort(patterns, std::greater(), [&](uint16_t mask) {
    return uint64_t{uses[mask]} << 16 | llvm::reverseBits(mask);
  });
  patterns.resize(stage.best_patterns);
  return patterns;
}

uint16_t cheapest_pattern(const NmStage& stage, ElementType type,
                          std::span<const uint32_t> magnitudes, uint16_t ideal) {
  if (!is_float(type)) {
    return cheapest_by_weight<uint64_t>(stage.table, magnitudes, ideal, std::identity());
  }
  return cheapest_by_weight<ExactSum>(stage.table, magnitudes, ideal,
                                      [&](uint32_t bits) { return exact_weight(type, bits); });
}

void write_index(const NmStage& stage, Masks masks, uint8_t* index) {
  BitWriter writer(index);
  if (!is_tabulated(stage)) {
    for (const uint16_t mask : masks) put_positions(writer, mask, bits_to_number(stage.group));
    return;
  }
  Buffer<uint16_t> codes(size_t{1} << stage.group);
  for_each_pattern(stage, [&](uint16_t mask, uint16_t code) { codes[mask] = code; });
  const unsigned bits = index_bits(stage);
  for (const uint16_t mask : masks) writer.put(codes[mask], bits);
}

Buffer<uint16_t> read_index(const NmStage& stage, ByteSpan index, size_t groups) {
  Buffer<uint16_t> masks(groups);
  const unsigned bits = index_bits(stage);
  const auto read_all = [&](auto mask_at) {
    for (size_t group = 0; group < groups; ++group) {
      masks[group] = mask_at(group * bits);
      if (masks[group] == 0) refuse_nm_index(stage);
    }
  };
  if (is_tabulated(stage)) {
    std::vector<uint16_t> patterns(size_t{1} << bits);
    for_each_pattern(stage, [&](uint16_t mask, uint16_t code) { patterns[code] = mask; });
    read_all([&](uint64_t bit) { return patterns[read_field(index, bit, bits)]; });
  } else {
    read_all([&](uint64_t bit) { return read_positions(stage, index, bit); });
  }
  return masks;
}

void refuse_nm_index(const NmStage& stage) {
  refuse_damage("an index of its {} axis is no {}:{} pattern", name_of(stage.axis), stage.kept,
                stage.group);
}

}  // namespace lacuna
