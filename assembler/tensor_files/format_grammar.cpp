// One grammar gives the structure of every format. Each format then reads its own arguments.
#include "assembler/tensor_files/format_grammar.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <boost/spirit/home/x3.hpp>
#include <utility>

namespace lacuna {
namespace {

namespace x3 = boost::spirit::x3;

/// `key=value:group coding(arguments)`. The parts that are missing are empty.
struct Argument {
  std::string_view key;
  std::string_view value;
  std::string_view group;
  std::string_view coding;
  std::vector<std::string_view> coding_arguments;

  std::string_view start() const { return key.empty() ? value : key; }
};

/// Takes an expression without understanding it: up to a separator outside its own parentheses, or
/// to a word that no operator joins to it.
struct Expression : x3::parser<Expression> {
  using attribute_type = x3::unused_type;
  [[maybe_unused]] static constexpr bool has_attribute = false;

  template <typename... Unused>
  bool parse(const char*& first, const char* last, const Unused&... /*unused*/) const {
    const char* end = first;
    size_t depth = 0;
    for (const char* next = first; next != last; ++next) {
      if (depth == 0 && (*next == ',' || *next == ':' || *next == ')')) break;
      const bool follows_operand = end != first && (llvm::isAlnum(end[-1]) || end[-1] == ')');
      if (depth == 0 && next != end && follows_operand && llvm::isAlpha(*next)) break;
      if (*next == '(') ++depth;
      if (*next == ')') --depth;
      if (!llvm::isSpace(*next)) end = next + 1;
    }
    return std::exchange(first, end) != end;
  }
};

bool is_word(std::string_view text, std::string_view word) {
  return llvm::StringRef(text).equals_insensitive(word);
}

/// The enumerator up to `last` that `name_of` calls `name`.
template <typename Enum>
std::optional<Enum> find_by_name(std::string_view name, Enum last) {
  for (int number = 0; number <= static_cast<int>(last); ++number) {
    if (is_word(name, name_of(static_cast<Enum>(number)))) return static_cast<Enum>(number);
  }
  return std::nullopt;
}

class FormatParser {
 public:
  FormatParser(std::string_view text, const Evaluator& evaluate)
      : text_(text), evaluate_(evaluate) {}

  Format parse() {
    parse_structure();
    const auto kind = find_by_name(name_, FormatKind::nm);
    if (!kind) fail_at(name_, "unknown format '{}'; the formats are dense, rle, csc and nm", name_);
    if (kind == FormatKind::rle) return rle();
    if (kind == FormatKind::csc) return csc();
    if (kind == FormatKind::nm) return nm();
    if (!arguments_.empty()) fail_at(arguments_[0].start(), "dense takes no parameters");
    return DenseFormat{};
  }

 private:
  template <typename... Arguments>
  [[noreturn]] void fail_at(std::string_view place, fmt::format_string<Arguments...> message,
                            Arguments&&... arguments) const {
    throw SyntaxError(place.data() - text_.data(),
                      fmt::format(message, std::forward<Arguments>(arguments)...));
  }

  void parse_structure() {
    Argument argument;
    std::string_view token;
    const auto note = [&](auto& match) {
      token = std::string_view(x3::_attr(match).begin(), x3::_attr(match).end());
    };
    const auto capture = [&](const auto& parser) { return x3::omit[x3::raw[parser][note]]; };
    const auto into = [&](std::string_view& part) { return [&token, &part] { part = token; }; };
    const auto add_to_coding = [&] { argument.coding_arguments.push_back(token); };
    const auto add_argument = [&] { arguments_.push_back(std::exchange(argument, {})); };
    const auto expected = [&](std::string_view what) {
      return capture(x3::eps)[([&, what] { fail_at(token, "expected {}", what); })];
    };

    const auto word = capture(x3::lexeme[x3::char_("a-zA-Z_") >> *x3::char_("a-zA-Z_0-9")]);
    const auto expression = capture(Expression{}) | expected("a number");
    const auto close = ')' | expected("',' or ')'");
    const auto key = (word >> '=')[into(argument.key)];
    const auto coding =
        word[into(argument.coding)] >> -('(' >> expression[add_to_coding] % ',' >> close);
    const auto one_argument = -key >> expression[into(argument.value)] >>
                              -(':' >> expression[into(argument.group)] >> -coding);
    const auto format = (word[into(name_)] | expected("a format: dense, rle, csc or nm")) >>
                        -('(' >> (')' | (one_argument[add_argument] % ',' >> close))) >>
                        (x3::eoi | expected("the end of the format"));

    const char* first = text_.data();
    x3::phrase_parse(first, first + text_.size(), format, x3::lit(' ') | '\t');
  }

