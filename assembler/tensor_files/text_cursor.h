// A place in a text file of numbers, which reads them and words its errors by line.
#pragma once

#include <algorithm>
#include <charconv>
#include <string_view>

#include "isa/error.h"

namespace lacuna {

class TextCursor {
 public:
  explicit TextCursor(std::string_view text)
      : start_(text.data()), next_(start_), end_(start_ + text.size()) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (text.starts_with(byte_order_mark)) next_ += byte_order_mark.size();
  }

  size_t bytes_left() const { return end_ - next_; }

  /// Skips spaces, empty lines and comments. Returns whether anything is left.
  bool find_content() {
    for (skip_empty_lines(); next_ != end_ && *next_ == '%'; skip_empty_lines()) take_line();
    return next_ != end_;
  }

  void skip_empty_lines() {
    while (next_ != end_ && (is_space(*next_) || is_line_end(*next_))) ++next_;
  }

  /// The rest of the line.
  std::string_view take_line() {
    const char* first = next_;
    next_ = std::find_if(next_, end_, is_line_end);
    return {first, next_};
  }

  /// Skips `character` if it is next.
  void allow(char character) {
    skip_spaces();
    if (next_ != end_ && *next_ == character) ++next_;
  }

  /// A whole number from `lowest` to `highest`. Errors call it `what`.
  uint32_t read_count(std::string_view what, uint32_t lowest = 0, uint32_t highest = UINT32_MAX) {
    skip_spaces();
    uint64_t value = 0;
    const auto [after, error] = std::from_chars(next_, end_, value);
    if (error != std::errc{} || !ends_number(after)) fail_expecting(what);
    if (value < lowest || value > highest) {
      fail_here("{} is {}, outside {} to {}", what, value, lowest, highest);
    }
    next_ = after;
    return value;
  }

  /// Rounds correctly, which Spirit's own parser of reals does not.
  double read_real() {
    allow('+');
    double value = 0;
    const auto [after, error] = std::from_chars(next_, end_, value);
    if (error == std::errc::invalid_argument || !ends_number(after)) fail_expecting("a number");
    if (error == std::errc::result_out_of_range) value = beyond_range({next_, after});
    next_ = after;
    return value;
  }

  void expect_line_end() {
    skip_spaces();
    if (next_ != end_ && !is_line_end(*next_) && *next_ != '%') {
      fail_expecting("the end of the line");
    }
  }

  template <typename... Arguments>
  [[noreturn]] void fail_here(fmt::format_string<Arguments...> message,
                              Arguments&&... arguments) const {
    fail("line {}: {}", line(), fmt::format(message, std::forward<Arguments>(arguments)...));
  }

  [[noreturn]] void fail_expecting(std::string_view what) const;

 private:
  static bool is_space(char character) { return character == ' ' || character == '\t'; }
  static bool is_line_end(char character) { return character == '\n' || character == '\r'; }

  void skip_spaces() {
    while (next_ != end_ && is_space(*next_)) ++next_;
  }

  bool ends_number(const char* after) const {
    return after == end_ || is_space(*after) || is_line_end(*after) || *after == ',';
  }

  /// The zero or infinity to which a number that is too small or too large rounds.
  double beyond_range(std::string_view number) const;
  size_t line() const;

  const char* start_;
  const char* next_;
  const char* end_;
};

}  // namespace lacuna
