// Instruction words, from the encoder that llvm-tblgen generates. An operand that is not known yet
// becomes a fixup, which the same encoder fills in later, so no field's place is written twice.
#pragma once

#include <llvm/MC/MCCodeEmitter.h>
#include <llvm/MC/MCFixup.h>
#include <llvm/MC/MCInst.h>

#include <optional>
#include <string>

#include "assembler/mc/wrapped_expression.h"
#include "isa/instruction.h"

namespace lacuna::mc {

/// Which part of a value an operand holds: RISC-V's relocation operators, and the pair in `call`.
enum class Part : uint8_t { whole, hi, lo, pcrel_hi, pcrel_lo, call };

/// An operand whose value comes from later lines, or from the linker.
class LateOperand final : public WrappedExpression {
 public:
  LateOperand(const llvm::MCExpr* value, Part part, unsigned opcode, unsigned index,
              llvm::SMLoc location)
      : WrappedExpression(value), part(part), index(index), opcode(opcode), location(location) {}

  Part part;
  uint8_t index;
  uint16_t opcode;
  llvm::SMLoc location;
};

enum FixupKind : uint16_t {
  absolute_fixup = llvm::FirstTargetFixupKind,
  /// A branch's distance.
  relative_fixup,
  end_of_fixups,
};

/// The name is the one that the generated code defines a member of. An MCInst's flags are bits to
/// flip in its word, by which `.insn` makes any instruction out of one of the same format.
class LacunaMCCodeEmitter final : public llvm::MCCodeEmitter {
 public:
  explicit LacunaMCCodeEmitter(const llvm::MCContext& context);

  void encodeInstruction(const llvm::MCInst& instruction, llvm::SmallVectorImpl<char>& code,
                         llvm::SmallVectorImpl<llvm::MCFixup>& fixups,
                         const llvm::MCSubtargetInfo& subtarget) const override;

  const InstructionInfo& info_of(unsigned opcode) const { return *infos_[opcode]; }

  /// The bits that one operand sets in the word.
  uint32_t operand_bits(unsigned opcode, unsigned index, int64_t value) const;

 private:
  uint32_t word_of(unsigned opcode, unsigned index, int64_t value) const;

  uint64_t getBinaryCodeForInstr(const llvm::MCInst&, llvm::SmallVectorImpl<llvm::MCFixup>&,
                                 const llvm::MCSubtargetInfo&) const;
  uint64_t getMachineOpValue(const llvm::MCInst& instruction, const llvm::MCOperand& operand,
                             llvm::SmallVectorImpl<llvm::MCFixup>& fixups,
                             const llvm::MCSubtargetInfo& subtarget) const;

  const llvm::MCContext& context_;
  /// By LLVM's opcode; null for pseudo-instructions.
  std::vector<const InstructionInfo*> infos_;
};

/// The value that an operand holds for a constant. Raises an Error with the range if it cannot.
int32_t operand_value(const InstructionInfo& instruction, unsigned index, Part part, int64_t value);

}  // namespace lacuna::mc
