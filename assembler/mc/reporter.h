// Collects the diagnostics of LLVM and our own, and puts each at the place where it was written.
#pragma once

#include <functional>
#include <set>
#include <string>

#include "assembler/mc/source_map.h"

namespace lacuna::mc {

class Reporter {
 public:
  /// `stop_parser` is called once there is no use in going on.
  Reporter(llvm::SourceMgr& sources, SourceMap& map, bool compiled,
           std::function<void()> stop_parser)
      : sources_(sources), map_(map), compiled_(compiled), stop_parser_(std::move(stop_parser)) {}

  void add(llvm::SourceMgr::DiagKind kind, llvm::SMLoc location, llvm::StringRef message);
  void stop_at_next_error() { stopping_ = true; }

  bool failed() const { return errors_ > 0; }
  bool stopped() const { return stopped_; }
  const std::string& text() const { return text_; }

 private:
  std::string render(std::string_view severity, llvm::SMLoc location, llvm::StringRef message);
  void add_note(llvm::SMLoc location, llvm::StringRef message);
  void tell(std::string_view severity, llvm::SMLoc location, llvm::StringRef message);

  llvm::SourceMgr& sources_;
  SourceMap& map_;
  bool compiled_;
  std::function<void()> stop_parser_;
  std::string text_;
  /// A fault in a repeated body is told once.
  std::set<std::string> told_;
  llvm::SMLoc last_error_;
  unsigned errors_ = 0;
  unsigned errors_told_ = 0;
  unsigned notes_allowed_ = 0;
  bool stopping_ = false;
  bool stopped_ = false;
};

}  // namespace lacuna::mc
