// Alone in its file, so that the definition that find_package(Lacuna) brings can take its place.

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include "assembler/assembler.h"

namespace lacuna {

std::string default_tool_folder() {
  return llvm::sys::path::parent_path(llvm::sys::fs::getMainExecutable(nullptr, nullptr)).str();
}

}  // namespace lacuna
