// The numbers that llvm-tblgen gives to registers and instructions.
#pragma once

#include <llvm/MC/MCRegisterInfo.h>

#include <memory>

#define GET_REGINFO_ENUM
#include "assembler/register-info.inc"
#define GET_INSTRINFO_ENUM
#include "assembler/instr-info.inc"

namespace lacuna::mc {

namespace Lacuna = llvm::Lacuna;

std::unique_ptr<llvm::MCRegisterInfo> make_register_info();

}  // namespace lacuna::mc
