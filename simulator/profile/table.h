// Aligned and coloured text for a terminal.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lacuna {

/// The numbers are ANSI's.
enum class Style : uint8_t {
  plain = 0,
  bold = 1,
  dim = 2,
  red = 31,
  green = 32,
  yellow = 33,
  cyan = 36
};

/// Makes the text printable, and styles it if there is to be colour.
std::string paint(std::string_view text, Style style, bool colour);

inline constexpr size_t screen_columns = 100;

/// Breaks the text between words into lines that fit the screen, and indents all but the first.
std::string wrap(std::string_view text, size_t indent = 0);

class Table {
 public:
  struct Cell {
    Cell(std::string text = "", Style style = Style::plain) : text(std::move(text)), style(style) {}
    Cell(const char* text) : text(text) {}

    std::string text;
    Style style = Style::plain;
  };

  /// `alignments` has a '<' or a '>' for each column.
  explicit Table(std::string_view alignments) : alignments_(alignments) {}

  void add_heading(std::initializer_list<std::string_view> titles);
  /// Long cells are shortened, except in the last column.
  void add(std::vector<Cell> row);
  size_t rows() const { return rows_.size(); }

  std::string render(bool colour) const;

 private:
  std::string alignments_;
  std::vector<std::vector<Cell>> rows_;
};

}  // namespace lacuna
