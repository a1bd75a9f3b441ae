#include "assembler/diagnostic.h"

#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>

namespace lacuna {
namespace {

/// A list of numbers can make a line of megabytes.
constexpr size_t shown_either_side = 100;
constexpr size_t longest_message = 2000;

bool is_control(char character) {
  return (static_cast<uint8_t>(character) < ' ' && character != '\t') || character == '\x7F';
}

/// Keeps a binary file's bytes from acting on the terminal.
std::string printable(std::string_view text) {
  std::string result(text);
  std::ranges::replace_if(result, is_control, '?');
  return result;
}

std::string excerpt(std::string_view line, size_t position) {
  position = std::min(position, line.size());
  const size_t first = position > shown_either_side ? position - shown_either_side : 0;
  const std::string before =
      (first > 0 ? "..." : "") + printable(line.substr(first, position - first));
  std::string indentation;
  for (const char character : before) {
    const bool continues_utf8 = (character & 0xC0) == 0x80;
    if (!continues_utf8) indentation += character == '\t' ? '\t' : ' ';
  }
  return fmt::format("{}{}{}\n{}^\n", before, printable(line.substr(position, shown_either_side)),
                     line.size() > position + shown_either_side ? "..." : "", indentation);
}

}  // namespace

std::string to_string(const Diagnostic& diagnostic) {
  std::string text = printable(diagnostic.file);
  if (diagnostic.line != 0) text += fmt::format(":{}", diagnostic.line);
  if (diagnostic.column != 0) text += fmt::format(":{}", diagnostic.column);
  text += fmt::format(": {}: {}\n", diagnostic.severity,
                      printable(std::string_view(diagnostic.message).substr(0, longest_message)));
  if (diagnostic.column != 0 && !diagnostic.line_text.empty()) {
    text += excerpt(diagnostic.line_text, diagnostic.column - 1);
  }
  return text;
}

std::string suggestion_for(std::string_view word, const std::vector<std::string_view>& candidates) {
  constexpr size_t longest_word = 64;
  if (word.size() > longest_word) return "";
  const auto sorted = [](std::string_view text) {
    std::string letters(text);
    std::ranges::sort(letters);
    return letters;
  };
  std::string_view nearest;
  unsigned least = std::min<size_t>(word.size() / 2, 2 + word.size() / 8) + 1;
  for (const std::string_view candidate : candidates) {
    unsigned distance = llvm::StringRef(word).edit_distance_insensitive(candidate, true, 8);
    // Swapping two letters is one slip, and a likelier one than any other.
    if (distance == 2 && sorted(word) == sorted(candidate)) distance = 0;
    if (distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest.empty() ? "" : fmt::format("; did you mean '{}'?", nearest);
}

std::string quoted(std::string_view text) {
  std::string result = "\"";
  for (const char character : text) {
    const auto byte = static_cast<uint8_t>(character);
    const bool plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
    result += plain ? std::string(1, character) : fmt::format("\\{:03o}", byte);
  }
  return result + '"';
}

}  // namespace lacuna
