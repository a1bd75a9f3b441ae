// The ways to add products to a vector of sums. Highway includes this file once for each target, so
// its guard toggles.
#if defined(LACUNA_MAC_ARITHMETIC_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LACUNA_MAC_ARITHMETIC_INL_H
#undef LACUNA_MAC_ARITHMETIC_INL_H
#else
#define LACUNA_MAC_ARITHMETIC_INL_H
#endif

#include "isa/lanes-inl.h"
#include "isa/numeric.h"

HWY_BEFORE_NAMESPACE();
namespace lacuna::mac::HWY_NAMESPACE {

using namespace lacuna::HWY_NAMESPACE;

using WordTag = hn::ScalableTag<uint32_t>;
using Words = hn::Vec<WordTag>;
inline constexpr size_t word_lanes = hn::MaxLanes(WordTag());
inline constexpr size_t vector_bytes = word_lanes * sizeof(uint32_t);

constexpr size_t lane_count(AllLanes /*lanes*/) { return word_lanes; }
constexpr size_t lane_count(size_t lanes) { return lanes; }

template <class D>
HWY_INLINE hn::Vec<D> broadcast_word(D d, const uint8_t* word) {
  return hn::Set(d, load_unaligned<hn::TFromD<D>>(word));
}

/// One integer of each operand in a lane.
struct WordMath {
  using Tag = WordTag;
  static constexpr bool is_float = false;

  static HWY_INLINE Words add_products(Words sum, Words x, Words w) {
    return hn::Add(sum, hn::Mul(x, w));
  }
  static HWY_INLINE uint32_t add_product(uint32_t sum, uint32_t x, uint32_t w) {
    return sum + x * w;
  }
  static HWY_INLINE Words finish(Words sum) { return sum; }
};

// VNNI is written as assembly, because Highway's target does not enable its intrinsics.

/// Two signed halves of each operand in a lane.
struct HalfMath : WordMath {
  static HWY_INLINE Words ones() { return hn::Set(Tag(), 0x00010001); }

  static HWY_INLINE Words add_products(Words sum, Words x, Words w) {
#if HWY_TARGET == HWY_AVX3_DL
    asm("vpdpwssd %2, %1, %0" : "+v"(sum.raw) : "v"(x.raw), "v"(w.raw));
    return sum;
#elif HWY_TARGET == HWY_AVX2
    return hn::Add(sum, Words{_mm256_madd_epi16(x.raw, w.raw)});
#else
    const auto high = [](Words pair) HWY_ATTR {
      return hn::BitCast(Tag(), hn::ShiftRight<16>(hn::BitCast(hn::RebindToSigned<Tag>(), pair)));
    };
    sum = WordMath::add_products(sum, high(hn::ShiftLeft<16>(x)), high(hn::ShiftLeft<16>(w)));
    return WordMath::add_products(sum, high(x), high(w));
#endif
  }
};

#if HWY_TARGET == HWY_AVX3_DL
/// Four unsigned bytes of `x` and four signed ones of `w` in a lane.
struct ByteMath : WordMath {
  static HWY_INLINE Words ones() { return hn::Set(Tag(), 0x01010101); }

  static HWY_INLINE Words add_products(Words sum, Words x, Words w) {
    asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(x.raw), "v"(w.raw));
    return sum;
  }
};
#endif

/// Skips no product. That matters only where zero meets infinity or NaN, and then the sum is NaN:
/// so any other sum is right, and one that is NaN has to be redone with SkippingFloatMath.
struct FloatMath {
  using Tag = hn::ScalableTag<float>;
  using Floats = hn::Vec<Tag>;
  static constexpr bool is_float = true;

  static HWY_INLINE Floats add_products(Floats sum, Floats x, Floats w) {
    return fused_multiply_add(x, w, sum);
  }
  static HWY_INLINE float add_product(float sum, float x, float w) {
    return __builtin_fmaf(x, w, sum);
  }
  /// Turns -0.0 into +0.0.
  static HWY_INLINE Floats finish(Floats sum) { return hn::Add(sum, hn::Zero(Tag())); }
};

/// NaN survives addition, so one test serves many sums. Opposite infinities raise a false alarm.
template <size_t count>
HWY_INLINE bool may_hold_nan(const FloatMath::Floats (&sums)[count]) {
  FloatMath::Floats totals[] = {sums[0], sums[count - 1]};
#pragma unroll
  for (size_t i = 1; i + 1 < count; ++i) totals[i % 2] = hn::Add(totals[i % 2], sums[i]);
  return !hn::AllFalse(FloatMath::Tag(), hn::IsNaN(hn::Add(totals[0], totals[1])));
}

struct SkippingFloatMath : FloatMath {
  static HWY_INLINE Floats add_products(Floats sum, Floats x, Floats w) {
    const auto skips = hn::Or(hn::Eq(x, hn::Zero(Tag())), hn::Eq(w, hn::Zero(Tag())));
    return hn::IfThenElse(skips, sum, FloatMath::add_products(sum, x, w));
  }
  static HWY_INLINE Floats finish(Floats sum) {
    return hn::IfThenElse(hn::IsNaN(sum), hn::Set(Tag(), canonical_nan), FloatMath::finish(sum));
  }
};

}  // namespace lacuna::mac::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
