// The assembler's whole interface. LLVM's headers stay behind it.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "isa/bytes.h"

namespace lacuna {

struct AssemblyOptions {
  std::vector<std::string> include_folders;
  /// -D NAME=VALUE
  std::map<std::string, int64_t> definitions;
  /// --in NAME=FILE
  std::map<std::string, std::string> inputs;
  /// Lets a dense input give just its shape, for a caller that will load it straight into memory.
  bool defer_dense_inputs = false;
  /// The same for the large files that dense tensors name, in a program of one source file.
  bool defer_large_initialisers = false;
  /// Where lacuna-as lies, with share/lacuna beside that folder. If empty, the default.
  std::string tool_folder;
  /// Assembly text by file name, for sources that lie on no disk.
  std::map<std::string, std::string> source_texts;
};

/// The running program's folder, or the installation's in a project that uses find_package(Lacuna).
std::string default_tool_folder();

struct Assembly {
  Bytes elf;
  /// Diagnostics that did not stop it, ready to print.
  std::string warnings;
  /// The inputs whose data is not in `elf`, which the caller must load.
  std::vector<std::string> deferred_inputs;
  /// The packed inputs whose data decided a `sizeof` in the source.
  std::vector<std::string> measured_inputs;
  /// By tensor, the initialisers that are not in `elf`, which the caller must load before inputs.
  std::map<std::string, std::string> deferred_initialisers;
};

/// Assembles one file, or compiles a .c file, to an object file. An Error holds every diagnostic,
/// ready to print.
Assembly assemble_object(const std::string& source_file, const AssemblyOptions& options);

/// Assembles the .s and .c files among `files`, and links them with the object files among them.
Assembly build_program(const std::vector<std::string>& files, const AssemblyOptions& options);

/// Text that assembles to the same code.
std::string disassemble(ByteSpan elf);

}  // namespace lacuna
