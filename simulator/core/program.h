// A linked ELF file, checked and decoded. It never changes, so many machines can share it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "isa/descriptor.h"
#include "isa/formats/format.h"
#include "isa/instruction.h"
#include "simulator/memory/address_range.h"

namespace lacuna {

struct Segment {
  AddressRange range;
  /// Its first bytes; the rest are 0.
  ByteSpan contents;
  bool writable = false;
};

struct DeclaredTensor {
  std::string name;
  Descriptor descriptor;
  Format format;
  uint32_t descriptor_address = 0;
};

struct Symbol {
  std::string name;
  uint32_t address = 0;
  /// 0 for a plain label.
  uint32_t bytes = 0;
};

struct SourceLocation {
  /// As the line table gives it; empty if the instruction has no line.
  std::string file;
  uint32_t line = 0;
  uint32_t column = 0;
};

class LineTables;

class Program {
 public:
  /// Raises an Error that says why if this is not a program for this version of the ISA.
  explicit Program(Bytes elf);
  ~Program();

  ByteSpan elf() const { return elf_; }
  uint32_t entry() const { return entry_; }
  const std::vector<Segment>& segments() const { return segments_; }
  /// The part of the scratchpad that the program uses.
  AddressRange scratchpad() const { return scratchpad_; }

  /// Every word of `code_range()`, decoded, or nothing where it is illegal.
  const std::vector<std::optional<Instruction>>& code() const { return code_; }
  AddressRange code_range() const { return code_range_; }
  uint32_t address_of(uint32_t instruction) const { return code_range_.begin + 4 * instruction; }

  const std::vector<DeclaredTensor>& tensors() const { return tensors_; }
  /// Raises an Error that lists the tensors if there is none of this name.
  const DeclaredTensor& tensor(std::string_view name) const;
  /// The tensor that a descriptor's `name_address` stands for, if any.
  const DeclaredTensor* tensor_named_at(uint32_t name_address) const;

  /// Sorted by address.
  const std::vector<Symbol>& symbols() const { return symbols_; }
  /// The function that holds this address, or else the last label at or before it, if any.
  const Symbol* symbol_at(uint32_t address) const;
  /// "loop+8"
  std::string name_of_address(uint32_t address) const;

  /// The line that an instruction was written on; inside a macro, the line of the macro's body.
  /// The first call reads the line tables.
  SourceLocation location_of(uint32_t address) const;
  /// The macro calls that it was expanded from, the innermost first.
  std::vector<SourceLocation> macro_calls_of(uint32_t address) const;
  /// The text of a file that `location_of` named: the copy in the ELF file, or else the one on
  /// disk.
  std::optional<std::string> source_text(const std::string& file) const;

  /// An instruction as assembly, with symbols and tensors by name.
  std::string disassemble(uint32_t address) const;

 private:
  friend class ElfReader;

  Bytes elf_;
  uint32_t entry_ = 0;
  std::vector<Segment> segments_;
  AddressRange scratchpad_;
  AddressRange code_range_;
  std::vector<std::optional<Instruction>> code_;
  std::vector<DeclaredTensor> tensors_;
  std::unordered_map<uint32_t, const DeclaredTensor*> tensors_by_name_address_;
  std::vector<Symbol> symbols_;
  /// The symbols that `symbol_at` can return.
  std::vector<const Symbol*> owners_;
  std::unique_ptr<LineTables> lines_;
};

}  // namespace lacuna
