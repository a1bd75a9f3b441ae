// `float` and `double` in software, since the control core has no floating-point unit. Results
// are IEEE 754's, rounded to nearest with ties to even. In this ABI a float travels as an integer
// of its width, so that is how the functions take it.

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  int fraction_bits;
  int exponent_bits;
} Layout;

static const Layout single = {23, 8};
static const Layout twice = {52, 11};

// In the order of their magnitudes.
typedef enum { zero, finite, infinite, not_a_number } Class;

// A finite number is significand * 2^(exponent - top_bit). Its lowest bit is set if any below is.
enum { top_bit = 62 };
typedef struct {
  Class class;
  bool negative;
  int exponent;
  uint64_t significand;
} Number;

static const Number invalid = {not_a_number, false, 0, 0};

static uint64_t shifted_right(uint64_t value, int amount) {
  if (amount >= 64) return value != 0;
  return value >> amount | ((value & ((1ULL << amount) - 1)) != 0);
}

static Number normalised(bool negative, int exponent, uint64_t significand) {
  if (significand == 0) return (Number){zero, negative, 0, 0};
  const int shift = __builtin_clzll(significand) - (63 - top_bit);
  return (Number){finite, negative, exponent - shift,
                  shift < 0 ? shifted_right(significand, 1) : significand << shift};
}

static inline Number unpack(Layout layout, uint64_t bits) {
  const int all_ones = (1 << layout.exponent_bits) - 1;
  const int field = bits >> layout.fraction_bits & all_ones;
  const uint64_t fraction = bits & ((1ULL << layout.fraction_bits) - 1);
  const bool negative = bits >> (layout.fraction_bits + layout.exponent_bits);
  if (field == all_ones) return (Number){fraction != 0 ? not_a_number : infinite, negative, 0, 0};
  const uint64_t significand = fraction << (top_bit - layout.fraction_bits);
  if (field == 0) return normalised(negative, 1 - all_ones / 2, significand);
  return (Number){finite, negative, field - all_ones / 2, significand | 1ULL << top_bit};
}

static inline uint64_t pack(Layout layout, Number number) {
  const int all_ones = (1 << layout.exponent_bits) - 1;
  const uint64_t infinity = (uint64_t)all_ones << layout.fraction_bits;
  const uint64_t sign = (uint64_t)number.negative << (layout.fraction_bits + layout.exponent_bits);
  int field = number.exponent + all_ones / 2;
  if (number.class == not_a_number) return infinity | 1ULL << (layout.fraction_bits - 1);
  if (number.class == zero) return sign;
  if (number.class == infinite || field >= all_ones) return sign | infinity;
  if (field < 1) {
    number.significand = shifted_right(number.significand, 1 - field);
    field = 1;
  }
  const int dropped = top_bit - layout.fraction_bits;
  const uint64_t below_half = (1ULL << (dropped - 1)) - 1;
  const uint64_t rounded = number.significand + below_half + (number.significand >> dropped & 1);
  // The leading bit adds one to the exponent's field, and a carry out of it adds another.
  return sign | (((uint64_t)(field - 1) << layout.fraction_bits) + (rounded >> dropped));
}

static bool is_smaller(Number left, Number right) {
  if (left.class != right.class) return left.class < right.class;
  if (left.exponent != right.exponent) return left.exponent < right.exponent;
  return left.significand < right.significand;
}

static Number add(Number left, Number right) {
  if (is_smaller(left, right)) return add(right, left);
  const bool subtracts = left.negative != right.negative;
  if (right.class == infinite && subtracts) return invalid;
  if (left.class == zero) left.negative &= right.negative;
  if (left.class != finite || right.class == zero) return left;
  const uint64_t aligned = shifted_right(right.significand, left.exponent - right.exponent);
  const uint64_t sum = subtracts ? left.significand - aligned : left.significand + aligned;
  return normalised(left.negative && sum != 0, left.exponent, sum);
}

static Number subtract(Number left, Number right) {
  right.negative = !right.negative;
  return add(left, right);
}

static Number multiply(Number left, Number right) {
  if (left.class < right.class) return multiply(right, left);
  const bool negative = left.negative != right.negative;
  if (left.class == infinite && right.class == zero) return invalid;
  if (left.class != finite) return (Number){left.class, negative, 0, 0};
  const uint64_t left_high = left.significand >> 32, left_low = (uint32_t)left.significand;
  const uint64_t right_high = right.significand >> 32, right_low = (uint32_t)right.significand;
  const uint64_t low = left_low * right_low;
  const uint64_t middle = left_high * right_low + left_low * right_high + (low >> 32);
  const uint64_t high = left_high * right_high + (middle >> 32);
  return normalised(negative, left.exponent + right.exponent + 64 - top_bit,
                    high | ((uint32_t)(middle | low) != 0));
}

