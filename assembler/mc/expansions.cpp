#include "assembler/mc/expansions.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCParser/AsmLexer.h>
#include <llvm/MC/MCStreamer.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include "assembler/diagnostic.h"
#include "assembler/mc/source_error.h"
#include "isa/files.h"

namespace lacuna::mc {
namespace {

using llvm::AsmToken;

constexpr uint64_t max_expanded_bytes = uint64_t{64} << 20;
constexpr unsigned max_expansions = 1'000'000;
constexpr unsigned max_includes = 10'000;
constexpr unsigned max_depth = 64;
constexpr int64_t max_repeated_values = int64_t{1} << 20;

[[noreturn]] void refuse(llvm::SMLoc location, const std::string& message) {
  throw SourceError(location, message, /*final=*/true);
}

/// Returns the number of tokens before the statement's end.
size_t skip_statement(llvm::AsmLexer& lexer) {
  size_t tokens = 0;
  for (; !lexer.is(AsmToken::EndOfStatement) && !lexer.is(AsmToken::Eof); lexer.Lex()) ++tokens;
  if (!lexer.is(AsmToken::Eof)) lexer.Lex();
  return tokens;
}

struct ScannedBody {
  llvm::StringRef text;
  /// How many times its most repeated line is sure to be copied, by repetitions within it.
  uint64_t inner_copies = 1;
};

/// From the lexer's token to the matching `.endr`, as LLVM will delimit it.
ScannedBody scan_body(llvm::AsmLexer& lexer) {
  while (lexer.is(AsmToken::Comment)) lexer.Lex();
  const char* start = lexer.getTok().getLoc().getPointer();
  std::vector<uint64_t> copies = {1};
  uint64_t most_copies = 1;
  bool is_certain = true;
  for (; !lexer.is(AsmToken::Eof); skip_statement(lexer)) {
    const llvm::StringRef word = lexer.getTok().getString();
    if (word.starts_with(".if") || word == ".macro" || word == ".exitm") is_certain = false;
    if (word == ".rep" || word == ".rept" || word == ".irp" || word == ".irpc") {
      std::array<AsmToken, 2> next;
      lexer.peekTokens(next);
      const bool is_literal = next[0].is(AsmToken::Integer) && next[1].is(AsmToken::EndOfStatement);
      copies.push_back(
          llvm::SaturatingMultiply<uint64_t>(copies.back(), is_literal ? next[0].getIntVal() : 0));
      if (is_certain) most_copies = std::max(most_copies, copies.back());
    } else if (word == ".endr") {
      copies.pop_back();
      if (copies.empty()) return {{start, static_cast<size_t>(word.data() - start)}, most_copies};
    }
  }
  return {{start, 0}};
}

}  // namespace

void Expansions::count_expansion(llvm::SMLoc directive, uint64_t coming_bytes) {
  const llvm::SourceMgr& sources = parser_.getSourceManager();
  while (counted_buffers_ < sources.getNumBuffers()) {
    expanded_bytes_ += map_.text_of(++counted_buffers_).size();
  }
  if (llvm::SaturatingAdd(expanded_bytes_, coming_bytes) > max_expanded_bytes) {
    refuse(directive, fmt::format("macros, repetitions and includes may expand to at most {} MiB "
                                  "of text, and this goes beyond it",
                                  max_expanded_bytes >> 20));
  }
  if (counted_buffers_ - 1 > max_expansions) {
    refuse(directive,
           fmt::format("macros and repetitions may expand at most {} times", max_expansions));
  }
}

void Expansions::before_macro() { macro_being_defined_ = parser_.getTok().getString().trim('"'); }

void Expansions::parse_macro_marker(llvm::SMLoc directive) {
  const auto number = static_cast<uint64_t>(expressions_.parse_constant());
  const unsigned buffer = map_.buffer_of(directive);
  if (number >= macro_bodies_.size() || map_.text_of(buffer).data() + 1 != directive.getPointer()) {
    fail_at(directive, "unknown directive");
  }
  Body body = macro_bodies_[number];
  body.origin = statement_at_line_end_;
  map_.set_body(buffer, body);
  count_expansion(parser_.getTok().getEndLoc(), 0);
}

void Expansions::at_line_end() {
  statement_at_line_end_ = parser_.getStreamer().getStartTokLoc();
  if (buffer_being_included_ == parser_.getSourceManager().getNumBuffers()) {
    const llvm::StringRef text = map_.text_of(buffer_being_included_);
    if (text.starts_with(byte_order_mark)) {
      static_cast<llvm::AsmLexer&>(parser_.getLexer())
          .setBuffer(text, text.data() + byte_order_mark.size());
    }
  }
  buffer_being_included_ = 0;

  if (macro_being_defined_.empty()) return;
  llvm::MCAsmMacro* macro = parser_.getContext().lookupMacro(macro_being_defined_);
  if (macro == nullptr) return;
  macro_being_defined_ = {};
  if (macro->Body.substr(1).starts_with(macro_marker)) return;
  macro_names_.push_back(macro->Name);
  macro_bodies_.push_back({.start = map_.place_of(location_of(macro->Body)),
                           .lines = UINT32_MAX,
                           .added_lines = 2,
                           .is_macro = true});
  macro->Body = strings_.save("\n" + macro_marker + " " + llvm::Twine(macro_bodies_.size() - 1) +
                              "\n" + macro->Body);
}

int64_t Expansions::peek_count() {
  const AsmToken first = parser_.getTok();
  const int64_t count = expressions_.parse_constant();
  parser_.getLexer().UnLex(AsmToken(AsmToken::Integer, first.getString(), count));
  return count;
}

void Expansions::expect_repetition(llvm::SMLoc directive, uint64_t copies) {
  const unsigned buffer = map_.buffer_of(directive);
  llvm::AsmLexer lexer(*parser_.getContext().getAsmInfo());
  lexer.setBuffer(map_.text_of(buffer), directive.getPointer());
  lexer.Lex();
  skip_statement(lexer);
  const auto [body, inner_copies] = scan_body(lexer);
  count_expansion(directive, llvm::SaturatingMultiply<uint64_t>(
                                 copies, std::max<uint64_t>(body.size() + 1, inner_copies)));
  // A copy takes time even if it is empty, and so leaves no text to count.
  if (body.empty()) expanded_bytes_ += copies;

  const unsigned expansion = parser_.getSourceManager().getNumBuffers() + 1;
  map_.set_body(expansion, {.start = map_.place_of(location_of(body)),
                            .lines = static_cast<uint32_t>(body.count('\n')),
                            .origin = directive});
  depths_[expansion] = depths_[buffer] + 1;
  if (depths_[expansion] > max_depth) {
    refuse(directive, fmt::format("repetitions and includes may nest {} deep", max_depth));
  }
}

void Expansions::before_rept(llvm::SMLoc directive) {
  expect_repetition(directive, std::max<int64_t>(peek_count(), 0));
}

void Expansions::before_irp(llvm::SMLoc directive, bool by_character) {
  llvm::AsmLexer lexer(*parser_.getContext().getAsmInfo());
  lexer.setBuffer(map_.text_of(map_.buffer_of(directive)), directive.getPointer());
  lexer.Lex();
  const size_t tokens = skip_statement(lexer);
  const size_t characters = lexer.getTok().getLoc().getPointer() - directive.getPointer();
  expect_repetition(directive, by_character ? characters : tokens / 2);
}

void Expansions::before_repeated_data() {
  const llvm::SMLoc location = parser_.getTok().getLoc();
  if (peek_count() > max_repeated_values) {
    fail_at(location, "the count may be at most {}; .fill and .space take more",
            max_repeated_values);
  }
}

std::string Expansions::path_beside(llvm::SMLoc location, llvm::StringRef path) {
  if (llvm::sys::path::is_absolute(path)) return path.str();
  const unsigned file = map_.files()[map_.place_of(location).file];
  llvm::SmallString<128> result = llvm::sys::path::parent_path(map_.name_of(file));
  llvm::sys::path::append(result, path);
  return std::string(result);
}

/// Replaces a file's name with the path that it has beside the source, or in an include folder.
void Expansions::resolve_path() {
  const llvm::SMLoc location = parser_.getTok().getLoc();
  const std::string name = expressions_.parse_string();
  std::vector<std::string> candidates = {path_beside(location, name)};
  if (llvm::sys::path::is_relative(name)) {
    for (const std::string& folder : include_folders_) {
      candidates.push_back(fmt::format("{}/{}", folder, name));
    }
    if (candidates.front() != name) candidates.push_back(name);
  }
  const auto found = std::ranges::find_if(
      candidates, [](const std::string& path) { return llvm::sys::fs::is_regular_file(path); });
  if (found == candidates.end()) {
    fail_at(location, "cannot find the file '{}'; tried {}", name, llvm::join(candidates, ", "));
  }
  read_file(*found);
  parser_.getLexer().UnLex(AsmToken(AsmToken::String, strings_.save(lacuna::quoted(*found))));
}

void Expansions::before_incbin() {
  resolve_path();
  // Its bytes are data, which the streamer bounds, and no text.
  count_expansion(parser_.getLexer().getLoc(), 0);
  ++counted_buffers_;
}

void Expansions::before_include(llvm::SMLoc directive) {
  count_expansion(directive, 0);
  const unsigned buffer = parser_.getSourceManager().getNumBuffers() + 1;
  depths_[buffer] = depths_[map_.buffer_of(directive)] + 1;
  if (depths_[buffer] > max_depth) {
    refuse(directive,
           fmt::format("includes may nest {} deep; does a file include itself?", max_depth));
  }
  if (++includes_ > max_includes) {
    refuse(directive, fmt::format("a source file may have at most {} includes", max_includes));
  }
  resolve_path();
  buffer_being_included_ = buffer;
}

}  // namespace lacuna::mc
