// Printing, through Linux's `write` call.

#include <float.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "decimal.h"

enum { write_system_call = 64, standard_output = 1, max_precision = 100 };

// What stands between % and the conversion's letter.
typedef struct {
  bool on_left;
  bool with_zeros;
  bool is_alternate;
  // The sign of a number that is not negative.
  const char* plus;
  int width;
  // Negative if there is none.
  int precision;
  int bits;
} Style;

static int write_text(const char* text, size_t length) {
  register int result __asm__("a0") = standard_output;
  register const char* start __asm__("a1") = text;
  register size_t bytes __asm__("a2") = length;
  register int number __asm__("a7") = write_system_call;
  __asm__ volatile("ecall" : "+r"(result) : "r"(start), "r"(bytes), "r"(number) : "memory");
  return result;
}

static int write_repeated(char character, int count) {
  int written = 0;
  while (written < count) written += write_text(&character, 1);
  return written;
}

static int write_field(Style style, const char* sign, const char* text, size_t length) {
  const int padding = style.width - (int)(strlen(sign) + length);
  int written = style.on_left || style.with_zeros ? 0 : write_repeated(' ', padding);
  if (*sign != '\0') written += write_text(sign, strlen(sign));
  if (!style.on_left && style.with_zeros) written += write_repeated('0', padding);
  written += write_text(text, length);
  return written + (style.on_left ? write_repeated(' ', padding) : 0);
}

// Writes backward from `end`, and returns the first digit.
static char* put_digits(char* end, uint64_t value, const char* digits, int least) {
  const unsigned base = strlen(digits);
  for (; value != 0 || least > 0; value /= base, --least) *--end = digits[value % base];
  return end;
}

static const char decimal[] = "0123456789";

static int precision_of(Style style, int by_default) {
  if (style.precision < 0) return by_default;
  return style.precision < max_precision ? style.precision : max_precision;
}

static int write_integer(Style style, const char* sign, uint64_t value, const char* digits) {
  char buffer[max_precision];
  char* end = buffer + sizeof buffer;
  const char* first = put_digits(end, value, digits, precision_of(style, 1));
  style.with_zeros &= style.precision < 0;
  return write_field(style, sign, first, end - first);
}

// Rounds as %g does. Returns its decimals, and whether it takes an exponent.
static int choose_form(Style style, Decimal* number, bool* has_exponent) {
  const int significant = style.precision == 0 ? 1 : precision_of(style, 6);
  round_decimal(number, highest_power(number) - significant + 1);
  const int highest = highest_power(number);
  *has_exponent = highest < -4 || highest >= significant;
  const int unit = *has_exponent ? highest : 0;
  int decimals = significant - 1 - (highest - unit);
  while (!style.is_alternate && decimals > 0 && digit_at(number, unit - decimals) == 0) --decimals;
  return decimals;
}

static int write_real(Style style, char letter, double value) {
  const char* sign = __builtin_signbit(value) ? "-" : style.plus;
  if (!__builtin_isfinite(value)) {
    style.with_zeros = false;
    return write_field(style, sign, __builtin_isnan(value) ? "nan" : "inf", 3);
  }
  Decimal number;
  set_decimal(&number, value);
  bool has_exponent = letter == 'e';
  const int decimals =
      letter == 'g' ? choose_form(style, &number, &has_exponent) : precision_of(style, 6);
  round_decimal(&number, (has_exponent ? highest_power(&number) : 0) - decimals);
  const int highest = highest_power(&number);
  const int unit = has_exponent ? highest : 0;

  char buffer[DBL_MAX_10_EXP + 2 + max_precision];
  char* end = buffer + sizeof buffer;
  char* first = end;
  if (has_exponent) {
    first = put_digits(first, highest < 0 ? -highest : highest, decimal, 2);
    *--first = highest < 0 ? '-' : '+';
    *--first = 'e';
  }
  for (int power = unit - decimals; power <= unit || power <= highest; ++power) {
    if (power == unit && (decimals > 0 || style.is_alternate)) *--first = '.';
    *--first = decimal[digit_at(&number, power)];
  }
  return write_field(style, sign, first, end - first);
}

