// The description's records as plain values, which is all that a backend needs to see.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace llvm {
class RecordKeeper;
}

namespace lacuna::generator {

/// Neighbouring bits of an operand, and where they lie in the word.
struct BitField {
  unsigned operand_bit;
  unsigned word_bit;
  unsigned width;
};

struct OperandRecord {
  std::string name;
  /// A member of OperandKind.
  std::string kind;
  /// The name of its definition in Operands.td.
  std::string definition;
  int64_t lowest = 0;
  int64_t highest = 31;
  std::vector<std::pair<std::string, int64_t>> words;
  /// From the operand's lowest bit up.
  std::vector<BitField> fields;
};

/// See LacunaInstruction in Formats.td.
struct InstructionRecord {
  std::string name;
  std::string mnemonic;
  /// With {0}, {1} and so on for the operands.
  std::string syntax;
  std::string semantics;
  std::string summary;
  std::string group;
  std::string unit;
  std::string cost;
  std::string form;
  std::vector<OperandRecord> operands;
  uint32_t mask = 0;
  uint32_t match = 0;
};

struct Description {
  /// In the order written.
  std::vector<InstructionRecord> instructions;
  /// For each scalar register, its ABI name and then its other names.
  std::vector<std::vector<std::string>> scalar_registers;
};

/// Fails the build on a record without semantics or a unit, and on colliding encodings.
Description read_description(const llvm::RecordKeeper& records);

/// "spmac my, mx, mw"
std::string usage_of(const InstructionRecord& instruction);

}  // namespace lacuna::generator
