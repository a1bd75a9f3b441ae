// Reading and writing users' files. Failures raise an Error that names the file.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "isa/bytes.h"

namespace lacuna {

/// A file's contents, mapped into memory if it is large.
struct FileContents {
  ByteSpan bytes;
  std::shared_ptr<const void> owner;

  std::string_view text() const {
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  }
};

FileContents read_file(const std::string& path);
/// Such a file can be read only once.
bool is_pipe(const std::string& path);

/// A file that appears whole on `commit`, or not at all: until then an older one stays as it is.
/// A device or a pipe, such as /dev/stdout, is written directly.
class OutputFile {
 public:
  enum class Mode : bool { plain, executable };

  explicit OutputFile(const std::string& path, Mode mode = Mode::plain);
  ~OutputFile();

  void write(std::string_view text);
  void write(ByteSpan bytes);
  void commit();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Raises the Error that opening one of these would, or one if two are the same file.
void check_output_files(const std::vector<std::string>& paths);
/// Raises an Error if writing `output` would destroy `source`.
void check_keeps_source(const std::string& output, const std::string& source);

template <typename Contents>
void write_file(const std::string& path, const Contents& contents,
                OutputFile::Mode mode = OutputFile::Mode::plain) {
  OutputFile file(path, mode);
  file.write(contents);
  file.commit();
}

}  // namespace lacuna
