#include "simulator/profile/table.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Unicode.h>

#include "simulator/profile/wording.h"

namespace lacuna {
namespace {

/// One long name should not push every row off the screen.
constexpr size_t max_cell_bytes = 48;

/// Names that tools make up differ near either end, so it is the middle that goes.
std::string shortened(llvm::StringRef text) {
  if (text.size() <= max_cell_bytes) return text.str();
  const auto from_character_at = [text](size_t byte) {
    return text.substr(byte).drop_while([](uint8_t next) { return (next & 0xC0) == 0x80; });
  };
  const llvm::StringRef head = text.drop_back(from_character_at(max_cell_bytes * 3 / 4).size());
  return head.str() + "…" + from_character_at(text.size() + 1 - max_cell_bytes / 4).str();
}

size_t width_of(std::string_view text) {
  const std::string shown = wording::printable(text);
  const int columns = llvm::sys::unicode::columnWidthUTF8(shown);
  return columns < 0 ? shown.size() : columns;
}

}  // namespace

std::string paint(std::string_view text, Style style, bool colour) {
  if (!colour || style == Style::plain || text.empty()) return wording::printable(text);
  return fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(style), wording::printable(text));
}

std::string wrap(std::string_view text, size_t indent) {
  std::string result;
  size_t line_start = 0;
  llvm::ListSeparator space(" ");
  for (const llvm::StringRef word : llvm::split(text, ' ')) {
    const size_t used = result.size() - line_start;
    if (used > indent && used + 1 + word.size() > screen_columns) {
      line_start = result.size() + 1;
      result += '\n' + std::string(indent, ' ');
    } else {
      result += llvm::StringRef(space);
    }
    result += word;
  }
  return result + '\n';
}

void Table::add_heading(std::initializer_list<std::string_view> titles) {
  std::vector<Cell>& row = rows_.emplace_back();
  for (const std::string_view title : titles) row.emplace_back(std::string(title), Style::bold);
}

void Table::add(std::vector<Cell> row) {
  for (size_t column = 0; column < std::min(row.size(), alignments_.size() - 1); ++column) {
    row[column].text = shortened(row[column].text);
  }
  rows_.push_back(std::move(row));
}

std::string Table::render(bool colour) const {
  std::vector<size_t> widths(alignments_.size());
  for (const std::vector<Cell>& row : rows_) {
    for (size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::max(widths[column], width_of(row[column].text));
    }
  }
  std::string text;
  for (const std::vector<Cell>& row : rows_) {
    std::string line;
    for (size_t column = 0; column < row.size(); ++column) {
      const std::string cell = paint(row[column].text, row[column].style, colour);
      const std::string padding(widths[column] - width_of(row[column].text), ' ');
      line += alignments_[column] == '<' ? cell + padding : padding + cell;
      line += "  ";
    }
    text += llvm::StringRef(line).rtrim(' ');
    text += '\n';
  }
  return text;
}

}  // namespace lacuna
