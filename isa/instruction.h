// Decoding and printing of instruction words, from tables that the description generates.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "isa/opcode.h"
#include "isa/unit.h"

namespace lacuna {

/// See isa/description/Operands.td.
enum class OperandKind : uint8_t {
  scalar_in,
  scalar_out,
  descriptor_in,
  descriptor_out,
  tensor_in,
  tensor_out,
  tensor_in_place,
  immediate,
  pc_relative,
};

struct NamedValue {
  std::string_view name;
  int32_t value;
};

struct OperandInfo {
  OperandKind kind;
  /// As the manual calls it.
  std::string_view name;
  int32_t lowest;
  int32_t highest;
  /// Words that stand for an immediate's values.
  std::span<const NamedValue> words;
};

struct InstructionInfo {
  /// The record's name in the description.
  std::string_view record;
  std::string_view mnemonic;
  /// What follows the mnemonic, with {0}, {1} and so on for the operands.
  std::string_view syntax;
  Unit unit;
  CoreCost cost;
  std::span<const OperandInfo> operands;
  /// A word is this instruction if `(word & mask) == match`.
  uint32_t mask;
  uint32_t match;
};

const InstructionInfo& info_of(Opcode opcode);

inline constexpr unsigned max_operands = 5;

struct Instruction {
  Opcode opcode{};
  /// Register numbers and immediates, in the order of InstructionInfo::operands.
  std::array<int32_t, max_operands> operands{};
};

/// Nothing if the word is illegal.
std::optional<Instruction> decode(uint32_t word);

/// The ABI name, such as "a0".
std::string_view scalar_register_name(unsigned number);
/// Takes "a0", "x10" and the like, in lower case.
std::optional<unsigned> find_scalar_register(std::string_view name);

/// Words a branch's or a `tload`'s target, given its distance from the instruction.
using TargetNamer = std::function<std::string(int32_t offset)>;

/// Assembly text, such as "addi a0, a0, 1". Without a namer, a target reads ". + 8".
std::string to_string(const Instruction& instruction, const TargetNamer& name_target = {});

}  // namespace lacuna
