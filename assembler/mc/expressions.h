// LLVM's expression parser, with `sizeof`, `given`, real arithmetic and a bound on nesting added.
// The `parse_` functions read from the parser's next token; the `_of` ones read a part of the
// source.
#pragma once

#include <llvm/MC/MCExpr.h>
#include <llvm/MC/MCParser/MCAsmParser.h>

#include <set>
#include <string>
#include <string_view>

#include "assembler/mc/definitions.h"
#include "assembler/mc/source_map.h"

namespace lacuna::mc {

/// `sizeof(NAME)` is a symbol of this prefix and NAME, so that it can precede NAME's directive.
inline constexpr llvm::StringRef size_prefix = ".Lsizeof.";

/// The first symbol in an expression that has no value yet, if there is one.
const llvm::MCSymbolRefExpr* find_undefined(const llvm::MCExpr& expression);

/// Says that a symbol is not defined, in the user's terms, and names a similar one.
std::string undefined_message(llvm::MCContext& context, const llvm::MCSymbol& symbol);

class Expressions {
 public:
  Expressions(llvm::MCAsmParser& parser, Definitions& definitions, SourceMap& map)
      : parser_(parser), definitions_(definitions), map_(map) {}

  /// LLVM calls this for each term. It returns true on an error, and raises nothing.
  bool parse_primary(const llvm::MCExpr*& result, llvm::SMLoc& end);

  const llvm::MCExpr* parse_expression();
  int64_t parse_constant();
  /// Here 1/2 is 0.5.
  double parse_real();
  std::string parse_string();

  // These move the lexer, which the caller must put back with `resume_at`.
  const llvm::MCExpr* expression_of(std::string_view text);
  int64_t constant_of(std::string_view text);
  double real_of(std::string_view text);
  std::string string_of(std::string_view text);
  void resume_at(const char* position);

  /// Whether the source so far has `sizeof(tensor)`.
  bool has_measured(const std::string& tensor) const { return measured_.contains(tensor); }

 private:
  bool parse_term(const llvm::MCExpr*& result, llvm::SMLoc& end);
  bool parse_tensor_function(const llvm::MCExpr*& result, llvm::SMLoc& end);
  int64_t value_of(const llvm::MCExpr& expression, llvm::SMLoc location);
  double real_value_of(const llvm::MCExpr& expression, llvm::SMLoc location);
  template <typename Result>
  Result parse_part(std::string_view text, Result (Expressions::*parse)());

  llvm::MCAsmParser& parser_;
  Definitions& definitions_;
  SourceMap& map_;
  std::set<std::string> measured_;
  unsigned depth_ = 0;
  bool in_real_ = false;
};

}  // namespace lacuna::mc
