// Watches LLVM expand includes, macros and repetitions: finds the files, bounds the work, and
// tells the source map where each expansion's text was written.
#pragma once

#include <llvm/MC/MCParser/MCAsmParser.h>
#include <llvm/Support/StringSaver.h>

#include <string>
#include <vector>

#include "assembler/mc/expressions.h"
#include "assembler/mc/source_map.h"

namespace lacuna::mc {

/// A directive of our own that begins the body of every macro, since LLVM shows no one a call. It
/// follows a blank line, at which LLVM still has the call as its latest statement.
inline constexpr llvm::StringRef macro_marker = ".lacuna.macro";

class Expansions {
 public:
  Expansions(llvm::MCAsmParser& parser, Expressions& expressions, SourceMap& map,
             const std::vector<std::string>& include_folders)
      : parser_(parser), expressions_(expressions), map_(map), include_folders_(include_folders) {}

  // Each of these looks at a directive's operands, and leaves them for LLVM to parse.
  void before_macro();
  void before_rept(llvm::SMLoc directive);
  void before_irp(llvm::SMLoc directive, bool by_character);
  void before_include(llvm::SMLoc directive);
  void before_incbin();
  /// `.ds` and `.dcb` repeat a value in a loop.
  void before_repeated_data();

  void parse_macro_marker(llvm::SMLoc directive);

  /// LLVM leaves the line end after `.endm` and `.include` unread, which is the first chance to see
  /// what they made.
  void at_line_end();

  const std::vector<std::string_view>& macro_names() const { return macro_names_; }

  /// A path as written at a location: relative to the file that holds it.
  std::string path_beside(llvm::SMLoc location, llvm::StringRef path);

 private:
  int64_t peek_count();
  void resolve_path();
  void expect_repetition(llvm::SMLoc directive, uint64_t copies);
  void count_expansion(llvm::SMLoc directive, uint64_t coming_bytes);

  llvm::MCAsmParser& parser_;
  Expressions& expressions_;
  SourceMap& map_;
  const std::vector<std::string>& include_folders_;
  llvm::BumpPtrAllocator allocator_;
  llvm::StringSaver strings_{allocator_};

  llvm::SMLoc statement_at_line_end_;
  llvm::StringRef macro_being_defined_;
  std::vector<std::string_view> macro_names_;
  std::vector<Body> macro_bodies_;
  unsigned buffer_being_included_ = 0;
  /// How deep in includes and repetitions a buffer lies, where that is not 0.
  std::map<unsigned, unsigned> depths_;
  unsigned includes_ = 0;
  unsigned counted_buffers_ = 1;
  uint64_t expanded_bytes_ = 0;
};

}  // namespace lacuna::mc