  template <typename Unsigned = uint32_t>
  Unsigned number(std::string_view expression) const {
    int64_t value = 0;
    try {
      value = evaluate_(expression);
    } catch (const SyntaxError&) {
      throw;
    } catch (const Error& error) {
      fail_at(expression, "{}", error.what());
    }
    if (value < 0) fail_at(expression, "{} is negative, which no parameter of a format is", value);
    if (!std::in_range<Unsigned>(value)) {
      fail_at(expression, "{} does not fit in {} bits", value, sizeof(Unsigned) * 8);
    }
    return value;
  }

  void set(std::optional<uint32_t>& parameter, const Argument& argument) const {
    if (parameter) fail_at(argument.key, "'{}' is given twice", argument.key);
    if (!argument.group.empty()) fail_at(argument.group, "'{}' takes one number", argument.key);
    parameter = number(argument.value);
  }

  RleFormat rle() const {
    RleFormat format;
    for (const Argument& argument : arguments_) {
      if (is_word(argument.key, "run")) {
        set(format.run_bits, argument);
      } else if (is_word(argument.key, "first")) {
        set(format.first_preset, argument);
      } else if (is_word(argument.key, "second")) {
        set(format.second_preset, argument);
      } else {
        fail_at(argument.start(), "rle takes run=BITS, first=PRESET and second=PRESET");
      }
    }
    return format;
  }

  CscFormat csc() const {
    std::optional<uint32_t> threshold;
    for (const Argument& argument : arguments_) {
      if (!is_word(argument.key, "threshold")) {
        fail_at(argument.start(), "csc takes threshold=PERCENT");
      }
      set(threshold, argument);
    }
    return threshold ? CscFormat{*threshold} : CscFormat{};
  }

  NmFormat nm() const {
    if (arguments_.empty()) fail_at(name_, "nm needs a stage, as in nm(2:4)");
    NmFormat format;
    for (const Argument& argument : arguments_) format.stages.push_back(nm_stage(argument));
    return format;
  }

  NmStage nm_stage(const Argument& argument) const {
    const auto axis =
        argument.key.empty() ? NmAxis::channel : find_by_name(argument.key, NmAxis::channel);
    if (!axis) {
      fail_at(argument.key, "unknown axis '{}'; the axes are kernel, tap and channel",
              argument.key);
    }
    if (argument.group.empty()) {
      fail_at(argument.value,
              "expected a stage such as 2:4, kernel=1:2 or, with a coding, channel=2:4 rank");
    }
    NmStage stage{*axis, number(argument.value), number(argument.group)};
    const auto& parameters = argument.coding_arguments;
    if (is_word(argument.coding, "rank") && parameters.empty()) {
      stage.coding = NmCoding::rank;
    } else if (is_word(argument.coding, "table") && !parameters.empty()) {
      stage.coding = NmCoding::table;
      for (const std::string_view mask : parameters) stage.table.push_back(number<uint16_t>(mask));
    } else if (is_word(argument.coding, "best") && parameters.size() == 1) {
      stage.coding = NmCoding::best;
      stage.best_patterns = number(parameters[0]);
    } else if (!argument.coding.empty()) {
      fail_at(argument.coding, "the codings are rank, table(MASK, ...) and best(N)");
    }
    return stage;
  }

  std::string_view text_;
  const Evaluator& evaluate_;
  std::string_view name_;
  std::vector<Argument> arguments_;
};

}  // namespace

int64_t evaluate_literal(std::string_view expression) {
  int64_t value = 0;
  if (llvm::StringRef(expression).getAsInteger(/*Radix=*/0, value)) {
    fail("'{}' is not an integer", expression);
  }
  return value;
}

bool is_format_name(std::string_view word) {
  return find_by_name(word, FormatKind::nm).has_value();
}

Format parse_format(std::string_view text, const Evaluator& evaluate) {
  return FormatParser(text, evaluate).parse();
}

ElementType parse_element_type(std::string_view name) {
  if (const auto type = find_by_name(name, ElementType::f32)) return *type;
  const auto names = llvm::map_range(
      element_traits, [](const ElementTraits& traits) { return llvm::StringRef(traits.name); });
  throw SyntaxError(
      0, fmt::format("unknown type '{}'; the types are {}", name, llvm::join(names, ", ")));
}

}  // namespace lacuna
