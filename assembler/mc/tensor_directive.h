// `.tensor`: binds dimensions, reserves and fills the data, and writes the descriptor.
#pragma once

#include "assembler/assembler.h"
#include "assembler/mc/expansions.h"
#include "assembler/mc/streamer.h"

namespace lacuna::mc {

/// Raises a SourceError. `name` is a part of the source text.
void check_is_no_register(llvm::StringRef name);

struct TensorDirective {
  llvm::MCAsmParser& parser;
  Streamer& streamer;
  Definitions& definitions;
  Expressions& expressions;
  Expansions& expansions;
  const AssemblyOptions& options;

  std::vector<std::string> names;
  std::vector<std::string> deferred_inputs;
  /// As in Assembly, once `finish` has run.
  std::vector<std::string> measured_inputs;
  std::map<std::string, std::string> deferred_initialisers;
  bool has_open_shape = false;
  uint64_t bytes_to_pack = 0;

  /// Reads up to the statement's end.
  void parse();

  /// Does what must wait for the source's end, such as making global tensors' descriptors global.
  void finish();

 private:
  void define_stand_ins(const std::string& name);
};

}  // namespace lacuna::mc
