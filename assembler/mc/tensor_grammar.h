// The structure of `.tensor`. Every string is a part of the source text, so it has a location, and
// LLVM evaluates those that are expressions. Faults raise a SourceError.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace lacuna::mc {

/// `key`, `key=value`, `key(arguments)`, or, without a key, a string or a list as the value.
struct Attribute {
  std::string_view text;
  std::string_view key;
  std::optional<std::string_view> value;
  std::optional<std::string_view> arguments;
};

struct TensorSyntax {
  std::string_view name;
  std::string_view type;
  std::vector<std::string_view> dimensions;
  std::vector<Attribute> attributes;
};

/// `text` follows `.tensor`.
TensorSyntax parse_tensor_syntax(std::string_view text);

/// `text` is what stands between an attribute's parentheses.
std::vector<Attribute> parse_arguments(std::string_view text);

/// The items of "[a, b]", each of which may be a list again.
std::vector<std::string_view> parse_list(std::string_view text);

}  // namespace lacuna::mc
