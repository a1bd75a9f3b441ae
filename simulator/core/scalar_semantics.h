// What the scalar instructions compute. isa/description/Scalar.td pairs each with its function.
#pragma once

#include <cstdint>

namespace lacuna::scalar {

using Word = uint32_t;

constexpr int64_t as_signed(Word word) { return static_cast<int32_t>(word); }

constexpr Word add(Word a, Word b) { return a + b; }
constexpr Word subtract(Word a, Word b) { return a - b; }
constexpr Word bitwise_and(Word a, Word b) { return a & b; }
constexpr Word bitwise_or(Word a, Word b) { return a | b; }
constexpr Word bitwise_xor(Word a, Word b) { return a ^ b; }
constexpr Word shift_left(Word a, Word b) { return a << (b % 32); }
constexpr Word shift_right(Word a, Word b) { return a >> (b % 32); }
constexpr Word shift_right_signed(Word a, Word b) { return static_cast<int32_t>(a) >> (b % 32); }

constexpr Word equal(Word a, Word b) { return a == b; }
constexpr Word not_equal(Word a, Word b) { return a != b; }
constexpr Word less(Word a, Word b) { return as_signed(a) < as_signed(b); }
constexpr Word not_less(Word a, Word b) { return as_signed(a) >= as_signed(b); }
constexpr Word less_unsigned(Word a, Word b) { return a < b; }
constexpr Word not_less_unsigned(Word a, Word b) { return a >= b; }

constexpr Word multiply(Word a, Word b) { return a * b; }
constexpr Word multiply_high(Word a, Word b) { return (as_signed(a) * as_signed(b)) >> 32; }
constexpr Word multiply_high_mixed(Word a, Word b) { return (as_signed(a) * int64_t{b}) >> 32; }
constexpr Word multiply_high_unsigned(Word a, Word b) { return (uint64_t{a} * b) >> 32; }

// In 64 bits, the lowest integer over -1 wraps as RISC-V says, and does not fault.
constexpr Word divide(Word a, Word b) { return b == 0 ? ~0U : as_signed(a) / as_signed(b); }
constexpr Word divide_unsigned(Word a, Word b) { return b == 0 ? ~0U : a / b; }
constexpr Word remainder(Word a, Word b) { return b == 0 ? a : as_signed(a) % as_signed(b); }
constexpr Word remainder_unsigned(Word a, Word b) { return b == 0 ? a : a % b; }

// These depend on the instruction and its address alone, so they are computed when it is decoded.
constexpr Word upper(Word /*pc*/, Word immediate) { return immediate << 12; }
constexpr Word upper_plus_pc(Word pc, Word immediate) { return pc + (immediate << 12); }
constexpr Word link(Word pc, Word /*immediate*/) { return pc + 4; }

/// Whether swapping the operands leaves the result as it is.
template <typename Semantics>
constexpr bool commutes(Semantics semantics) {
  if constexpr (requires { semantics(0, 0); }) {
    return semantics == add || semantics == bitwise_and || semantics == bitwise_or ||
           semantics == bitwise_xor || semantics == multiply || semantics == equal ||
           semantics == not_equal;
  }
  return false;
}

}  // namespace lacuna::scalar
