#include "isa/files.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Signals.h>
#include <llvm/Support/raw_ostream.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <optional>
#include <random>
#include <set>

#include "isa/error.h"

namespace lacuna {

namespace {

namespace fs = llvm::sys::fs;

/// /dev/stdout may lead to a file, which has to be added to and not replaced.
std::optional<int> standard_stream_at(const fs::file_status& file) {
  for (const int descriptor : {STDOUT_FILENO, STDERR_FILENO}) {
    fs::file_status stream;
    if (!fs::status(descriptor, stream) && fs::equivalent(stream, file)) return descriptor;
  }
  return std::nullopt;
}

}  // namespace

bool is_pipe(const std::string& path) {
  return fs::get_file_type(path) == fs::file_type::fifo_file;
}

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
  /// The file that is to replace it, while there is one.
  llvm::SmallString<256> temporary;
  std::optional<llvm::raw_fd_ostream> stream;

  void check(std::error_code error) const {
    if (error) fail("cannot write '{}': {}", path, error.message());
  }

  /// LLVM's own temporary files take each '%' in a folder's name for a place to put a digit.
  void open_temporary(unsigned permissions) {
    if (fs::real_path(path, target)) target = path;
    llvm::SmallString<256> name = llvm::sys::path::parent_path(target);
    llvm::sys::path::append(name, fmt::format(".lacuna-{:08x}.part", std::random_device()()));
    int descriptor = -1;
    check(fs::openFileForWrite(name, descriptor, fs::CD_CreateNew, fs::OF_None, permissions));
    stream.emplace(descriptor, /*shouldClose=*/true);
    temporary = name;
    llvm::sys::RemoveFileOnSignal(temporary);
  }

  /// Some file systems report a full disk only when the file is closed.
  std::error_code close() {
    temporary.empty() ? stream->flush() : stream->close();
    const std::error_code error = stream->error();
    stream->clear_error();
    stream.reset();
    return error;
  }

  ~State() {
    if (stream) std::ignore = close();
    if (temporary.empty()) return;
    std::ignore = fs::remove(temporary);
    llvm::sys::DontRemoveFileOnSignal(temporary);
  }
};

OutputFile::OutputFile(const std::string& path, Mode mode) : state_(std::make_unique<State>()) {
  State& state = *state_;
  state.path = path;
  const unsigned execute = mode == Mode::executable ? fs::all_exe : fs::no_perms;
  fs::file_status existing;
  if (fs::status(path, existing)) {
    state.open_temporary(fs::all_read | fs::all_write | execute);
  } else if (const std::optional<int> descriptor = standard_stream_at(existing)) {
    std::fflush(stdout);
    state.stream.emplace(*descriptor, /*shouldClose=*/false);
  } else if (fs::is_regular_file(existing)) {
    state.check(fs::access(path, fs::AccessMode::Write));
    state.open_temporary(existing.permissions() | execute);
  } else {
    std::error_code error;
    state.stream.emplace(path, error);
    state.check(error);
  }
}

OutputFile::~OutputFile() = default;

void OutputFile::write(std::string_view text) {
  *state_->stream << text;
  state_->check(state_->stream->error());
}

void OutputFile::write(ByteSpan bytes) { write(FileContents{bytes}.text()); }

void OutputFile::commit() {
  State& state = *state_;
  state.check(state.close());
  if (!state.temporary.empty()) state.check(fs::rename(state.temporary, state.target));
}

void check_keeps_source(const std::string& output, const std::string& source) {
  if (fs::is_regular_file(source) && fs::equivalent(output, source)) {
    fail("writing '{}' would replace the source, '{}'", output, source);
  }
}

void check_output_files(const std::vector<std::string>& paths) {
  std::set<std::string> places;
  for (const std::string& path : paths) {
    // Opening a pipe would wait for its reader, and closing it would send that reader away.
    fs::file_status existing;
    if (!fs::status(path, existing) && fs::is_other(existing)) continue;
    const OutputFile trial(path);
    std::error_code error;
    const std::filesystem::path place =
        std::filesystem::weakly_canonical(std::filesystem::absolute(path), error);
    if (!error && !places.insert(place.string()).second) {
      fail("'{}' is named for two outputs, and one would replace the other", path);
    }
  }
}

}  // namespace lacuna
