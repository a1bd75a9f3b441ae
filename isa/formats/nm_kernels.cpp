#include "isa/formats/nm_kernels.h"

#include <algorithm>

#include "isa/formats/elements.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/formats/nm_kernels.cpp"
#include <hwy/foreach_target.h>

#include "isa/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lacuna::HWY_NAMESPACE {
namespace {

/// The 2:4 kernels work on blocks of this many groups.
constexpr size_t block_groups = 256;

struct MagnitudeRule {
  /// Flipping an integer's sign bit makes its order that of an unsigned word.
  uint32_t flip;
  uint32_t mask;
  uint32_t zero;
  uint32_t highest;

  MagnitudeRule(ElementType type, int32_t zero_point)
      : flip(traits_of(type).lowest < 0 ? 1U << (bits_of(type) - 1) : 0),
        mask(ZeroTest(type, zero_point).mask),
        zero(ZeroTest(type, zero_point).pattern ^ flip),
        highest(is_float(type) ? infinity_bits(type) + 1 : mask) {}

  template <typename Vector>
  Vector operator()(Vector elements) const {
    const hn::DFromV<Vector> tag;
    const auto value = And(Xor(elements, Set(tag, flip)), Set(tag, mask));
    return Min(Sub(Max(value, Set(tag, zero)), Min(value, Set(tag, zero))), Set(tag, highest));
  }
};

void rank_batch(GroupBatch& batch, const NmStage& stage, ElementType type, int32_t zero) {
  const hn::ScalableTag<uint32_t> tag;
  const MagnitudeRule magnitude_of(type, zero);
  const unsigned positions = stage.group;
  for (size_t first = 0; first < batch.groups; first += Lanes(tag)) {
    const auto at = [&](unsigned position) { return &batch.words[position][first]; };
    for (unsigned position = 0; position < positions; ++position) {
      Store(magnitude_of(Load(tag, at(position))), tag, at(position));
    }
    auto mask = Zero(tag);
    for (unsigned position = 0; position < positions; ++position) {
      // The number of elements that go before this one. A true comparison is -1.
      const auto own = Load(tag, at(position));
      auto rank = Set(tag, position);
      for (unsigned other = 0; other < position; ++other) {
        rank = Add(rank, VecFromMask(tag, Gt(own, Load(tag, at(other)))));
      }
      for (unsigned other = position + 1; other < positions; ++other) {
        rank = Sub(rank, VecFromMask(tag, Gt(Load(tag, at(other)), own)));
      }
      mask = Or(mask, IfThenElseZero(Lt(rank, Set(tag, stage.kept)), Set(tag, 1U << position)));
    }
    Store(mask, tag, &batch.masks[first]);
  }
}

template <typename Mask>
Mask majority(Mask first, Mask second, Mask third) {
  return Or(And(first, second), And(third, Or(first, second)));
}

template <typename Word>
void pack_block(const Word* source, size_t groups, MagnitudeRule magnitude_of, Word* values,
                uint8_t* index) {
  const hn::ScalableTag<Word> tag;
  std::array<Word, block_groups + 1> codes;
  for (size_t first = 0; first < groups; first += Lanes(tag)) {
    hn::Vec<decltype(tag)> a, b, c, d;
    LoadInterleaved4(tag, source + 4 * first, a, b, c, d);
    const auto beats = [&](auto later, auto earlier)
                           HWY_ATTR { return Gt(magnitude_of(later), magnitude_of(earlier)); };
    const auto drops_a = majority(beats(b, a), beats(c, a), beats(d, a));
    const auto drops_b = majority(Not(beats(b, a)), beats(c, b), beats(d, b));
    const auto keeps_c = majority(beats(c, a), beats(c, b), Not(beats(d, c)));
    const auto keeps_d = majority(beats(d, a), beats(d, b), beats(d, c));
    const auto lower = [&](auto at_0, auto at_1, auto at_2) HWY_ATTR {
      return IfThenElse(drops_a, IfThenElse(drops_b, at_2, at_1), at_0);
    };
    const auto upper = [&](auto at_1, auto at_2, auto at_3) HWY_ATTR {
      return IfThenElse(keeps_d, at_3, IfThenElse(keeps_c, at_2, at_1));
    };
    StoreInterleaved2(lower(a, b, c), upper(b, c, d), tag, values + 2 * first);
    StoreU(Or(lower(Zero(tag), Set(tag, 1), Set(tag, 2)),
              upper(Set(tag, 1 << 2), Set(tag, 2 << 2), Set(tag, 3 << 2))),
           tag, &codes[first]);
  }
  codes[groups] = 0;
  for (size_t byte = 0; byte < (groups + 1) / 2; ++byte) {
    index[byte] = codes[2 * byte] | codes[2 * byte + 1] << 4;
  }
}

template <typename Word>
void expand_block(const uint8_t* values, const uint8_t* index, size_t groups, Word zero,
                  Word* destination) {
  const hn::ScalableTag<Word> tag;
  std::array<Word, block_groups> codes{};
  for (size_t byte = 0; byte < (groups + 1) / 2; ++byte) {
    codes[2 * byte] = index[byte] & 15;
    codes[2 * byte + 1] = index[byte] >> 4;
  }
  for (size_t first = 0; first < groups; first += Lanes(tag)) {
    const uint8_t* const pairs = values + 2 * first * sizeof(Word);
    const auto front = load_lanes(tag, pairs);
    const auto back = load_lanes(tag, pairs + Lanes(tag) * sizeof(Word));
    const auto code = LoadU(tag, &codes[first]);
    const auto lower_at = [&](Word position, auto otherwise) HWY_ATTR {
      return IfThenElse(Eq(And(code, Set(tag, 3)), Set(tag, position)),
                        ConcatEven(tag, back, front), otherwise);
    };
    const auto upper_at = [&](Word position) HWY_ATTR {
      return IfThenElse(Eq(And(code, Set(tag, 3 << 2)), Set(tag, position << 2)),
                        ConcatOdd(tag, back, front), Set(tag, zero));
    };
    StoreInterleaved4(lower_at(0, Set(tag, zero)), lower_at(1, upper_at(1)),
                      lower_at(2, upper_at(2)), upper_at(3), tag, destination + 4 * first);
  }
}

// The blocks read and write whole vectors, so a last, partial block goes through buffers.

template <typename Word>
void pack_words(const View& source, Word* values, uint8_t* index) {
  const MagnitudeRule rule(source.type, source.zero);
  const auto* const words = reinterpret_cast<const Word*>(source.data);
  const size_t groups = source.shape.elements() / 4;
  size_t first = 0;
  for (; first + block_groups <= groups; first += block_groups) {
    pack_block(words + 4 * first, block_groups, rule, values + 2 * first, index + first / 2);
  }
  if (const size_t rest = groups - first; rest != 0) {
    std::array<Word, 4 * block_groups> elements;
    std::array<Word, 2 * block_groups> kept;
    std::copy_n(words + 4 * first, 4 * rest, elements.data());
    pack_block(elements.data(), rest, rule, kept.data(), index + first / 2);
    std::copy_n(kept.data(), 2 * rest, values + 2 * first);
  }
}

template <typename Word>
void expand_words(const uint8_t* values, const uint8_t* index, const View& destination) {
  constexpr size_t pair_bytes = 2 * sizeof(Word);
  const auto zero = static_cast<Word>(destination.zero);
  auto* const words = reinterpret_cast<Word*>(destination.data);
  const size_t groups = destination.shape.elements() / 4;
  size_t first = 0;
  for (; first + block_groups <= groups; first += block_groups) {
    expand_block(values + first * pair_bytes, index + first / 2, block_groups, zero,
                 words + 4 * first);
  }
  if (const size_t rest = groups - first; rest != 0) {
    std::array<uint8_t, block_groups * pair_bytes> kept{};
    std::array<Word, 4 * block_groups> elements;
    std::copy_n(values + first * pair_bytes, rest * pair_bytes, kept.data());
    expand_block(kept.data(), index + first / 2, rest, zero, elements.data());
    std::copy_n(elements.data(), 4 * rest, words + 4 * first);
  }
}

/// Whether each group's second position lies after its first.
bool positions_ascend(const uint8_t* index, size_t groups) {
  // In each nibble, 3 + second - first reaches 4 exactly if they do.
  const auto ascent = [](uint8_t byte) -> uint8_t { return (~byte & 0x33) + (byte >> 2 & 0x33); };
  uint8_t all = groups % 2 == 0 ? 0x44 : ascent(index[groups / 2]) | 0x40;
  for (size_t byte = 0; byte < groups / 2; ++byte) all &= ascent(index[byte]);
  return (all & 0x44) == 0x44;
}

void pack_groups(const View& source, uint8_t* values, uint8_t* index) {
  with_word(width_of(source.type), [&]<typename Word>(Word) {
    pack_words(source, reinterpret_cast<Word*>(values), index);
  });
}

bool expand_groups(const uint8_t* values, const uint8_t* index, const View& destination) {
  if (!positions_ascend(index, destination.shape.elements() / 4)) return false;
  with_word(width_of(destination.type),
            [&]<typename Word>(Word) { expand_words<Word>(values, index, destination); });
  return true;
}

}  // namespace
}  // namespace lacuna::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lacuna {

HWY_EXPORT(rank_batch);
HWY_EXPORT(pack_groups);
HWY_EXPORT(expand_groups);

void keep_largest(GroupBatch& batch, const NmStage& stage, ElementType type, int32_t zero) {
  HWY_DYNAMIC_DISPATCH(rank_batch)(batch, stage, type, zero);
}

void pack_two_of_four(const View& source, uint8_t* values, uint8_t* index) {
  HWY_DYNAMIC_DISPATCH(pack_groups)(source, values, index);
}

bool expand_two_of_four(const uint8_t* values, const uint8_t* index, const View& destination) {
  return HWY_DYNAMIC_DISPATCH(expand_groups)(values, index, destination);
}

}  // namespace lacuna
#endif
