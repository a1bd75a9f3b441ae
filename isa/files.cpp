#include "isa/files.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>

#include <optional>

#include "isa/error.h"

namespace lacuna {

namespace fs = llvm::sys::fs;

FileContents read_file(const std::string& path) {
  // A device such as /dev/zero has no end.
  if (fs::get_file_type(path) == fs::file_type::character_file) {
    fail("cannot read '{}': it is a device, not a file", path);
  }
  auto opened = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                            /*RequiresNullTerminator=*/false);
  if (!opened) fail("cannot read '{}': {}", path, opened.getError().message());
  std::shared_ptr<llvm::MemoryBuffer> buffer = std::move(*opened);
  const ByteSpan bytes(buffer->getBuffer().bytes_begin(), buffer->getBufferSize());
  return {bytes, std::move(buffer)};
}

struct OutputFile::State {
  std::string path;
  /// What `path` leads to, so that writing through a link keeps the link.
  llvm::SmallString<256> target;
  std::optional<fs::TempFile> temporary;
  std::optional<llvm::raw_fd_ostream> stream;

  void check(std::error_code error) const {
    if (error) fail("cannot write '{}': {}", path, error.message());
  }

  ~State() {
    if (stream) {
      stream->flush();
      stream->clear_error();
      stream.reset();
    }
    if (temporary) llvm::consumeError(temporary->discard());
  }
};

OutputFile::OutputFile(const std::string& path, Mode mode) : state_(std::make_unique<State>()) {
  State& state = *state_;
  state.path = path;
  fs::file_status existing;
  const bool exists = !fs::status(path, existing);
  if (exists && !fs::is_regular_file(existing)) {
    std::error_code error;
    state.stream.emplace(path, error);
    state.check(error);
    return;
  }
  if (exists) state.check(fs::access(path, fs::AccessMode::Write));
  if (fs::real_path(path, state.target)) state.target = path;
  const unsigned permissions = (exists ? existing.permissions() : fs::all_read | fs::all_write) |
                               (mode == Mode::executable ? fs::all_exe : fs::no_perms);
  auto temporary = fs::TempFile::create(state.target + ".%%%%%%.part", permissions);
  if (!temporary) state.check(llvm::errorToErrorCode(temporary.takeError()));
  state.temporary = std::move(*temporary);
  state.stream.emplace(state.temporary->FD, /*shouldClose=*/false);
}

OutputFile::~OutputFile() = default;

void OutputFile::write(std::string_view text) {
  *state_->stream << text;
  state_->check(state_->stream->error());
}

void OutputFile::write(ByteSpan bytes) { write(FileContents{bytes}.text()); }

void OutputFile::commit() {
  State& state = *state_;
  state.stream->flush();
  state.check(state.stream->error());
  if (!state.temporary) return;
  const std::error_code error = llvm::errorToErrorCode(state.temporary->keep(state.target));
  state.temporary.reset();
  state.check(error);
}

}  // namespace lacuna
