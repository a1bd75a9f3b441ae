// The DWARF line table of hand-written source. LLVM's own would give an included file's lines to
// the main file, and an expansion's to the directive that made it.
//
// A row's discriminator is the number of macro calls that it lies in. Each call has a row that
// covers no bytes, so the call of a row is the latest one with a discriminator that is one less.
#pragma once

#include <llvm/MC/MCStreamer.h>

#include "assembler/mc/source_map.h"

namespace lacuna::mc {

class LineTable {
 public:
  LineTable(llvm::MCStreamer& streamer, SourceMap& map) : streamer_(streamer), map_(map) {}

  /// The next instruction was written here.
  void mark(llvm::SMLoc location);

  /// A compiler's output has `.file` and `.loc` for the lines that matter.
  void leave_to_source();

  void finish();

 private:
  void set_row(llvm::SMLoc location, unsigned depth);

  llvm::MCStreamer& streamer_;
  SourceMap& map_;
  bool left_to_source_ = false;
  /// Of the last instruction.
  Calls calls_;
  const llvm::MCSection* section_ = nullptr;
};

}  // namespace lacuna::mc
