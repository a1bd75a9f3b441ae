#include "assembler/subprocess.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Errno.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Program.h>
#include <llvm/Support/raw_ostream.h>
#include <sys/mman.h>
#include <unistd.h>

#include "isa/error.h"
#include "isa/files.h"

namespace lacuna {

MemoryFile::MemoryFile(std::string_view contents) : descriptor_(memfd_create("lacuna", 0)) {
  if (descriptor_ < 0) fail("cannot make a temporary file: {}", llvm::sys::StrError());
  llvm::raw_fd_ostream stream(descriptor_, /*shouldClose=*/false, /*unbuffered=*/true);
  stream << contents;
  if (const std::error_code error = stream.error()) {
    stream.clear_error();
    close(descriptor_);
    fail("cannot write a temporary file: {}", error.message());
  }
}

MemoryFile::~MemoryFile() { close(descriptor_); }

std::string MemoryFile::path() const { return fmt::format("/proc/self/fd/{}", descriptor_); }

Bytes MemoryFile::bytes() const {
  Bytes bytes(lseek(descriptor_, 0, SEEK_END));
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count = pread(descriptor_, &bytes[done], bytes.size() - done, done);
    if (count <= 0) fail("cannot read a temporary file: {}", llvm::sys::StrError());
    done += count;
  }
  return bytes;
}

std::string MemoryFile::text() const { return std::string(FileContents{bytes()}.text()); }

std::string find_tool(std::string_view program, std::string_view role, std::string_view package) {
  const llvm::ErrorOr<std::string> path = llvm::sys::findProgramByName(program);
  if (!path) {
    fail("the {}, {}, is not on PATH; install it with `sudo apt install {}`", role, program,
         package);
  }
  return *path;
}

std::vector<std::string> words_of(std::string_view text) {
  llvm::SmallVector<llvm::StringRef> words;
  llvm::SplitString(text, words);
  return {words.begin(), words.end()};
}

ToolResult run_tool(const std::string& program, const std::vector<std::string>& arguments,
                    const MemoryFile* output) {
  const MemoryFile messages;
  const std::string messages_path = messages.path();
  const std::string output_path = output != nullptr ? output->path() : messages_path;
  std::vector<llvm::StringRef> words = {program};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::string cause;
  bool did_not_start = false;
  const int status = llvm::sys::ExecuteAndWait(
      program, words, std::nullopt, {{}, output_path, messages_path}, 0, 0, &cause, &did_not_start);
  if (did_not_start) fail("cannot start '{}': {}", program, cause);
  ToolResult result{status == 0, messages.text(), cause};
  if (status > 0 && result.messages.empty()) fail("'{}' failed, and cannot write why", program);
  return result;
}

}  // namespace lacuna
