// Finds the file and line that text was written on. LLVM parses each expansion of a macro or a
// repetition from a copy of its body, and forgets where the body stood.
#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/Support/SourceMgr.h>

#include <map>
#include <optional>
#include <vector>

namespace lacuna::mc {

inline constexpr llvm::StringRef byte_order_mark = "\xEF\xBB\xBF";

struct Place {
  /// An index into SourceMap::files().
  uint32_t file = 0;
  uint32_t line = 0;
  uint32_t column = 0;
};

/// Where the text of an expansion comes from.
struct Body {
  Place start;
  /// The line breaks in it, after which a repetition is at its start again.
  uint32_t lines = 0;
  /// Lines that precede it in the expansion.
  uint32_t added_lines = 0;
  /// The statement that it was expanded for.
  llvm::SMLoc origin;
  bool is_macro = false;
};

using Calls = llvm::SmallVector<llvm::SMLoc, 4>;

class SourceMap {
 public:
  explicit SourceMap(llvm::SourceMgr& sources) : sources_(sources) {}

  /// The buffer that holds a location; 0 if none does.
  unsigned buffer_of(llvm::SMLoc location);
  llvm::StringRef text_of(unsigned buffer) const;
  llvm::StringRef name_of(unsigned buffer) const;

  /// Whether a name occurs as a whole word in any text that was read.
  bool mentions(llvm::StringRef name) const;

  /// The buffer need not exist yet.
  void set_body(unsigned buffer, const Body& body) { entry(buffer).body = body; }

  Place place_of(llvm::SMLoc location);
  /// The macro calls that a location was expanded from, the outermost first.
  Calls calls_of(llvm::SMLoc location);
  /// The line around a location, with a macro's arguments filled in, that `place_of`'s column is
  /// in.
  std::string line_at(llvm::SMLoc location);

  /// A buffer for each file that a place has been asked for in. The first is the main file.
  const std::vector<unsigned>& files() const { return files_; }

 private:
  struct Entry {
    std::optional<Body> body;
    std::optional<uint32_t> file;
  };

  Entry& entry(unsigned buffer);
  std::optional<Body> body_of(unsigned buffer);
  uint32_t file_of(unsigned buffer);
  /// From the start of a line to the end of its buffer.
  llvm::StringRef from_line(unsigned buffer, uint32_t line) const;

  llvm::SourceMgr& sources_;
  std::vector<Entry> entries_;
  /// SourceMgr searches its buffers one by one, and there is one for every expansion.
  std::map<const char*, unsigned> buffer_starts_;
  unsigned indexed_buffers_ = 0;
  unsigned last_buffer_ = 1;
  std::vector<unsigned> files_ = {1};
  llvm::StringMap<uint32_t> file_numbers_;
};

}  // namespace lacuna::mc
