// The syntax of formats and element types, as `.tensor`, `--format` and `--dtype` take them.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "isa/error.h"
#include "isa/formats/format.h"

namespace lacuna {

/// An Error at a place in the text that was parsed, where the caller can put a caret.
class SyntaxError : public Error {
 public:
  SyntaxError(size_t offset, const std::string& message) : Error(message), offset_(offset) {}

  size_t offset() const { return offset_; }

 private:
  size_t offset_;
};

/// Gives the value of an expression, which is a trimmed part of the very text being parsed. A plain
/// Error that it raises becomes a SyntaxError at the expression; other exceptions pass through.
using Evaluator = std::function<int64_t(std::string_view expression)>;

/// Takes a signed decimal, 0x or 0b integer, and nothing else.
int64_t evaluate_literal(std::string_view expression);

/// Whether `word` starts a format: dense, rle, csc or nm, in either case.
bool is_format_name(std::string_view word);

/// `text` is one whole format, such as "nm(kernel=1:2, channel=2:4 rank)". Raises a SyntaxError.
/// Whether the format suits a type is left to `validate`.
Format parse_format(std::string_view text, const Evaluator& evaluate = evaluate_literal);

/// `name` is in either case. Raises a SyntaxError that lists the types.
ElementType parse_element_type(std::string_view name);

}  // namespace lacuna
