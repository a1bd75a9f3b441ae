// How a message about a place in source text reads, whoever finds the fault.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lacuna {

/// Lines and columns count from 1, and 0 stands for unknown.
struct Diagnostic {
  std::string file;
  uint32_t line = 0;
  uint32_t column = 0;
  std::string_view severity = "error";
  std::string message;
  std::string line_text;
};

/// "file:line:column: error: message", then the line and a caret.
std::string to_string(const Diagnostic& diagnostic);

/// "; did you mean 'x'?" if one of the candidates is near enough to the word, and else nothing.
std::string suggestion_for(std::string_view word, const std::vector<std::string_view>& candidates);

/// `text` as a string in assembly source, with its quotes.
std::string quoted(std::string_view text);

}  // namespace lacuna
