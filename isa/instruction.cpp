#include "isa/instruction.h"

#include <fmt/core.h>

#include <algorithm>

namespace lacuna {
namespace {

constexpr int32_t field(uint32_t word, unsigned first_bit, unsigned width) {
  return static_cast<int32_t>((word >> first_bit) & ((1U << width) - 1));
}

constexpr int32_t sign_extend(int32_t value, unsigned width) {
  return (value << (32 - width)) >> (32 - width);
}

#include "isa/instruction_tables.inc"

const NamedValue* word_for(const OperandInfo& operand, int32_t value) {
  const auto found = std::ranges::find(operand.words, value, &NamedValue::value);
  return found == operand.words.end() ? nullptr : &*found;
}

std::string to_string(const OperandInfo& operand, int32_t value, const TargetNamer& name_target) {
  switch (operand.kind) {
    case OperandKind::scalar_in:
    case OperandKind::scalar_out: return std::string(scalar_register_name(value));
    case OperandKind::pc_relative:
      if (name_target) return name_target(value);
      return fmt::format(". {} {}", value < 0 ? '-' : '+', std::abs(value));
    case OperandKind::immediate:
      if (const NamedValue* word = word_for(operand, value)) return std::string(word->name);
      return std::to_string(value);
    default: return fmt::format("m{}", value);
  }
}

}  // namespace

const InstructionInfo& info_of(Opcode opcode) {
  return instruction_table[static_cast<size_t>(opcode)];
}

std::optional<Instruction> decode(uint32_t word) {
  const std::optional<Instruction> instruction = match_word(word);
  if (!instruction) return std::nullopt;
  const int32_t* value = instruction->operands.data();
  // A field can be wider than its operand, as an axis in a register's place is.
  for (const OperandInfo& operand : info_of(instruction->opcode).operands) {
    if (*value++ > operand.highest) return std::nullopt;
  }
  return instruction;
}

std::string_view scalar_register_name(unsigned number) { return scalar_register_names[number][0]; }

std::optional<unsigned> find_scalar_register(std::string_view name) {
  for (unsigned number = 0; number < std::size(scalar_register_names) && !name.empty(); ++number) {
    if (std::ranges::count(scalar_register_names[number], name) != 0) return number;
  }
  return std::nullopt;
}

std::string to_string(const Instruction& instruction, const TargetNamer& name_target) {
  const InstructionInfo& info = info_of(instruction.opcode);
  if (info.operands.empty()) return std::string(info.mnemonic);
  std::array<std::string, max_operands> words;
  for (size_t index = 0; index < info.operands.size(); ++index) {
    words[index] = to_string(info.operands[index], instruction.operands[index], name_target);
  }
  return fmt::format(
      "{} {}", info.mnemonic,
      fmt::format(fmt::runtime(info.syntax), words[0], words[1], words[2], words[3], words[4]));
}

}  // namespace lacuna
