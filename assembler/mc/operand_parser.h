#pragma once

#include <llvm/MC/MCParser/MCTargetAsmParser.h>

#include "assembler/mc/expressions.h"
#include "assembler/mc/operand.h"
#include "assembler/mc/streamer.h"

namespace lacuna::mc {

/// Takes a register's name in either case. The result is not valid if it is none.
llvm::MCRegister find_register(llvm::StringRef name);

class OperandParser {
 public:
  OperandParser(llvm::MCAsmParser& parser, Expressions& expressions, Streamer& streamer)
      : parser_(parser), expressions_(expressions), streamer_(streamer) {}

  /// Appends the operands that follow a mnemonic, up to the statement's end.
  void parse_operands(llvm::StringRef mnemonic, llvm::OperandVector& operands);

  /// Reads a register if one comes next.
  llvm::MCRegister parse_register();

 private:
  void parse_operand(llvm::StringRef mnemonic, llvm::OperandVector& operands);
  bool at_base_register();
  Value parse_value(llvm::StringRef mnemonic);
  const llvm::MCExpr* parse_float_bits();
  Part parse_part();

  llvm::MCAsmParser& parser_;
  Expressions& expressions_;
  Streamer& streamer_;
};

}  // namespace lacuna::mc
