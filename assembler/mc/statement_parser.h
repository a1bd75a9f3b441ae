// The target's side of LLVM's parser: instructions and our directives.
#pragma once

#include <llvm/MC/MCParser/MCTargetAsmParser.h>

#include "assembler/mc/directives.h"
#include "assembler/mc/reporter.h"

namespace lacuna::mc {

/// Names in camel case are LLVM's, or those of the matcher that llvm-tblgen generates.
class LacunaStatementParser final : public llvm::MCTargetAsmParser {
 public:
  struct Parts {
    Expressions& expressions;
    OperandParser& operands;
    InstructionWriter& writer;
    Directives& directives;
    Reporter& reporter;
  };

  LacunaStatementParser(const llvm::MCTargetOptions& options,
                        const llvm::MCSubtargetInfo& subtarget,
                        const llvm::MCInstrInfo& instructions, const Parts& parts)
      : MCTargetAsmParser(options, subtarget, instructions), parts_(parts) {}

  bool parsePrimaryExpr(const llvm::MCExpr*& result, llvm::SMLoc& end) override {
    return parts_.expressions.parse_primary(result, end);
  }
  bool parseRegister(llvm::MCRegister& number, llvm::SMLoc& start, llvm::SMLoc& end) override;
  llvm::ParseStatus tryParseRegister(llvm::MCRegister& number, llvm::SMLoc& start,
                                     llvm::SMLoc& end) override;
  llvm::ParseStatus parseDirective(llvm::AsmToken directive) override;
  bool ParseInstruction(llvm::ParseInstructionInfo& info, llvm::StringRef mnemonic,
                        llvm::SMLoc location, llvm::OperandVector& operands) override;
  bool MatchAndEmitInstruction(llvm::SMLoc location, unsigned& opcode,
                               llvm::OperandVector& operands, llvm::MCStreamer& streamer,
                               uint64_t& faulty_operand, bool is_inline) override;

 private:
  /// Runs an action, and hands what it raises to LLVM. Returns whether it failed.
  bool attempt(llvm::SMLoc location, llvm::function_ref<void()> action);

  using FeatureBitset = llvm::FeatureBitset;
  using MCInst = llvm::MCInst;
  using OperandVector = llvm::OperandVector;
#define GET_ASSEMBLER_HEADER
#include "assembler/asm-matcher.inc"

  Parts parts_;
};

}  // namespace lacuna::mc
