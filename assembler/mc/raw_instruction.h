#pragma once

#include "assembler/mc/instruction_writer.h"
#include "assembler/mc/operand_parser.h"

namespace lacuna::mc {

/// `.insn`, as in GNU as: an instruction by its format and fields, or by its whole word.
void parse_raw_instruction(llvm::MCAsmParser& parser, OperandParser& operand_parser,
                           InstructionWriter& writer, llvm::SMLoc directive);

}  // namespace lacuna::mc
