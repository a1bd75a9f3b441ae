// The machine's scalar numeric rules: how values round, saturate and change type.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "isa/element_type.h"

namespace lacuna {

/// The only NaN that arithmetic produces: positive and quiet, with no payload.
inline constexpr uint32_t canonical_nan_bits = 0x7FC00000;
inline constexpr float canonical_nan = std::bit_cast<float>(canonical_nan_bits);

constexpr float canonical(float value) { return value != value ? canonical_nan : value; }

constexpr float bf16_to_f32(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

constexpr float f16_to_f32(uint16_t bits) {
  const uint32_t sign = (bits & 0x8000U) << 16;
  const uint32_t magnitude = (bits & 0x7FFFU) << 13;
  // The product moves the exponent to f32's bias, and normalises a subnormal on the way.
  const auto finite = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) * 0x1p112F);
  return std::bit_cast<float>(sign | ((bits & 0x7C00) == 0x7C00 ? magnitude | 0x7F800000 : finite));
}

/// Drops the low bits, rounding to nearest with ties to even.
constexpr uint32_t round_off_bits(uint32_t bits, unsigned dropped) {
  return (bits + ((1U << (dropped - 1)) - 1) + ((bits >> dropped) & 1)) >> dropped;
}

/// Narrowing rounds to nearest with ties to even, overflows to infinity, and makes NaN canonical.
constexpr uint16_t f32_to_bf16(float value) {
  return round_off_bits(std::bit_cast<uint32_t>(canonical(value)), 16);
}

constexpr uint16_t f32_to_f16(float value) {
  if (value != value) return 0x7E00;
  const auto bits = std::bit_cast<uint32_t>(value);
  const uint32_t sign = (bits >> 16) & 0x8000;
  const uint32_t magnitude = bits & 0x7FFFFFFF;
  const auto size = std::bit_cast<float>(magnitude);
  if (size >= 0x1p16F) return sign | 0x7C00;
  // Beside 0.5, an f32's last place is worth that of a subnormal f16, so the sum does the rounding.
  if (size < 0x1p-14F) return sign | (std::bit_cast<uint32_t>(size + 0.5F) & 0x7FF);
  return sign | round_off_bits(magnitude - (112U << 23), 13);
}

/// The neighbouring f32 with an odd last bit, unless `value` is exact. Narrowing that further gives
/// what one rounding of `value` would.
inline float round_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  if (nearest == value || value != value) return nearest;
  const uint32_t overshoot = std::abs(nearest) > std::abs(value) ? 1 : 0;
  return std::bit_cast<float>((std::bit_cast<uint32_t>(nearest) - overshoot) | 1);
}

inline uint16_t f64_to_f16(double value) { return f32_to_f16(round_to_odd(value)); }
inline uint16_t f64_to_bf16(double value) { return f32_to_bf16(round_to_odd(value)); }

/// The nearest value that an integer type has.
constexpr int32_t saturate(ElementType type, int64_t value) {
  return std::clamp<int64_t>(value, traits_of(type).lowest, traits_of(type).highest);
}

/// The nearest value that an integer type has, with ties to even. NaN gives 0.
inline int32_t round_and_saturate(ElementType type, double value) {
  if (value != value) return 0;
  return saturate(type, std::llrint(std::clamp(value, -0x1p31, 0x1p31)));
}

/// The bits of the element of any type that is nearest to `value`.
inline uint32_t element_bits(ElementType type, double value) {
  switch (type) {
    case ElementType::f16: return f64_to_f16(value);
    case ElementType::bf16: return f64_to_bf16(value);
    case ElementType::f32: return std::bit_cast<uint32_t>(canonical(static_cast<float>(value)));
    default: return round_and_saturate(type, value) & (UINT32_MAX >> (32 - bits_of(type)));
  }
}

/// The value that an element's bits stand for. Every one is exact as a double.
constexpr double element_value(ElementType type, uint32_t bits) {
  switch (type) {
    case ElementType::i8: return static_cast<int8_t>(bits);
    case ElementType::i16: return static_cast<int16_t>(bits);
    case ElementType::i32: return static_cast<int32_t>(bits);
    case ElementType::f16: return f16_to_f32(bits);
    case ElementType::bf16: return bf16_to_f32(bits);
    case ElementType::f32: return std::bit_cast<float>(bits);
    default: return bits;
  }
}

/// The bits of the element that lies `index` elements from `data`. For a `bit` view, add its
/// `first_bit` to the index.
inline uint32_t load_bits(ElementType type, const uint8_t* data, int64_t index) {
  switch (bits_of(type)) {
    case 1: return (data[index >> 3] >> (index & 7)) & 1;
    case 8: return data[index];
    case 16: return load_unaligned<uint16_t>(data + index * 2);
    default: return load_unaligned<uint32_t>(data + index * 4);
  }
}

inline void store_bits(ElementType type, uint8_t* data, int64_t index, uint32_t bits) {
  switch (bits_of(type)) {
    case 1:
      data[index >> 3] = (data[index >> 3] & ~(1U << (index & 7))) | ((bits & 1) << (index & 7));
      break;
    case 8: data[index] = bits; break;
    case 16: store_unaligned<uint16_t>(data + index * 2, bits); break;
    default: store_unaligned(data + index * 4, bits);
  }
}

inline double load_value(ElementType type, const uint8_t* data, int64_t index) {
  return element_value(type, load_bits(type, data, index));
}

inline float load_as_f32(ElementType type, const uint8_t* data, int64_t index) {
  return static_cast<float>(load_value(type, data, index));
}

inline int32_t load_as_i32(ElementType type, const uint8_t* data, int64_t index) {
  const double value = load_value(type, data, index);
  return is_float(type) ? round_and_saturate(ElementType::i32, value) : static_cast<int32_t>(value);
}

}  // namespace lacuna
