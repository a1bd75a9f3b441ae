#pragma once

#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCParser/MCParsedAsmOperand.h>
#include <llvm/MC/MCRegister.h>

#include "assembler/mc/encoder.h"

namespace lacuna::mc {

/// A number, an address or a name, as an instruction has it.
struct Value {
  const llvm::MCExpr* expression = nullptr;
  Part part = Part::whole;
  /// As written.
  llvm::StringRef text;
};

/// A mnemonic, a parenthesis, a register or a value, under the names that the generated matcher
/// uses. Whether a value is in range is checked after matching, where the instruction is known.
class LacunaOperand final : public llvm::MCParsedAsmOperand {
 public:
  LacunaOperand(llvm::StringRef token, llvm::SMLoc start) : value_{.text = token}, start_(start) {}
  LacunaOperand(llvm::MCRegister number, llvm::SMLoc start) : register_(number), start_(start) {}
  LacunaOperand(const Value& value, llvm::SMLoc start) : value_(value), start_(start) {}

  bool isReg() const override { return register_.isValid(); }
  bool isImm() const override { return value_.expression != nullptr; }
  bool isToken() const override { return !isReg() && !isImm(); }
  bool isMem() const override { return false; }

  llvm::StringRef getToken() const { return value_.text; }
  llvm::MCRegister getReg() const override { return register_; }
  const Value& value() const { return value_; }
  llvm::SMLoc getStartLoc() const override { return start_; }
  llvm::SMLoc getEndLoc() const override { return start_; }
  void print(llvm::raw_ostream& out) const override { out << value_.text; }

  void addRegOperands(llvm::MCInst& instruction, unsigned /*count*/) const {
    instruction.addOperand(llvm::MCOperand::createReg(register_));
  }
  void addImmOperands(llvm::MCInst& instruction, unsigned /*count*/) const {
    instruction.addOperand(llvm::MCOperand::createExpr(value_.expression));
  }

 private:
  Value value_;
  llvm::MCRegister register_;
  llvm::SMLoc start_;
};

}  // namespace lacuna::mc
