#pragma once

#include <llvm/Object/ELF.h>

#include "simulator/core/program.h"

namespace lacuna {

/// Fills a Program from its ELF file, of which it trusts nothing.
class ElfReader {
 public:
  explicit ElfReader(Program& program);
  void read();

 private:
  using File = llvm::object::ELF32LEFile;

  void check_header() const;
  void check_version(const File::Elf_Shdr& section) const;
  void read_segments();
  void read_sections();
  void read_code();
  void read_tensors(const File::Elf_Shdr& section);
  void read_symbols(const File::Elf_Shdr& section);
  /// The file's bytes from an address to the end of its segment.
  ByteSpan contents_from(uint32_t address) const;

  Program& program_;
  File file_;
};

}  // namespace lacuna
