#include "assembler/mc/raw_instruction.h"

#include <llvm/MC/MCContext.h>

#include "assembler/mc/source_error.h"
#include "assembler/mc/target.h"

namespace lacuna::mc {
namespace {

using llvm::SMLoc;
using llvm::StringRef;

/// A format is written as an instruction that has it, with the fixed fields changed.
struct Layout {
  std::string_view format;
  std::string_view usage;
  /// A letter for each operand: o for the opcode, 3, 7 and 2 for the function codes, r for a
  /// register, s for R4's third source, and v for a value.
  std::string_view shape;
  unsigned model;
  /// Whether the two registers are written in the opposite order to the model's.
  bool swapped = false;
};

constexpr std::array<Layout, 11> layouts = {{
    {"r", "opcode, funct3, funct7, rd, rs1, rs2", "o37rrr", Lacuna::ADD},
    {"r", "opcode, funct3, funct2, rd, rs1, rs2, rs3", "o32rrrs", Lacuna::ADD},
    {"r4", "opcode, funct3, funct2, rd, rs1, rs2, rs3", "o32rrrs", Lacuna::ADD},
    {"i", "opcode, funct3, rd, rs1, imm", "o3rrv", Lacuna::ADDI},
    {"i", "opcode, funct3, rd, offset(rs1)", "o3rv(r)", Lacuna::ADDI},
    {"s", "opcode, funct3, rs2, offset(rs1)", "o3rv(r)", Lacuna::SB, true},
    {"b", "opcode, funct3, rs1, rs2, label", "o3rrv", Lacuna::BEQ},
    {"sb", "opcode, funct3, rs1, rs2, label", "o3rrv", Lacuna::BEQ},
    {"u", "opcode, rd, imm", "orv", Lacuna::LUI},
    {"j", "opcode, rd, label", "orv", Lacuna::JAL},
    {"uj", "opcode, rd, label", "orv", Lacuna::JAL},
}};

constexpr std::array<NamedValue, 15> opcode_names = {{
    {"LOAD", 0x03},
    {"CUSTOM_0", 0x0B},
    {"MISC_MEM", 0x0F},
    {"OP_IMM", 0x13},
    {"AUIPC", 0x17},
    {"STORE", 0x23},
    {"CUSTOM_1", 0x2B},
    {"OP", 0x33},
    {"LUI", 0x37},
    {"CUSTOM_2", 0x5B},
    {"BRANCH", 0x63},
    {"JALR", 0x67},
    {"JAL", 0x6F},
    {"SYSTEM", 0x73},
    {"CUSTOM_3", 0x7B},
}};

const LacunaOperand& as_ours(const std::unique_ptr<llvm::MCParsedAsmOperand>& operand) {
  return static_cast<const LacunaOperand&>(*operand);
}

bool fits(const Layout& layout, const llvm::OperandVector& operands) {
  return std::ranges::equal(layout.shape, operands, [](char letter, const auto& operand) {
    if (letter == '(' || letter == ')') return operand->isToken();
    return letter == 'r' || letter == 's' ? operand->isReg() : operand->isImm();
  });
}

uint32_t field(const LacunaOperand& operand, unsigned bits) {
  const auto* constant = llvm::dyn_cast_or_null<llvm::MCConstantExpr>(operand.value().expression);
  if (constant == nullptr || !llvm::isUIntN(bits, constant->getValue())) {
    fail_at(operand.getStartLoc(), "expected a constant from 0 to {}", llvm::maxUIntN(bits));
  }
  return constant->getValue();
}

uint32_t major_opcode(const LacunaOperand& operand) {
  const auto* named =
      std::ranges::find(opcode_names, std::string_view(operand.value().text), &NamedValue::name);
  return named != opcode_names.end() ? named->value : field(operand, 7);
}

void write(const Layout& layout, const llvm::OperandVector& operands, InstructionWriter& writer,
           const llvm::MCRegisterInfo& registers, SMLoc location) {
  llvm::MCInst instruction;
  llvm::SmallVector<Value, 1> values;
  uint32_t fixed = 0;
  for (const auto& [letter, parsed] : llvm::zip(layout.shape, operands)) {
    const LacunaOperand& operand = as_ours(parsed);
    switch (letter) {
      case 'o': fixed |= major_opcode(operand); break;
      case '3': fixed |= field(operand, 3) << 12; break;
      case '7': fixed |= field(operand, 7) << 25; break;
      case '2': fixed |= field(operand, 2) << 25; break;
      case 's': fixed |= uint32_t{registers.getEncodingValue(operand.getReg())} << 27; break;
      case 'r': operand.addRegOperands(instruction, 1); break;
      case 'v': values.push_back(operand.value()); break;
      default: break;
    }
  }
  if (layout.swapped) std::swap(instruction.getOperand(0), instruction.getOperand(1));
  for (const Value& value : values) {
    instruction.addOperand(llvm::MCOperand::createExpr(value.expression));
  }
  instruction.setOpcode(layout.model);
  instruction.setFlags(fixed ^ writer.encoder().info_of(layout.model).match);
  instruction.setLoc(location);
  writer.write(instruction, values);
}

}  // namespace

void parse_raw_instruction(llvm::MCAsmParser& parser, OperandParser& operand_parser,
                           InstructionWriter& writer, SMLoc directive) {
  const std::string format = parser.getTok().getString().lower();
  const bool has_format = std::ranges::count(layouts, format, &Layout::format) != 0;
  if (has_format) parser.Lex();
  llvm::SmallVector<std::unique_ptr<llvm::MCParsedAsmOperand>, 8> operands;
  operand_parser.parse_operands(".insn", operands);

  if (!has_format) {
    if (operands.size() != 1 && (operands.size() != 2 || field(as_ours(operands[0]), 32) != 4)) {
      fail_at(directive, "expected a 4-byte word, or a format: r, r4, i, s, b, u or j");
    }
    return writer.write_word(field(as_ours(operands.back()), 32), directive);
  }
  std::string usages;
  for (const Layout& layout : layouts) {
    if (layout.format != format) continue;
    if (fits(layout, operands)) {
      return write(layout, operands, writer, *parser.getContext().getRegisterInfo(), directive);
    }
    usages += fmt::format("{}`.insn {} {}`", usages.empty() ? "" : " or ", format, layout.usage);
  }
  fail_at(directive, "expected {}", usages);
}

}  // namespace lacuna::mc
