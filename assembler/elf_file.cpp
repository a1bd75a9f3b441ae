#include "assembler/elf_file.h"

#include "isa/files.h"

namespace lacuna {
namespace {

void check_alignments(const ElfFile& file) {
  for (const auto& section : value_of(file.getELFFile().sections())) {
    const uint32_t alignment = section.sh_addralign;
    if (llvm::popcount(alignment) > 1) {
      fail("the ELF file is damaged: a section's alignment, {}, is no power of two", alignment);
    }
  }
}

}  // namespace

ElfFile open_elf(ByteSpan bytes) {
  const llvm::StringRef text = FileContents{bytes}.text();
  if (!text.starts_with(llvm::ELF::ElfMagic)) fail("it is not an ELF file");
  const auto [width, order] = llvm::object::getElfArchType(text);
  if (width == llvm::ELF::ELFCLASS32 && order == llvm::ELF::ELFDATA2LSB) {
    ElfFile file = value_of(ElfFile::create({text, ""}));
    check_alignments(file);
    if (file.getELFFile().getHeader().e_machine == llvm::ELF::EM_RISCV) return file;
  }
  fail("it is not for 32-bit RISC-V; compile with --target=riscv32 -march=rv32im");
}

}  // namespace lacuna
