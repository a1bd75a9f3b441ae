// LLVM's reader of 32-bit ELF files, with its failures as Errors.
#pragma once

#include <llvm/Object/ELFObjectFile.h>

#include "isa/bytes.h"
#include "isa/error.h"

namespace lacuna {

using ElfFile = llvm::object::ELF32LEObjectFile;

template <typename T>
T value_of(llvm::Expected<T> result) {
  if (!result) fail("the ELF file is damaged: {}", llvm::toString(result.takeError()));
  return std::move(*result);
}

/// Raises an Error unless this is a file for 32-bit RISC-V. It refers to `bytes`.
ElfFile open_elf(ByteSpan bytes);

}  // namespace lacuna
