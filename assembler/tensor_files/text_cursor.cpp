#include "assembler/tensor_files/text_cursor.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/raw_ostream.h>

namespace lacuna {

void TextCursor::fail_expecting(std::string_view what) const {
  if (next_ == end_) fail_here("the file is truncated: it ends where {} should be", what);
  if (is_line_end(*next_)) fail_here("the line ends where {} should be", what);
  constexpr size_t shown_characters = 24;
  const llvm::StringRef found =
      llvm::StringRef(next_, bytes_left()).take_front(shown_characters).take_until(llvm::isSpace);
  std::string printable;
  llvm::raw_string_ostream stream(printable);
  llvm::printEscapedString(found, stream);
  fail_here("expected {}, but found '{}'", what, printable);
}

double TextCursor::beyond_range(std::string_view number) const {
  constexpr size_t max_characters = 1000;
  double value = 0;
  if (number.size() > max_characters || llvm::StringRef(number).getAsDouble(value)) {
    fail_expecting("a number within the range of float64");
  }
  return value;
}

size_t TextCursor::line() const {
  // A file's lines end in LF, in CR LF, or all in CR.
  return 1 + std::max(std::count(start_, next_, '\n'), std::count(start_, next_, '\r'));
}

}  // namespace lacuna
