#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "isa/bytes.h"

namespace lacuna {

/// The numbers are stored in descriptors and images.
enum class ElementType : uint8_t { bit, i8, u8, i16, i32, f16, bf16, f32 };

struct ElementTraits {
  std::string_view name;
  unsigned bits;
  /// The range of an integer type. For a float type it is that of its zero point: 0 alone.
  int32_t lowest;
  int32_t highest;
};

/// Indexed by ElementType.
inline constexpr std::array<ElementTraits, 8> element_traits = {{
    {"bit", 1, 0, 1},
    {"i8", 8, INT8_MIN, INT8_MAX},
    {"u8", 8, 0, UINT8_MAX},
    {"i16", 16, INT16_MIN, INT16_MAX},
    {"i32", 32, INT32_MIN, INT32_MAX},
    {"f16", 16, 0, 0},
    {"bf16", 16, 0, 0},
    {"f32", 32, 0, 0},
}};

constexpr const ElementTraits& traits_of(ElementType type) {
  return element_traits[static_cast<size_t>(type)];
}
constexpr std::string_view name_of(ElementType type) { return traits_of(type).name; }
constexpr unsigned bits_of(ElementType type) { return traits_of(type).bits; }
constexpr bool is_float(ElementType type) { return type >= ElementType::f16; }

/// Bits are packed eight to a byte, least significant first.
constexpr uint64_t bytes_of(ElementType type, uint64_t elements) {
  if (type == ElementType::bit) return divide_up(elements, 8);
  uint64_t bytes = 0;
  return __builtin_mul_overflow(elements, bits_of(type) / 8, &bytes) ? UINT64_MAX : bytes;
}

constexpr bool is_legal_zero(ElementType type, int64_t zero) {
  if (type == ElementType::bit) return zero == 0;
  return zero >= traits_of(type).lowest && zero <= traits_of(type).highest;
}

/// What counts as zero, as a test on an element's bits: `(bits & mask) == pattern`. The mask leaves
/// out a float's sign, so -0.0 is zero.
struct ZeroTest {
  uint32_t mask;
  uint32_t pattern;

  constexpr ZeroTest(ElementType type, int32_t zero)
      : mask(UINT32_MAX >> (32 - bits_of(type) + (is_float(type) ? 1 : 0))),
        pattern(static_cast<uint32_t>(zero) & mask) {}

  constexpr bool operator()(uint32_t bits) const { return (bits & mask) == pattern; }
};

}  // namespace lacuna
