#include "assembler/mc/reporter.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include "assembler/diagnostic.h"

namespace lacuna::mc {
namespace {

constexpr unsigned max_told = 50;
constexpr unsigned max_errors_with_repeats = 1000;
constexpr unsigned max_notes = 4;

std::string unknown_directive(llvm::StringRef text) {
  const llvm::StringRef name = text.take_until(llvm::isSpace);
  return fmt::format(
      "unknown directive '{}'{}", name.str(),
      suggestion_for(name,
                     {".tensor", ".default", ".scratch", ".text",   ".data", ".bss",    ".section",
                      ".globl",  ".equ",     ".set",     ".byte",   ".half", ".word",   ".float",
                      ".ascii",  ".asciz",   ".string",  ".space",  ".zero", ".fill",   ".align",
                      ".balign", ".include", ".incbin",  ".macro",  ".endm", ".rept",   ".endr",
                      ".irp",    ".if",      ".ifdef",   ".ifndef", ".else", ".elseif", ".endif"}));
}

/// Replaces wording that is about LLVM or says too little, and sees through common slips.
std::string reworded(llvm::StringRef message, llvm::StringRef line, size_t position) {
  const llvm::StringRef text = line.substr(position);
  if (!text.empty() && !llvm::isASCII(text.front())) {
    return "this character is not ASCII; pasted text often has such spaces, dashes and quotes";
  }
  if (message.starts_with("unknown instruction") &&
      line.take_front(position).rtrim().ends_with(";")) {
    return message.str() + " (';' separates statements, and '#' starts a comment)";
  }
  if (message == "unknown directive") return unknown_directive(text);
  if (message == "no matching '.endmacro' in definition") return "this .macro has no `.endm`";
  if (message == "no matching '.endr' in definition") return "this repetition has no `.endr`";
  if (message == "unmatched .ifs or .elses") return "the file ends, and an .if has no `.endif`";
  if (message == "unknown token in expression" && text.starts_with("#")) {
    return "expected a number or a symbol; '#' starts a comment, and a number needs no prefix";
  }
  if (message == "unknown token in expression") return "expected a number or a symbol";
  if (message == "unexpected token at start of statement") {
    return "expected a label, an instruction or a directive";
  }
  return message.take_front(message.find(" Use -asm-macro-max-nesting-depth")).str();
}

/// A compiler's output names the place of its source in comments, as "# kernel.c:12:5".
void move_to_original(Diagnostic& diagnostic, llvm::StringRef text_to_end_of_line) {
  const llvm::Regex comment("# ([^#]+):([0-9]+)$");
  diagnostic.line = diagnostic.column = 0;
  llvm::SmallVector<llvm::StringRef, 3> matches;
  for (llvm::StringRef text = text_to_end_of_line; text.contains('\n');) {
    llvm::StringRef line;
    std::tie(text, line) = text.rsplit('\n');
    if (line.ltrim().starts_with(".loc")) line = line.rsplit(':').first;
    if (!comment.match(line, &matches) || matches[2].getAsInteger(10, diagnostic.line)) continue;
    diagnostic.file = matches[1];
    return;
  }
}

}  // namespace

std::string Reporter::render(std::string_view severity, llvm::SMLoc location,
                             llvm::StringRef message) {
  const Place place = map_.place_of(location);
  Diagnostic diagnostic{map_.name_of(map_.files()[place.file]).str(),
                        place.line,
                        place.column,
                        severity,
                        "",
                        map_.line_at(location)};
  diagnostic.message = reworded(message, diagnostic.line_text, place.column - 1);
  if (compiled_ && map_.buffer_of(location) == sources_.getMainFileID()) {
    const llvm::StringRef text = map_.text_of(sources_.getMainFileID());
    move_to_original(diagnostic,
                     text.take_front(text.find('\n', location.getPointer() - text.data())));
  }
  return to_string(diagnostic);
}

void Reporter::add_note(llvm::SMLoc location, llvm::StringRef message) {
  if (notes_allowed_ == 0) return;
  --notes_allowed_;
  text_ += render("note", location, message);
}

void Reporter::tell(std::string_view severity, llvm::SMLoc location, llvm::StringRef message) {
  Calls calls = map_.calls_of(location);
  const bool repeats_label =
      !calls.empty() && message.starts_with("symbol '") && message.ends_with("is already defined");
  const std::string rendered = render(
      severity, location,
      message.str() + (repeats_label ? "; in a macro, number labels: `1:`, and `1b` or `1f`" : ""));
  // One missing dimension would be an error on every line that uses it.
  const bool holds_anywhere = message.contains("has no value");
  if (!told_.insert(holds_anywhere ? message.split(';').first.str() : rendered).second) return;

  text_ += rendered;
  errors_told_ += severity == "error" ? 1 : 0;
  notes_allowed_ = max_notes;
  // The outermost call is the likeliest to be the user's own.
  if (calls.size() > max_notes) calls.erase(calls.begin() + 1, calls.end() - (max_notes - 1));
  for (const llvm::SMLoc call : llvm::reverse(calls)) add_note(call, "expanded from here");
  const unsigned buffer = map_.buffer_of(location);
  if (buffer != 0 && sources_.getParentIncludeLoc(buffer).isValid()) {
    add_note(sources_.getParentIncludeLoc(buffer), "included from here");
  }
}

void Reporter::add(llvm::SourceMgr::DiagKind kind, llvm::SMLoc location, llvm::StringRef message) {
  // LLVM adds these only to some errors, and `tell` to all.
  if (message == "while in macro instantiation") return;
  const bool is_error = kind == llvm::SourceMgr::DK_Error;
  if (!is_error && kind != llvm::SourceMgr::DK_Warning) return add_note(location, message);
  notes_allowed_ = 0;
  // A statement that was under way may have read past the end that we gave the parser.
  if (stopped_) return stop_parser_();
  // An error without a place, after one with, is its consequence.
  if (failed() && !location.isValid()) return;
  if (!is_error && told_.size() >= max_told) return;

  // LLVM follows some errors with a vaguer one at the same place.
  if (!location.isValid() || location != last_error_) {
    tell(is_error ? "error" : "warning", location, message);
  }
  if (!is_error) return;
  last_error_ = location;
  const bool too_many = ++errors_ == max_errors_with_repeats || errors_told_ == max_told;
  if (too_many) text_ += render("note", {}, "too many errors; stopping here");
  // A macro that calls itself twice would meet LLVM's limit on nesting a million times.
  if (too_many || stopping_ || message.starts_with("macros cannot be nested")) {
    stopped_ = true;
    stop_parser_();
  }
}

}  // namespace lacuna::mc
