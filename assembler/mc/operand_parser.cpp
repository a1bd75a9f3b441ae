#include "assembler/mc/operand_parser.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/MC/MCParser/MCAsmLexer.h>

#include <bit>
#include <cmath>

#include "assembler/mc/source_error.h"

namespace lacuna::mc {
namespace {

using llvm::AsmToken;
using llvm::SMLoc;
using llvm::StringRef;

/// C may call a function or a variable `m1` or `s0`, and these always end in a symbol.
bool ends_in_symbol(StringRef mnemonic) {
  return mnemonic == "call" || mnemonic == "tail" || mnemonic == "la" || mnemonic == "lla";
}

}  // namespace

llvm::MCRegister OperandParser::parse_register() {
  const AsmToken& token = parser_.getTok();
  if (!token.is(AsmToken::Identifier)) return {};
  const llvm::MCRegister number = find_register(token.getString());
  if (number.isValid()) parser_.Lex();
  return number;
}

bool OperandParser::at_base_register() {
  if (!parser_.getTok().is(AsmToken::LParen)) return false;
  const AsmToken next = parser_.getLexer().peekTok();
  return next.is(AsmToken::Identifier) && find_register(next.getString()).isValid();
}

Part OperandParser::parse_part() {
  const SMLoc location = parser_.getTok().getLoc();
  if (!parser_.parseOptionalToken(AsmToken::Percent)) return Part::whole;
  const Part part = llvm::StringSwitch<Part>(parser_.getTok().getString())
                        .CaseLower("hi", Part::hi)
                        .CaseLower("lo", Part::lo)
                        .CaseLower("pcrel_hi", Part::pcrel_hi)
                        .CaseLower("pcrel_lo", Part::pcrel_lo)
                        .Default(Part::whole);
  if (part == Part::whole) fail_at(location, "expected %hi, %lo, %pcrel_hi or %pcrel_lo");
  parser_.Lex();
  check(parser_.parseToken(AsmToken::LParen, "expected '('"));
  return part;
}

const llvm::MCExpr* OperandParser::parse_float_bits() {
  const SMLoc location = parser_.getTok().getLoc();
  const double value = expressions_.parse_real();
  const float narrow = std::isnan(value) ? NAN : static_cast<float>(value);
  if (std::isinf(narrow) && !std::isinf(value)) {
    fail_at(location, "{} is too large for an f32, which reaches {}", value,
            std::numeric_limits<float>::max());
  }
  return llvm::MCConstantExpr::create(std::bit_cast<uint32_t>(narrow), parser_.getContext());
}

Value OperandParser::parse_value(StringRef mnemonic) {
  const char* start = parser_.getTok().getLoc().getPointer();
  Value value;
  if (mnemonic == "li.f") {
    value.expression = parse_float_bits();
  } else if (mnemonic == "region.begin" && parser_.getTok().is(AsmToken::String)) {
    value.expression = streamer_.add_string(expressions_.parse_string() + '\0');
  } else {
    value.part = parse_part();
    value.expression = expressions_.parse_expression();
    if (value.part != Part::whole) check(parser_.parseRParen());
  }
  value.text = StringRef(start, parser_.getTok().getLoc().getPointer() - start).rtrim();
  return value;
}

void OperandParser::parse_operand(StringRef mnemonic, llvm::OperandVector& operands) {
  SMLoc start = parser_.getTok().getLoc();
  const auto add = [&](const auto& operand) {
    operands.push_back(std::make_unique<LacunaOperand>(operand, start));
    start = parser_.getTok().getLoc();
  };
  if (parser_.getTok().is(AsmToken::Identifier) &&
      (!ends_in_symbol(mnemonic) || parser_.getLexer().peekTok().is(AsmToken::Comma))) {
    if (const llvm::MCRegister number = parse_register()) return add(number);
  }
  if (!at_base_register()) add(parse_value(mnemonic));
  if (!parser_.parseOptionalToken(AsmToken::LParen)) return;
  add(StringRef("("));
  const llvm::MCRegister base = parse_register();
  if (!base) fail_at(start, "expected a scalar register, such as a0");
  add(base);
  check(parser_.parseRParen());
  add(StringRef(")"));
}

void OperandParser::parse_operands(StringRef mnemonic, llvm::OperandVector& operands) {
  if (parser_.getTok().is(AsmToken::EndOfStatement)) return;
  do {
    parse_operand(mnemonic, operands);
  } while (parser_.parseOptionalToken(AsmToken::Comma));
  if (!parser_.getTok().is(AsmToken::EndOfStatement)) {
    check(parser_.TokError("expected ',' or the end of the line"));
  }
}

}  // namespace lacuna::mc
