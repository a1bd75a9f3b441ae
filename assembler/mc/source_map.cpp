#include "assembler/mc/source_map.h"

#include <llvm/ADT/StringExtras.h>

namespace lacuna::mc {
namespace {

size_t indentation_of(llvm::StringRef line) {
  return line.take_while([](char letter) { return letter == ' ' || letter == '\t'; }).size();
}

}  // namespace

llvm::StringRef SourceMap::text_of(unsigned buffer) const {
  return sources_.getMemoryBuffer(buffer)->getBuffer();
}

llvm::StringRef SourceMap::name_of(unsigned buffer) const {
  return sources_.getMemoryBuffer(buffer)->getBufferIdentifier();
}

bool SourceMap::mentions(llvm::StringRef name) const {
  for (unsigned buffer = 1; buffer <= sources_.getNumBuffers(); ++buffer) {
    const llvm::StringRef text = text_of(buffer);
    const auto is_in_word = [&](size_t index) {
      return index < text.size() && (llvm::isAlnum(text[index]) || text[index] == '_');
    };
    for (size_t at = text.find(name); at < text.size(); at = text.find(name, at + 1)) {
      if (!is_in_word(at - 1) && !is_in_word(at + name.size())) return true;
    }
  }
  return false;
}

SourceMap::Entry& SourceMap::entry(unsigned buffer) {
  if (buffer >= entries_.size()) entries_.resize(buffer + 1);
  return entries_[buffer];
}

unsigned SourceMap::buffer_of(llvm::SMLoc location) {
  const char* pointer = location.getPointer();
  const auto holds = [&](unsigned buffer) {
    const llvm::StringRef text = text_of(buffer);
    return std::less_equal()(text.begin(), pointer) && std::less_equal()(pointer, text.end());
  };
  if (holds(last_buffer_)) return last_buffer_;
  while (indexed_buffers_ < sources_.getNumBuffers()) {
    ++indexed_buffers_;
    buffer_starts_[text_of(indexed_buffers_).begin()] = indexed_buffers_;
  }
  const auto after = buffer_starts_.upper_bound(pointer);
  if (after == buffer_starts_.begin() || !holds(std::prev(after)->second)) return 0;
  return last_buffer_ = std::prev(after)->second;
}

std::optional<Body> SourceMap::body_of(unsigned buffer) {
  // A repetition that failed leaves its body to whichever buffer comes next.
  return name_of(buffer) == "<instantiation>" ? entry(buffer).body : std::nullopt;
}

uint32_t SourceMap::file_of(unsigned buffer) {
  std::optional<uint32_t>& file = entry(buffer).file;
  if (!file) {
    file_numbers_.try_emplace(name_of(1), 0);
    const auto [known, is_new] = file_numbers_.try_emplace(name_of(buffer), files_.size());
    if (is_new) files_.push_back(buffer);
    file = known->second;
  }
  return *file;
}

llvm::StringRef SourceMap::from_line(unsigned buffer, uint32_t line) const {
  const char* start = sources_.getBufferInfo(buffer).getPointerForLineNumber(line);
  if (start == nullptr) return {};
  llvm::StringRef text(start, text_of(buffer).end() - start);
  if (line == 1) text.consume_front(byte_order_mark);
  return text;
}

Place SourceMap::place_of(llvm::SMLoc location) {
  const unsigned buffer = buffer_of(location);
  if (buffer == 0) return {};
  const uint32_t line = sources_.getBufferInfo(buffer).getLineNumber(location.getPointer());
  const llvm::StringRef text = from_line(buffer, line);
  const auto offset = static_cast<uint32_t>(std::max(location.getPointer() - text.begin(), 0L));
  const std::optional<Body> body = body_of(buffer);
  if (!body) return {file_of(buffer), line, offset + 1};

  Place place = body->start;
  const uint32_t lines_in = line - std::min(line, body->added_lines + 1);
  const uint32_t lines_down = body->lines == 0 ? 0 : lines_in % body->lines;
  place.line += lines_down;
  // The copy of a body begins at its first word, without the indentation.
  if (lines_down > 0) place.column = offset + 1;
  if (lines_down == 0) place.column += offset - std::min<size_t>(offset, indentation_of(text));
  return place;
}

Calls SourceMap::calls_of(llvm::SMLoc location) {
  Calls calls;
  for (unsigned buffer = buffer_of(location); buffer > sources_.getMainFileID();
       buffer = buffer_of(location)) {
    const std::optional<Body> body = body_of(buffer);
    location = body ? body->origin : sources_.getParentIncludeLoc(buffer);
    if (body && body->is_macro) calls.insert(calls.begin(), location);
  }
  return calls;
}

std::string SourceMap::line_at(llvm::SMLoc location) {
  const unsigned buffer = buffer_of(location);
  if (buffer == 0) return "";
  const uint32_t line = sources_.getBufferInfo(buffer).getLineNumber(location.getPointer());
  const llvm::StringRef text =
      from_line(buffer, line).take_until([](char end) { return end == '\n' || end == '\r'; });
  const std::optional<Body> body = body_of(buffer);
  if (!body || place_of(location).line != body->start.line) return text.str();
  const llvm::StringRef written = from_line(files_[body->start.file], body->start.line);
  return (written.take_front(body->start.column - 1) + text.ltrim(" \t")).str();
}

}  // namespace lacuna::mc
