#include "assembler/object_symbols.h"

#include "assembler/conventions.h"
#include "assembler/elf_file.h"

namespace lacuna {

ObjectSymbols read_object_symbols(ByteSpan object) {
  const ElfFile file = open_elf(object);
  ObjectSymbols symbols;
  for (const llvm::object::ELFSymbolRef symbol : file.symbols()) {
    if (value_of(symbol.getSection()) == file.section_end()) continue;
    llvm::StringRef name = value_of(symbol.getName());
    if (symbol.getBinding() != llvm::ELF::STB_LOCAL) {
      symbols.has_entry |= llvm::is_contained({entry_symbol, main_symbol}, std::string_view(name));
    }
    if (name.consume_back(descriptor_suffix)) symbols.tensors.push_back(name.str());
  }
  return symbols;
}

}  // namespace lacuna