static int read_number(const char** format, va_list* arguments) {
  if (**format == '*') {
    ++*format;
    return va_arg(*arguments, int);
  }
  int number = 0;
  for (; **format >= '0' && **format <= '9'; ++*format) number = 10 * number + (**format - '0');
  return number;
}

static bool skip(const char** format, char letter) {
  const bool is_there = **format == letter;
  *format += is_there;
  return is_there;
}

static Style read_style(const char** format, va_list* arguments) {
  Style style = {.plus = "", .precision = -1, .bits = 32};
  for (;;) {
    if (skip(format, '-')) {
      style.on_left = true;
    } else if (skip(format, '0')) {
      style.with_zeros = true;
    } else if (skip(format, '#')) {
      style.is_alternate = true;
    } else if (skip(format, '+')) {
      style.plus = "+";
    } else if (skip(format, ' ')) {
      if (*style.plus == '\0') style.plus = " ";
    } else {
      break;
    }
  }
  style.width = read_number(format, arguments);
  if (style.width < 0) {
    style.on_left = true;
    style.width = -style.width;
  }
  if (skip(format, '.')) style.precision = read_number(format, arguments);
  if (skip(format, 'h')) style.bits = skip(format, 'h') ? 8 : 16;
  if (skip(format, 'j') || (skip(format, 'l') && skip(format, 'l'))) style.bits = 64;
  if (!skip(format, 'z')) skip(format, 't');
  return style;
}

// With its highest bit at the top, so that a shift back extends it either way.
static uint64_t read_integer(Style style, va_list* arguments) {
  if (style.bits == 64) return va_arg(*arguments, uint64_t);
  return (uint64_t)va_arg(*arguments, unsigned) << (64 - style.bits);
}

static int write_conversion(Style style, char letter, va_list* arguments) {
  switch (letter) {
    case 'd':
    case 'i': {
      const int64_t value = (int64_t)read_integer(style, arguments) >> (64 - style.bits);
      return write_integer(style, value < 0 ? "-" : style.plus,
                           value < 0 ? -(uint64_t)value : (uint64_t)value, decimal);
    }
    case 'u':
    case 'x':
    case 'X':
    case 'p': {
      const uint64_t value = read_integer(style, arguments) >> (64 - style.bits);
      if (letter == 'u') return write_integer(style, "", value, decimal);
      const bool has_prefix = letter == 'p' || (style.is_alternate && value != 0);
      return letter == 'X'
                 ? write_integer(style, has_prefix ? "0X" : "", value, "0123456789ABCDEF")
                 : write_integer(style, has_prefix ? "0x" : "", value, "0123456789abcdef");
    }
    case 'e':
    case 'f':
    case 'g': return write_real(style, letter, va_arg(*arguments, double));
    case 's': {
      const char* text = va_arg(*arguments, const char*);
      size_t length = 0;
      while (length != (size_t)style.precision && text[length] != '\0') ++length;
      return write_field(style, "", text, length);
    }
    case 'c': return write_field(style, "", &(char){(char)va_arg(*arguments, int)}, 1);
    case '%': return write_text("%", 1);
    // Going on would misread every later argument.
    default: __builtin_trap();  // printf has no such conversion: see <stdio.h>
  }
}

__attribute__((weak)) int printf(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int written = 0;
  while (*format != '\0') {
    const char* plain = format;
    while (*format != '\0' && *format != '%') ++format;
    if (format != plain) written += write_text(plain, format - plain);
    if (*format == '\0') break;
    ++format;
    const Style style = read_style(&format, &arguments);
    written += write_conversion(style, *format++, &arguments);
  }
  va_end(arguments);
  return written;
}

__attribute__((weak)) int puts(const char* text) {
  const int written = write_text(text, strlen(text));
  return written + write_text("\n", 1);
}

__attribute__((weak)) int putchar(int character) {
  write_text(&(char){(char)character}, 1);
  return character;
}
