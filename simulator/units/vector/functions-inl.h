// The transcendental functions. They use only operations that IEEE 754 rounds exactly, so every
// host gives the same bits. The polynomials are minimax fits, lowest power first.
#if defined(LACUNA_VECTOR_FUNCTIONS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LACUNA_VECTOR_FUNCTIONS_INL_H
#undef LACUNA_VECTOR_FUNCTIONS_INL_H
#else
#define LACUNA_VECTOR_FUNCTIONS_INL_H
#endif

#include <limits>
#include <numbers>

#include "simulator/units/vector/lane_rules-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lacuna::HWY_NAMESPACE {

/// log(2) as the nearest f32, and what that leaves out.
inline constexpr float log2_head = std::numbers::ln2_v<float>;
inline constexpr auto log2_tail = static_cast<float>(std::numbers::ln2 - log2_head);

HWY_INLINE Floats all(float value) { return hn::Set(FloatTag(), value); }

template <typename... Higher>
HWY_INLINE Floats polynomial(Floats x, float constant, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return all(constant);
  } else {
    return fused_multiply_add(polynomial(x, higher...), x, all(constant));
  }
}

/// Unlike Highway's Min and Max, these keep a NaN in `x` on every target.
HWY_INLINE Floats at_most(Floats x, float limit) {
  return hn::IfThenElse(all(limit) < x, all(limit), x);
}
HWY_INLINE Floats at_least(Floats x, float limit) {
  return hn::IfThenElse(x < all(limit), all(limit), x);
}

/// exp(x) is (1 + fraction) * 2^exponent.
struct Exponential {
  Floats fraction;
  Integers exponent;
};

/// Only where a large exponent matters to the result does log(2) need more than an f32's precision.
template <bool is_far_reaching>
HWY_INLINE Exponential split_exponential(Floats x) {
  // Adding this rounds to a whole number, and leaves that number in the low bits.
  const Floats rounder = all(0x1.8p23F);
  const Floats shifted = fused_multiply_add(x, all(std::numbers::log2e_v<float>), rounder);
  const Floats exponent = shifted - rounder;
  Floats rest = fused_multiply_add(exponent, all(-log2_head), x);
  if (is_far_reaching) rest = fused_multiply_add(exponent, all(-log2_tail), rest);
  const Floats curve =
      polynomial(rest, 0.49999997F, 0.166665465F, 0.0416674353F, 0.00836625881F, 0.00138706458F);
  return {fused_multiply_add(rest * rest, curve, rest),
          hn::BitCast(IntegerTag(), shifted) - hn::BitCast(IntegerTag(), rounder)};
}

HWY_INLINE Floats power_of_two(Integers exponent) {
  return hn::BitCast(FloatTag(), hn::ShiftLeft<23>(exponent + hn::Set(IntegerTag(), 127)));
}

HWY_INLINE Floats exp_lanes(Floats x) {
  const Exponential parts = split_exponential<true>(at_least(at_most(x, 89), -104));
  // Two factors reach the subnormals and infinity, which one power of two cannot.
  const Integers half = hn::ShiftRight<1>(parts.exponent);
  return (parts.fraction + all(1)) * power_of_two(half) * power_of_two(parts.exponent - half);
}

HWY_INLINE Floats log_lanes(Floats x) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  const auto subnormal = x < all(0x1p-126F);
  const Integers bits = hn::BitCast(IntegerTag(), hn::IfThenElse(subnormal, x * all(0x1p23F), x));
  // x is (1 + f) * 2^power, with 1 + f between the square roots of 1/2 and 2.
  const Integers root_half = hn::BitCast(IntegerTag(), all(std::numbers::sqrt2_v<float> / 2));
  const Integers exponent = hn::ShiftRight<23>(bits - root_half);
  const Floats f = hn::BitCast(FloatTag(), bits - hn::ShiftLeft<23>(exponent)) - all(1);
  const Floats power = hn::ConvertTo(FloatTag(), exponent) - hn::IfThenElseZero(subnormal, all(23));
  // log(1 + f) is 2 atanh(s), and 2s is f - sf.
  const Floats s = f / (f + all(2));
  const Floats square = s * s;
  const Floats series = polynomial(square, 0.666667759F, 0.399775833F, 0.298708081F);
  const Floats near_one = fused_multiply_add(s, fused_multiply_add(square, series, hn::Neg(f)), f);
  const Floats result = fused_multiply_add(power, all(log2_head), near_one);
  const Floats outside = hn::IfThenElse(x == all(0), all(-infinity), all(canonical_nan));
  return hn::IfThenElse(x > all(0), hn::IfThenElse(x == all(infinity), x, result), outside);
}

HWY_INLINE Floats tanh_lanes(Floats x) {
  const Floats size = at_most(hn::Abs(x), 10);
  const Exponential parts = split_exponential<false>(size + size);
  const Floats scale = power_of_two(parts.exponent);
  // exp(2x) - 1, without cancellation near 0.
  const Floats growth = fused_multiply_add(parts.fraction, scale, scale - all(1));
  return hn::CopySignToAbs(growth / (growth + all(2)), x);
}

HWY_INLINE Floats sigmoid_lanes(Floats x) {
  const Floats decay = exp_lanes(hn::Neg(hn::Abs(x)));
  return hn::IfThenElse(x < all(0), decay, all(1)) / (all(1) + decay);
}

HWY_INLINE Floats erf_lanes(Floats x) {
  const Floats size = at_most(hn::Abs(x), 4);
  const Floats near =
      size + size * polynomial(size * size, 0.128379166F, -0.376126289F, 0.112836182F,
                               -0.026855126F, 0.00519073382F, -0.000803076138F, 7.92036808e-05F);
  // From 1 on, the logarithm of 1 - erf(x) is the smooth function.
  const Exponential rest = split_exponential<false>(
      polynomial(size - all(1), -1.84960556F, -2.63896298F, -0.843168318F, -0.0412829593F,
                 0.00949594378F, -0.00151954743F, 0.000102155238F));
  const Floats far = all(1) - (rest.fraction + all(1)) * power_of_two(rest.exponent);
  return hn::CopySignToAbs(hn::IfThenElse(size < all(1), near, far), x);
}

}  // namespace lacuna::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
