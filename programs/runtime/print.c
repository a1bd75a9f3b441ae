// Printing, through Linux's `write` call.

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { write_system_call = 64, standard_output = 1, max_decimals = 15 };

// What stands between % and the conversion's letter.
typedef struct {
  bool on_left;
  bool with_zeros;
  int width;
  // Negative if there is none.
  int precision;
  bool is_64_bit;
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

static int write_integer(Style style, const char* sign, uint64_t value, const char* digits) {
  char buffer[32];
  char* end = buffer + sizeof buffer;
  const int least = style.precision < 0 ? 1 : style.precision < 32 ? style.precision : 32;
  const char* first = put_digits(end, value, digits, least);
  return write_field(style, sign, first, end - first);
}

static int write_real(Style style, double value) {
  const char* sign = __builtin_signbit(value) ? "-" : "";
  value = __builtin_fabs(value);
  if (!__builtin_isfinite(value)) return write_field(style, sign, value > 0 ? "inf" : "nan", 3);

  char buffer[48];
  char* end = buffer + sizeof buffer;
  char* first = end;
  // The whole part must fit in 64 bits.
  if (value >= 1e19) {
    int exponent = 0;
    for (; value >= 10; value /= 10) ++exponent;
    first = put_digits(first, exponent, decimal, 2);
    *--first = '+';
    *--first = 'e';
  }
  const int decimals = style.precision < 0              ? 6
                       : style.precision < max_decimals ? style.precision
                                                        : max_decimals;
  uint64_t scale = 1;
  for (int place = 0; place < decimals; ++place) scale *= 10;
  const uint64_t whole = value;
  const double scaled = (value - whole) * scale;
  uint64_t fraction = scaled;
  const bool is_odd = (decimals > 0 ? fraction : whole) % 2 != 0;
  if (scaled - fraction > 0.5 || (scaled - fraction == 0.5 && is_odd)) ++fraction;
  first = put_digits(first, fraction % scale, decimal, decimals);
  if (decimals > 0) *--first = '.';
  first = put_digits(first, whole + fraction / scale, decimal, 1);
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

static Style read_style(const char** format, va_list* arguments) {
  Style style = {.precision = -1};
  for (; **format == '-' || **format == '0'; ++*format) {
    *(**format == '-' ? &style.on_left : &style.with_zeros) = true;
  }
  style.width = read_number(format, arguments);
  if (**format == '.') {
    ++*format;
    style.precision = read_number(format, arguments);
  }
  style.is_64_bit = (*format)[0] == 'l' && (*format)[1] == 'l';
  while (**format == 'l' || **format == 'h' || **format == 'z') ++*format;
  return style;
}

static int write_conversion(Style style, char letter, va_list* arguments) {
  switch (letter) {
    case 'd':
    case 'i': {
      const int64_t value = style.is_64_bit ? va_arg(*arguments, int64_t) : va_arg(*arguments, int);
      return write_integer(style, value < 0 ? "-" : "",
                           value < 0 ? -(uint64_t)value : (uint64_t)value, decimal);
    }
    case 'u':
    case 'x':
    case 'X':
    case 'p':
      return write_integer(
          style, letter == 'p' ? "0x" : "",
          style.is_64_bit ? va_arg(*arguments, uint64_t) : va_arg(*arguments, unsigned),
          letter == 'u'   ? decimal
          : letter == 'X' ? "0123456789ABCDEF"
                          : "0123456789abcdef");
    case 'f': return write_real(style, va_arg(*arguments, double));
    case 's': {
      const char* text = va_arg(*arguments, const char*);
      size_t length = 0;
      while (length != (size_t)style.precision && text[length] != '\0') ++length;
      return write_field(style, "", text, length);
    }
    case 'c': return write_field(style, "", &(char){(char)va_arg(*arguments, int)}, 1);
    case '%': return write_text("%", 1);
    // Going on would misread every later argument.
    default: __builtin_trap();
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
