// What happens once the layout is known: late operands are checked and filled in, and the rest
// become RISC-V's relocations.
#pragma once

#include <llvm/MC/MCAsmBackend.h>

#include "assembler/mc/encoder.h"

namespace lacuna::mc {

/// In a `whole_program`, a symbol that is not defined is an error.
std::unique_ptr<llvm::MCAsmBackend> make_backend(const LacunaMCCodeEmitter& encoder,
                                                 bool whole_program);

}  // namespace lacuna::mc
