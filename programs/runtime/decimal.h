// The exact decimal digits of a double, for printing it rounded as the C library would.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef struct {
  // The least significant first. The longest double has 767.
  uint8_t digits[768];
  int count;
  // The power of ten that the first one stands for.
  int lowest;
} Decimal;

static int digit_at(const Decimal* number, int power) {
  const int index = power - number->lowest;
  return index >= 0 && index < number->count ? number->digits[index] : 0;
}

static int highest_power(const Decimal* number) {
  return number->count == 0 ? 0 : number->lowest + number->count - 1;
}

// Neither operand may exceed 2^28.
static void multiply_add(Decimal* number, uint32_t factor, uint32_t carry) {
  for (int index = 0; index < number->count; ++index) {
    carry += number->digits[index] * factor;
    number->digits[index] = carry % 10;
    carry /= 10;
  }
  for (; carry != 0; carry /= 10) number->digits[number->count++] = carry % 10;
}

// Of a finite value, without its sign.
static void set_decimal(Decimal* number, double value) {
  const uint64_t bits = __builtin_bit_cast(uint64_t, value);
  const int biased = (bits >> 52) & 0x7FF;
  const uint64_t mantissa = (bits & ((1ULL << 52) - 1)) | (uint64_t)(biased != 0) << 52;
  const int exponent = mantissa == 0 ? 0 : (biased != 0 ? biased : 1) - 1075;
  number->count = 0;
  multiply_add(number, 1, mantissa >> 26);
  multiply_add(number, 1 << 26, mantissa & ((1 << 26) - 1));

  // Halving is multiplying by five and moving the point.
  number->lowest = exponent < 0 ? exponent : 0;
  for (int steps = exponent < 0 ? -exponent : exponent; steps > 0;) {
    uint32_t factor = 1;
    for (; steps > 0 && factor < 1 << 25; --steps) factor *= exponent < 0 ? 5 : 2;
    multiply_add(number, factor, 0);
  }
}

// To the nearest multiple of a power of ten; ties go to even.
static void round_decimal(Decimal* number, int power) {
  const int dropped = power - number->lowest;
  if (dropped <= 0) return;
  bool passes_tie = digit_at(number, power) % 2 != 0;
  for (int lower = number->lowest; lower < power - 1; ++lower) {
    passes_tie |= digit_at(number, lower) != 0;
  }
  const bool goes_up = digit_at(number, power - 1) + passes_tie > 5;
  number->count = number->count > dropped ? number->count - dropped : 0;
  if (number->count > 0) memmove(number->digits, number->digits + dropped, number->count);
  number->lowest = power;
  multiply_add(number, 1, goes_up);
}
