#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "isa/generator/backends.h"

namespace lacuna::generator {
namespace {

constexpr std::string_view introduction = R"(# Instructions

Every instruction, generated from `isa/description`. Operands that start with `r` are scalar
registers, and those that start with `m` are tensor registers. `word` is the encoding with all
operands 0.

The rules are in [the programmer's model](programming.md), [formats](formats.md),
[spmac](spmac.md) and [the vector unit](vector.md). [The assembler](assembler.md) adds
pseudo-instructions.
)";

std::string legal_values(const OperandRecord& operand) {
  std::vector<std::string> words;
  words.reserve(operand.words.size());
  for (const auto& [word, value] : operand.words) words.push_back(word);
  return fmt::format("`{}`", fmt::join(words, "`, `"));
}

std::string section(const Description& description, const std::string& group) {
  std::string text = fmt::format(
      "\n## {}\n\n| instruction | does | unit | word |\n| --- | --- | --- | --- |\n", group);
  std::map<std::string, std::string> immediates;
  for (const InstructionRecord& instruction : description.instructions) {
    if (instruction.group != group) continue;
    text += fmt::format(
        "| `{}` | {} | {} | `{:08x}` |\n", usage_of(instruction), instruction.summary,
        instruction.unit == "load" ? "load or store" : instruction.unit, instruction.match);
    for (const OperandRecord& operand : instruction.operands) {
      if (!operand.words.empty()) immediates[operand.name] = legal_values(operand);
    }
  }
  for (const auto& [name, values] : immediates) {
    text += fmt::format("\n`{}` is one of {}.\n", name, values);
  }
  return text;
}

}  // namespace

std::string reference_page(const Description& description) {
  std::string text(introduction);
  std::vector<std::string> groups;
  for (const InstructionRecord& instruction : description.instructions) {
    if (std::ranges::find(groups, instruction.group) != groups.end()) continue;
    groups.push_back(instruction.group);
    text += section(description, instruction.group);
  }
  return text;
}

}  // namespace lacuna::generator
