#include "assembler/mc/reporter.h"

#include "assembler/diagnostic.h"

namespace lacuna::mc {
namespace {

constexpr unsigned max_told = 50;
constexpr unsigned max_errors_with_repeats = 10'000;
constexpr unsigned max_notes = 4;

/// LLVM's wording, where it is about LLVM or says too little.
llvm::StringRef reworded(llvm::StringRef message) {
  if (message == "while in macro instantiation") return "expanded from here";
  if (message == "unknown token in expression") return "expected a number or a symbol";
  if (message == "unexpected token at start of statement") {
    return "expected a label, an instruction or a directive";
  }
  return message.take_front(message.find(" Use -asm-macro-max-nesting-depth"));
}

}  // namespace

std::string Reporter::render(std::string_view severity, llvm::SMLoc location,
                             llvm::StringRef message) {
  const Place place = map_.place_of(location);
  return to_string(Diagnostic{map_.name_of(map_.files()[place.file]).str(), place.line,
                              place.column, severity, reworded(message).str(),
                              map_.line_at(location)});
}

void Reporter::add_note(llvm::SMLoc location, llvm::StringRef message) {
  if (notes_allowed_ == 0) return;
  --notes_allowed_;
  text_ += render("note", location, message);
}

void Reporter::add(llvm::SourceMgr::DiagKind kind, llvm::SMLoc location, llvm::StringRef message) {
  const bool is_error = kind == llvm::SourceMgr::DK_Error;
  if (!is_error && kind != llvm::SourceMgr::DK_Warning) return add_note(location, message);
  notes_allowed_ = 0;
  // An error without a place, after one with, is its consequence.
  if (stopped_ || (failed() && !location.isValid())) return;
  if (!is_error && told_.size() >= max_told) return;

  const std::string rendered = render(is_error ? "error" : "warning", location, message);
  if (told_.insert(rendered).second) {
    text_ += rendered;
    errors_told_ += is_error ? 1 : 0;
    notes_allowed_ = max_notes;
    const unsigned buffer = map_.buffer_of(location);
    if (buffer != 0 && sources_.getParentIncludeLoc(buffer).isValid()) {
      add_note(sources_.getParentIncludeLoc(buffer), "included from here");
    }
  }
  if (!is_error) return;
  const bool too_many = ++errors_ == max_errors_with_repeats || errors_told_ == max_told;
  if (too_many) text_ += render("note", {}, "too many errors; stopping here");
  // A macro that calls itself twice would meet LLVM's limit on nesting a million times.
  if (too_many || stopping_ || message.starts_with("macros cannot be nested")) {
    stopped_ = true;
    stop_parser_();
  }
}

}  // namespace lacuna::mc
