// Running the assembler, the compiler and the linker, and the files that pass between them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "isa/bytes.h"

namespace lacuna {

/// A file in memory that child processes can open. Having no name on any disk, it cannot be left
/// behind, however the process ends.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view contents = {});
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();

  std::string path() const;
  Bytes bytes() const;
  std::string text() const;

 private:
  int descriptor_;
};

/// The path of a program on PATH. Raises an Error that names the Debian package if there is none.
std::string find_tool(std::string_view program, std::string_view role, std::string_view package);

/// Splits at white space.
std::vector<std::string> words_of(std::string_view text);

struct ToolResult {
  bool succeeded = false;
  /// What it wrote to standard error.
  std::string messages;
  /// The signal that killed it, in words, if one did.
  std::string cause_of_death;
};

/// Standard output goes to `output` if there is one, and else joins the messages.
ToolResult run_tool(const std::string& program, const std::vector<std::string>& arguments,
                    const MemoryFile* output = nullptr);

}  // namespace lacuna
