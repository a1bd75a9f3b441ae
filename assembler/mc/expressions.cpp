#include "assembler/mc/expressions.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCParser/AsmLexer.h>
#include <llvm/MC/MCSymbol.h>
#include <llvm/Support/SaveAndRestore.h>

#include <cmath>

#include "assembler/conventions.h"
#include "assembler/diagnostic.h"
#include "assembler/mc/operand_parser.h"
#include "assembler/mc/source_error.h"
#include "assembler/mc/wrapped_expression.h"

namespace lacuna::mc {
namespace {

using llvm::AsmToken;
using llvm::dyn_cast;
using llvm::MCBinaryExpr;
using llvm::MCExpr;
using llvm::MCUnaryExpr;
using llvm::SMLoc;

constexpr unsigned max_nesting = 256;

/// A term of a real expression. It has no integer value, which keeps LLVM from folding 1/2 to 0.
class RealTerm final : public WrappedExpression {
 public:
  RealTerm(const MCExpr* integer, std::optional<double> real)
      : WrappedExpression(integer), real(real) {}

  bool evaluateAsRelocatableImpl(llvm::MCValue& /*result*/, const llvm::MCAssembler* /*assembler*/,
                                 const llvm::MCFixup* /*fixup*/) const override {
    return false;
  }

  std::optional<double> real;
};

std::optional<MCUnaryExpr::Opcode> unary_operator(const AsmToken& token) {
  switch (token.getKind()) {
    case AsmToken::Minus: return MCUnaryExpr::Minus;
    case AsmToken::Plus: return MCUnaryExpr::Plus;
    case AsmToken::Tilde: return MCUnaryExpr::Not;
    case AsmToken::Exclaim: return MCUnaryExpr::LNot;
    default: return std::nullopt;
  }
}

std::optional<double> real_literal(const AsmToken& token) {
  const llvm::StringRef text = token.getString();
  double value = 0;
  const bool is_real =
      token.is(AsmToken::Real) || text.equals_insensitive("inf") || text.equals_insensitive("nan");
  return is_real && llvm::to_float(text, value) ? std::optional(value) : std::nullopt;
}

}  // namespace

const llvm::MCSymbolRefExpr* find_undefined(const MCExpr& expression) {
  if (const auto* reference = dyn_cast<llvm::MCSymbolRefExpr>(&expression)) {
    const llvm::MCSymbol& symbol = reference->getSymbol();
    if (symbol.isVariable()) return find_undefined(*symbol.getVariableValue(false));
    return has_value(symbol) ? nullptr : reference;
  }
  if (const auto* unary = dyn_cast<MCUnaryExpr>(&expression)) {
    return find_undefined(*unary->getSubExpr());
  }
  if (const auto* binary = dyn_cast<MCBinaryExpr>(&expression)) {
    const llvm::MCSymbolRefExpr* left = find_undefined(*binary->getLHS());
    return left != nullptr ? left : find_undefined(*binary->getRHS());
  }
  if (expression.getKind() != MCExpr::Target) return nullptr;
  return find_undefined(*static_cast<const WrappedExpression&>(expression).inner);
}

std::string undefined_message(llvm::MCContext& context, const llvm::MCSymbol& symbol) {
  llvm::StringRef name = symbol.getName();
  if (find_register(name).isValid()) {
    return fmt::format(
        "'{0}' is a register, and cannot be part of an expression; the address in "
        "a register is written 0({0})",
        name.str());
  }
  const bool is_tensor = name.consume_front(size_prefix) || name.consume_back(descriptor_suffix);
  if (!is_tensor && context.lookupSymbol(name) != &symbol) {
    return "there is no such numbered label in that direction";
  }
  std::vector<std::string_view> known;
  for (const auto& entry : context.getSymbols()) {
    const llvm::MCSymbol* other = entry.second.Symbol;
    llvm::StringRef other_name = entry.first();
    if (other != nullptr && has_value(*other) &&
        other_name.consume_back(descriptor_suffix) == is_tensor) {
      known.push_back(other_name);
    }
  }
  std::ranges::sort(known);
  return fmt::format(
      fmt::runtime(is_tensor ? "no tensor is named '{}'{}" : "undefined symbol '{}'{}"), name.str(),
      suggestion_for(name, known));
}

bool Expressions::parse_tensor_function(const MCExpr*& result, SMLoc& end) {
  const bool is_size = parser_.getTok().getString().equals_insensitive("sizeof");
  parser_.Lex();
  parser_.Lex();
  const AsmToken name = parser_.getTok();
  if (parser_.parseToken(AsmToken::Identifier, "expected a tensor's name")) return true;
  llvm::MCContext& context = parser_.getContext();
  if (is_size) {
    measured_.insert(name.getString().str());
    result =
        llvm::MCSymbolRefExpr::create(context.getOrCreateSymbol(size_prefix + name.getString()),
                                      llvm::MCSymbolRefExpr::VK_None, context, name.getLoc());
  } else {
    result = llvm::MCConstantExpr::create(definitions_.is_given(name.getString()) ? 1 : 0, context);
  }
  end = parser_.getTok().getEndLoc();
  return parser_.parseRParen();
}

bool Expressions::parse_term(const MCExpr*& result, SMLoc& end) {
  const AsmToken& token = parser_.getTok();
  if (token.is(AsmToken::Real)) {
    return parser_.TokError("expected an integer; li.f and .float take a number with a fraction");
  }
  if (token.is(AsmToken::Identifier)) {
    const llvm::StringRef name = token.getString();
    definitions_.note_use(name);
    if ((name.equals_insensitive("sizeof") || name.equals_insensitive("given")) &&
        parser_.getLexer().peekTok().is(AsmToken::LParen)) {
      return parse_tensor_function(result, end);
    }
  }
  return parser_.parsePrimaryExpr(result, end, nullptr);
}

bool Expressions::parse_primary(const MCExpr*& result, SMLoc& end) {
  const llvm::SaveAndRestore nested(depth_, depth_ + 1);
  if (depth_ > max_nesting) {
    return parser_.TokError("an expression may nest " + llvm::Twine(max_nesting) + " deep");
  }
  llvm::MCContext& context = parser_.getContext();
  const SMLoc start = parser_.getTok().getLoc();
  // LLVM would parse what follows a unary operator without asking us.
  if (const auto operation = unary_operator(parser_.getTok())) {
    parser_.Lex();
    if (parse_primary(result, end)) return true;
    result = MCUnaryExpr::create(*operation, result, context, start);
    return false;
  }
  if (!in_real_ || parser_.getTok().is(AsmToken::LParen)) return parse_term(result, end);

  const std::optional<double> real = real_literal(parser_.getTok());
  if (real) {
    end = parser_.getTok().getEndLoc();
    parser_.Lex();
    result = llvm::MCConstantExpr::create(0, context);
  } else if (parse_term(result, end)) {
    return true;
  }
  result = new (context) RealTerm(result, real);
  return false;
}

const MCExpr* Expressions::parse_expression() {
  const MCExpr* expression = nullptr;
  check(parser_.parseExpression(expression));
  return expression;
}

int64_t Expressions::value_of(const MCExpr& expression, SMLoc location) {
  int64_t value = 0;
  if (expression.evaluateAsAbsolute(value, parser_.getStreamer().getAssemblerPtr())) return value;
  const llvm::MCSymbolRefExpr* undefined = find_undefined(expression);
  if (undefined == nullptr) {
    fail_at(location, "expected a constant, and this is an address or divides by zero");
  }
  const std::string name = undefined->getSymbol().getName().str();
  if (name.starts_with(size_prefix)) {
    fail_at(location, "the size of '{}' is needed here, before its .tensor",
            name.substr(size_prefix.size()));
  }
  fail_at(undefined->getLoc().isValid() ? undefined->getLoc() : location,
          "'{0}' has no value here; give it one with -D {0}=..., or with .default or .equ on an "
          "earlier line. A file gives one only to a dimension that is just `{0}`",
          name);
}

int64_t Expressions::parse_constant() {
  const SMLoc location = parser_.getTok().getLoc();
  return value_of(*parse_expression(), location);
}

double Expressions::real_value_of(const MCExpr& expression, SMLoc location) {
  llvm::MCContext& context = parser_.getContext();
  const auto integer = [&](double value) {
    if (!(std::abs(value) < 0x1p63) || value != std::trunc(value)) {
      fail_at(location, "only +, -, * and / take a number such as {}", value);
    }
    return llvm::MCConstantExpr::create(static_cast<int64_t>(value), context);
  };
  if (const auto* unary = dyn_cast<MCUnaryExpr>(&expression)) {
    const double operand = real_value_of(*unary->getSubExpr(), location);
    if (unary->getOpcode() == MCUnaryExpr::Plus) return operand;
    if (unary->getOpcode() == MCUnaryExpr::Minus) return -operand;
    return value_of(*MCUnaryExpr::create(unary->getOpcode(), integer(operand), context), location);
  }
  if (const auto* binary = dyn_cast<MCBinaryExpr>(&expression)) {
    const double left = real_value_of(*binary->getLHS(), location);
    const double right = real_value_of(*binary->getRHS(), location);
    switch (binary->getOpcode()) {
      case MCBinaryExpr::Add: return left + right;
      case MCBinaryExpr::Sub: return left - right;
      case MCBinaryExpr::Mul: return left * right;
      case MCBinaryExpr::Div: return left / right;
      default:
        return value_of(
            *MCBinaryExpr::create(binary->getOpcode(), integer(left), integer(right), context),
            location);
    }
  }
  if (expression.getKind() != MCExpr::Target) return value_of(expression, location);
  const auto& term = static_cast<const RealTerm&>(expression);
  return term.real ? *term.real : value_of(*term.inner, location);
}

double Expressions::parse_real() {
  const llvm::SaveAndRestore real(in_real_, true);
  const SMLoc location = parser_.getTok().getLoc();
  return real_value_of(*parse_expression(), location);
}

std::string Expressions::parse_string() {
  if (!parser_.getTok().is(AsmToken::String)) {
    fail_at(parser_.getTok().getLoc(), "expected a string in double quotes");
  }
  std::string text;
  check(parser_.parseEscapedString(text));
  return text;
}

void Expressions::resume_at(const char* position) {
  auto& lexer = static_cast<llvm::AsmLexer&>(parser_.getLexer());
  lexer.setBuffer(map_.text_of(map_.buffer_of(SMLoc::getFromPointer(position))), position);
  lexer.Lex();
  while (lexer.is(AsmToken::Comment)) lexer.Lex();
}

template <typename Result>
Result Expressions::parse_part(std::string_view text, Result (Expressions::*parse)()) {
  resume_at(text.begin());
  Result result = (this->*parse)();
  const SMLoc next = parser_.getTok().getLoc();
  if (next.getPointer() < text.end()) fail_at(next, "expected an operator or ','");
  return result;
}

const MCExpr* Expressions::expression_of(std::string_view text) {
  return parse_part(text, &Expressions::parse_expression);
}

int64_t Expressions::constant_of(std::string_view text) {
  return parse_part(text, &Expressions::parse_constant);
}

double Expressions::real_of(std::string_view text) {
  return parse_part(text, &Expressions::parse_real);
}

std::string Expressions::string_of(std::string_view text) {
  return parse_part(text, &Expressions::parse_string);
}

}  // namespace lacuna::mc
