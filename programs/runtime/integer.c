// 64-bit division and shifts, under the names that the compiler calls.

#include <stdint.h>

typedef struct {
  uint64_t quotient;
  uint64_t remainder;
} Division;

// Dividing by zero gives what `divu` and `remu` give.
static Division divide(uint64_t dividend, uint64_t divisor) {
  if (divisor == 0) return (Division){UINT64_MAX, dividend};
  if ((dividend | divisor) >> 32 == 0) {
    return (Division){(uint32_t)dividend / (uint32_t)divisor,
                      (uint32_t)dividend % (uint32_t)divisor};
  }
  Division result = {0, dividend};
  if (dividend < divisor) return result;
  int steps = __builtin_clzll(divisor) - __builtin_clzll(dividend);
  for (divisor <<= steps; steps-- >= 0; divisor >>= 1) {
    result.quotient <<= 1;
    if (result.remainder >= divisor) {
      result.remainder -= divisor;
      result.quotient |= 1;
    }
  }
  return result;
}

static uint64_t negated_if(int condition, uint64_t value) { return condition ? -value : value; }

static Division divide_magnitudes(int64_t dividend, int64_t divisor) {
  return divide(negated_if(dividend < 0, dividend), negated_if(divisor < 0, divisor));
}

uint64_t __udivdi3(uint64_t left, uint64_t right) { return divide(left, right).quotient; }
uint64_t __umoddi3(uint64_t left, uint64_t right) { return divide(left, right).remainder; }

int64_t __divdi3(int64_t left, int64_t right) {
  return negated_if((left < 0) != (right < 0), divide_magnitudes(left, right).quotient);
}

int64_t __moddi3(int64_t left, int64_t right) {
  return negated_if(left < 0, divide_magnitudes(left, right).remainder);
}

// Only code optimised for size calls these. This file is optimised for speed, so they do not
// recurse.
uint64_t __ashldi3(uint64_t value, int amount) { return value << amount; }
uint64_t __lshrdi3(uint64_t value, int amount) { return value >> amount; }
int64_t __ashrdi3(int64_t value, int amount) { return value >> amount; }
