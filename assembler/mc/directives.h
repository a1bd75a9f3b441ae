// The directives that LLVM does not know, and those that we must see before it does.
#pragma once

#include "assembler/mc/expansions.h"
#include "assembler/mc/instruction_writer.h"
#include "assembler/mc/operand_parser.h"
#include "assembler/mc/tensor_directive.h"

namespace lacuna::mc {

struct Directives {
  llvm::MCAsmParser& parser;
  Streamer& streamer;
  Definitions& definitions;
  Expressions& expressions;
  Expansions& expansions;
  LineTable& lines;
  OperandParser& operands;
  InstructionWriter& writer;
  TensorDirective& tensors;

  /// Returns false to leave the directive, whose name has been read, to LLVM.
  bool parse(const llvm::AsmToken& directive);

 private:
  void parse_default();
  void observe(llvm::StringRef name, llvm::SMLoc location);
};

}  // namespace lacuna::mc
