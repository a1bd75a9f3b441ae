#include "assembler/mc/tensor_grammar.h"

#include <boost/spirit/home/x3.hpp>

#include "assembler/mc/source_error.h"

namespace lacuna::mc {
namespace {

namespace x3 = boost::spirit::x3;

constexpr int max_bracket_depth = 64;

const auto comment = "/*" >> *(x3::char_ - "*/") >> "*/";
const auto skipper = x3::lit(' ') | '\t' | comment;
const auto string = '"' >> *('\\' >> x3::char_ | ~x3::char_('"')) >> '"';
const auto character = '\'' >> -x3::lit('\\') >> x3::char_ >> '\'';
const auto letter = x3::char_("a-zA-Z_.$");

// The names of rules complete "expected ...".
const auto comma = x3::rule<class Comma>("','") = x3::lit(',');
const auto open_bracket = x3::rule<class Open>("'[' and the dimensions, as in i8[3, 4]") =
    x3::lit('[');
const auto close_bracket = x3::rule<class CloseBracket>("',' or ']'") = x3::lit(']');
const auto close_parenthesis = x3::rule<class CloseParenthesis>("')'") = x3::lit(')');
const auto end = x3::rule<class End>("',' or the end") = x3::eoi;

/// Any text up to a comma or a closing bracket of its own level, without the space after it.
const x3::rule<class Balanced> balanced("a value");
const auto inside = *(balanced | ',' | skipper);
const auto piece = (('(' >> inside) > close_parenthesis) | (('[' >> inside) > close_bracket) |
                   string | character | ~x3::char_(",()[]\" \t");
const auto balanced_def = x3::omit[x3::no_skip[+(*skipper >> piece)]];
BOOST_SPIRIT_DEFINE(balanced)

const auto word = x3::omit[x3::lexeme[letter >> *(letter | x3::char_("0-9"))]];
const auto name = x3::rule<class Name>("the tensor's name") = word;
const auto type = x3::rule<class Type>("a type, such as i8 or f32") = word;
const auto unnamed =
    x3::rule<class Unnamed>("a format, an attribute, a \"file\" in double quotes or a [list]") =
        &(x3::lit('"') | '[') >> balanced;

/// Hands the text that a parser matched to `take`.
template <typename Parser, typename Take>
auto capture(const Parser& parser, Take take) {
  return x3::raw[parser][([take](auto& context) {
    const auto range = x3::_attr(context);
    take(std::string_view(range.begin(), range.end()));
  })];
}

auto into(auto& destination) {
  return [&destination](std::string_view text) { destination = text; };
}

auto onto(std::vector<std::string_view>& list) {
  return [&list](std::string_view text) { list.push_back(text); };
}

/// Bounds the recursion of `balanced`.
void check_nesting(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (const char& letter : text) {
    if (letter == '"') in_string = !in_string;
    if (!in_string && (letter == ')' || letter == ']')) depth = std::max(depth - 1, 0);
    if (!in_string && (letter == '(' || letter == '[') && ++depth > max_bracket_depth) {
      fail_at(llvm::SMLoc::getFromPointer(&letter), "brackets may nest {} deep", max_bracket_depth);
    }
  }
}

template <typename Grammar>
void parse_whole(std::string_view text, const Grammar& grammar) {
  const char* position = text.data();
  const char* const last = position + text.size();
  try {
    x3::phrase_parse(position, last, grammar > end, skipper);
  } catch (const x3::expectation_failure<const char*>& failure) {
    position = failure.where();
    x3::parse(position, last, *skipper);
    fail_at(
        llvm::SMLoc::getFromPointer(position), "expected {}{}", failure.which(),
        position == last && (*last == '\n' || *last == '\r') ? "; a .tensor takes one line" : "");
  }
}

auto list_of(std::vector<std::string_view>& items) {
  return x3::expect[open_bracket] >> -(capture(balanced, onto(items)) % ',' >> -x3::lit(',')) >>
         x3::expect[close_bracket];
}

Attribute parse_attribute(std::string_view text) {
  Attribute attribute{text};
  parse_whole(text, (capture(word, into(attribute.key)) >>
                     -(('=' >> capture(x3::expect[balanced], into(attribute.value))) |
                       ('(' >> capture(x3::omit[inside], into(attribute.arguments)) >> ')'))) |
                        capture(x3::expect[unnamed], into(attribute.value)));
  return attribute;
}

std::vector<Attribute> parse_attributes(const std::vector<std::string_view>& texts) {
  std::vector<Attribute> attributes(texts.size());
  std::ranges::transform(texts, attributes.begin(), parse_attribute);
  return attributes;
}

}  // namespace

TensorSyntax parse_tensor_syntax(std::string_view text) {
  check_nesting(text);
  TensorSyntax syntax;
  std::vector<std::string_view> attributes;
  parse_whole(text, capture(x3::expect[name], into(syntax.name)) >> x3::expect[comma] >>
                        capture(x3::expect[type], into(syntax.type)) >>
                        list_of(syntax.dimensions) >>
                        *(',' >> capture(x3::expect[balanced], onto(attributes))));
  syntax.attributes = parse_attributes(attributes);
  return syntax;
}

std::vector<Attribute> parse_arguments(std::string_view text) {
  std::vector<std::string_view> arguments;
  parse_whole(text, -(capture(balanced, onto(arguments)) % ','));
  return parse_attributes(arguments);
}

std::vector<std::string_view> parse_list(std::string_view text) {
  std::vector<std::string_view> items;
  parse_whole(text, list_of(items));
  return items;
}

}  // namespace lacuna::mc
