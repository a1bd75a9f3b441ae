#include "assembler/mc/encoder.h"

#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/Support/EndianStream.h>

#include "assembler/mc/target.h"
#include "isa/error.h"

#define GET_REGINFO_MC_DESC
#include "assembler/register-info.inc"
#define GET_INSTRINFO_MC_DESC
#include "assembler/instr-info.inc"

namespace lacuna::mc {

using namespace llvm;

#include "assembler/emitter.inc"

namespace {

[[noreturn]] void refuse(const InstructionInfo& instruction, const OperandInfo& operand,
                         int64_t value) {
  if (operand.kind == OperandKind::pc_relative) {
    if (value % 2 != 0) fail("the target is {} bytes away, which is not an even number", value);
    fail("the target is {} bytes away, and {} reaches from {} to {}{}", value, instruction.mnemonic,
         operand.lowest, operand.highest,
         isInt<21>(value) ? "; branch around a `j` instead" : "; `call` and `tail` reach anywhere");
  }
  std::string advice;
  if (operand.lowest < 0) {
    advice = isUInt<12>(value)
                 ? fmt::format("; write {} for the same 12 bits, or load {} with `li`",
                               SignExtend64<12>(value), value)
                 : "; load it into a register with `li`";
  }
  fail("{} of {} must be from {} to {}, not {}{}", operand.name, instruction.mnemonic,
       operand.lowest, operand.highest, value, advice);
}

}  // namespace

int32_t operand_value(const InstructionInfo& instruction, unsigned index, Part part,
                      int64_t value) {
  if (part != Part::whole) {
    if (!isInt<32>(value) && !isUInt<32>(value)) {
      fail("{} does not fit in 32 bits: it must be from {} to {}", value, INT32_MIN, UINT32_MAX);
    }
    // The low part is signed, so the high one rounds to nearest.
    return part == Part::lo ? SignExtend64<12>(value) : ((value + 0x800) >> 12) & 0xFFFFF;
  }
  const OperandInfo& operand = instruction.operands[index];
  // In a 32-bit register, 0xFFFFFFFF is -1.
  const int64_t meant = isUInt<32>(value) ? SignExtend64<32>(value) : value;
  if (meant < operand.lowest || meant > operand.highest ||
      (operand.kind == OperandKind::pc_relative && meant % 2 != 0)) {
    refuse(instruction, operand, value);
  }
  return static_cast<int32_t>(meant);
}

std::unique_ptr<MCRegisterInfo> make_register_info() {
  auto registers = std::make_unique<MCRegisterInfo>();
  InitLacunaMCRegisterInfo(registers.get(), Lacuna::X1);
  return registers;
}

LacunaMCCodeEmitter::LacunaMCCodeEmitter(const MCContext& context)
    : context_(context), infos_(Lacuna::INSTRUCTION_LIST_END) {
  MCInstrInfo instructions;
  InitLacunaMCInstrInfo(&instructions);
  for (unsigned opcode = 0; opcode < infos_.size(); ++opcode) {
    if (instructions.get(opcode).getSize() == 0) continue;
    infos_[opcode] = &lacuna::info_of(decode(word_of(opcode, 0, 0))->opcode);
  }
}

uint32_t LacunaMCCodeEmitter::word_of(unsigned opcode, unsigned index, int64_t value) const {
  MCInst instruction;
  instruction.setOpcode(opcode);
  for (unsigned other = 0; other < max_operands; ++other) {
    instruction.addOperand(MCOperand::createImm(other == index ? value : 0));
  }
  SmallVector<MCFixup, 0> none;
  return getBinaryCodeForInstr(instruction, none, *context_.getSubtargetInfo());
}

uint32_t LacunaMCCodeEmitter::operand_bits(unsigned opcode, unsigned index, int64_t value) const {
  return word_of(opcode, index, value) & ~info_of(opcode).mask;
}

uint64_t LacunaMCCodeEmitter::getMachineOpValue(const MCInst& /*instruction*/,
                                                const MCOperand& operand,
                                                SmallVectorImpl<MCFixup>& fixups,
                                                const MCSubtargetInfo& /*subtarget*/) const {
  if (operand.isReg()) return context_.getRegisterInfo()->getEncodingValue(operand.getReg());
  if (operand.isImm()) return operand.getImm();
  const auto* late = static_cast<const LateOperand*>(operand.getExpr());
  const bool relative =
      info_of(late->opcode).operands[late->index].kind == OperandKind::pc_relative;
  fixups.push_back(
      MCFixup::create(0, late, static_cast<MCFixupKind>(relative ? relative_fixup : absolute_fixup),
                      late->location));
  return 0;
}

void LacunaMCCodeEmitter::encodeInstruction(const MCInst& instruction, SmallVectorImpl<char>& code,
                                            SmallVectorImpl<MCFixup>& fixups,
                                            const MCSubtargetInfo& subtarget) const {
  const uint32_t word = getBinaryCodeForInstr(instruction, fixups, subtarget);
  support::endian::write<uint32_t>(code, word ^ instruction.getFlags(), endianness::little);
}

}  // namespace lacuna::mc