static Number divide(Layout layout, Number left, Number right) {
  const bool negative = left.negative != right.negative;
  if (left.class == not_a_number || right.class == not_a_number) return invalid;
  if (left.class != right.class) {
    return (Number){left.class > right.class ? infinite : zero, negative, 0, 0};
  }
  if (left.class != finite) return invalid;
  const int steps = layout.fraction_bits + 3;
  uint64_t quotient = 0;
  uint64_t remainder = left.significand;
  for (int step = 0; step < steps; ++step, remainder <<= 1) {
    const bool fits = remainder >= right.significand;
    quotient = quotient << 1 | fits;
    if (fits) remainder -= right.significand;
  }
  return normalised(negative, left.exponent - right.exponent + top_bit - steps,
                    quotient << 1 | (remainder != 0));
}

// The sign of left - right.
static int compare(Number left, Number right, int if_unordered) {
  if (left.class == not_a_number || right.class == not_a_number) return if_unordered;
  if (left.class == zero && right.class == zero) return 0;
  const int sign = left.negative ? -1 : 1;
  if (left.negative != right.negative) return sign;
  return sign * (is_smaller(right, left) - is_smaller(left, right));
}

// Toward zero. C leaves the result undefined if it does not fit.
static uint64_t to_integer(Number number) {
  if (number.class != finite || number.exponent < 0) return 0;
  const uint64_t magnitude = number.exponent > top_bit
                                 ? number.significand << 1
                                 : number.significand >> (top_bit - number.exponent);
  return number.negative ? -magnitude : magnitude;
}

static Number from_unsigned(uint64_t value) { return normalised(false, top_bit, value); }

static Number from_signed(int64_t value) {
  return normalised(value < 0, top_bit, value < 0 ? -(uint64_t)value : (uint64_t)value);
}

// The compiler's names: sf is float, df double, si a 32-bit integer and di a 64-bit one.
// clang-format off
#define OPERANDS(layout) unpack(layout, a), unpack(layout, b)
#define FUNCTIONS(f, Bits, layout)                                                          \
  Bits __add##f##3(Bits a, Bits b) { return pack(layout, add(OPERANDS(layout))); }          \
  Bits __sub##f##3(Bits a, Bits b) { return pack(layout, subtract(OPERANDS(layout))); }     \
  Bits __mul##f##3(Bits a, Bits b) { return pack(layout, multiply(OPERANDS(layout))); }     \
  Bits __div##f##3(Bits a, Bits b) { return pack(layout, divide(layout, OPERANDS(layout))); } \
  int __le##f##2(Bits a, Bits b) { return compare(OPERANDS(layout), 1); }                   \
  int __ge##f##2(Bits a, Bits b) { return compare(OPERANDS(layout), -1); }                  \
  int __unord##f##2(Bits a, Bits b) { return compare(OPERANDS(layout), 2) == 2; }           \
  int __eq##f##2(Bits a, Bits b) __attribute__((alias("__le" #f "2")));                     \
  int __ne##f##2(Bits a, Bits b) __attribute__((alias("__le" #f "2")));                     \
  int __lt##f##2(Bits a, Bits b) __attribute__((alias("__le" #f "2")));                     \
  int __gt##f##2(Bits a, Bits b) __attribute__((alias("__ge" #f "2")));                     \
  int32_t __fix##f##si(Bits a) { return to_integer(unpack(layout, a)); }                    \
  int64_t __fix##f##di(Bits a) { return to_integer(unpack(layout, a)); }                    \
  uint32_t __fixuns##f##si(Bits a) { return to_integer(unpack(layout, a)); }                \
  uint64_t __fixuns##f##di(Bits a) { return to_integer(unpack(layout, a)); }                \
  Bits __floatsi##f(int32_t a) { return pack(layout, from_signed(a)); }                     \
  Bits __floatdi##f(int64_t a) { return pack(layout, from_signed(a)); }                     \
  Bits __floatunsi##f(uint32_t a) { return pack(layout, from_unsigned(a)); }                \
  Bits __floatundi##f(uint64_t a) { return pack(layout, from_unsigned(a)); }
// clang-format on

FUNCTIONS(sf, uint32_t, single)
FUNCTIONS(df, uint64_t, twice)

uint64_t __extendsfdf2(uint32_t a) { return pack(twice, unpack(single, a)); }
uint32_t __truncdfsf2(uint64_t a) { return pack(single, unpack(twice, a)); }
