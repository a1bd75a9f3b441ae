#include <fmt/format.h>

#include <map>

#include "isa/generator/backends.h"

namespace lacuna::generator {
namespace {

constexpr uint32_t major_opcode_mask = 0x7F;

std::string extraction(const OperandRecord& operand) {
  std::vector<std::string> parts;
  parts.reserve(operand.fields.size());
  for (const BitField& field : operand.fields) {
    parts.push_back(
        fmt::format("field(word, {}, {}) << {}", field.word_bit, field.width, field.operand_bit));
  }
  const std::string value = fmt::to_string(fmt::join(parts, " | "));
  const BitField& top = operand.fields.back();
  return operand.lowest < 0 ? fmt::format("sign_extend({}, {})", value, top.operand_bit + top.width)
                            : value;
}

std::string decoder(const Description& description) {
  std::map<uint32_t, std::string> cases;
  for (const InstructionRecord& instruction : description.instructions) {
    std::string operands;
    for (const OperandRecord& operand : instruction.operands) operands += extraction(operand) + ",";
    cases[instruction.match & major_opcode_mask] +=
        fmt::format("    if ((word & {:#x}) == {:#x}) return Instruction{{Opcode::{}, {{{}}}}};\n",
                    instruction.mask, instruction.match, instruction.name, operands);
  }
  std::string text = fmt::format(
      "std::optional<Instruction> match_word(uint32_t word) {{\n  switch (word & {:#x}) {{\n",
      major_opcode_mask);
  for (const auto& [major_opcode, tests] : cases) {
    text += fmt::format("  case {:#x}:\n{}    break;\n", major_opcode, tests);
  }
  return text + "  }\n  return std::nullopt;\n}\n";
}

std::string operand_table(const InstructionRecord& instruction) {
  std::string word_tables;
  std::string rows;
  for (const OperandRecord& operand : instruction.operands) {
    std::string words = "{}";
    if (!operand.words.empty()) {
      words = fmt::format("{}_{}_words", instruction.name, operand.name);
      word_tables += fmt::format("constexpr NamedValue {}[] = {{", words);
      for (const auto& [word, value] : operand.words) {
        word_tables += fmt::format("{{\"{}\", {}}}, ", word, value);
      }
      word_tables += "};\n";
    }
    rows += fmt::format("  {{OperandKind::{}, \"{}\", {}, {}, {}}},\n", operand.kind, operand.name,
                        operand.lowest, operand.highest, words);
  }
  return fmt::format("{}constexpr std::array<OperandInfo, {}> {}_operands = {{{{\n{}}}}};\n",
                     word_tables, instruction.operands.size(), instruction.name, rows);
}

}  // namespace

std::string opcode_header(const Description& description) {
  std::string text = "#pragma once\n#include <cstdint>\nnamespace lacuna {\n";
  text += "enum class Opcode : uint16_t {\n";
  for (const InstructionRecord& instruction : description.instructions) {
    text += fmt::format("  {},\n", instruction.name);
  }
  return text + fmt::format("}};\ninline constexpr unsigned opcode_count = {};\n}}\n",
                            description.instructions.size());
}

std::string instruction_tables(const Description& description) {
  std::string text;
  std::string rows;
  for (const InstructionRecord& instruction : description.instructions) {
    text += operand_table(instruction);
    rows += fmt::format(
        "  {{\"{0}\", \"{1}\", \"{2}\", Unit::{3}, CoreCost::{4}, {0}_operands, {5:#x}, "
        "{6:#x}}},\n",
        instruction.name, instruction.mnemonic, instruction.syntax, instruction.unit,
        instruction.cost, instruction.mask, instruction.match);
  }
  text += fmt::format("constexpr InstructionInfo instruction_table[] = {{\n{}}};\n", rows);

  text += "constexpr std::array<std::string_view, 3> scalar_register_names[] = {\n";
  for (const auto& names : description.scalar_registers) {
    text += fmt::format("  {{\"{}\"}},\n", fmt::join(names, "\", \""));
  }
  return text + "};\n" + decoder(description);
}

}  // namespace lacuna::generator
