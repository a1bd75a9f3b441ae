#include "assembler/mc/line_table.h"

#include <llvm/MC/MCContext.h>
#include <llvm/Support/FileSystem.h>

namespace lacuna::mc {
namespace {

/// A file up to this size is copied into the table, so that an ELF file alone can be profiled.
constexpr size_t max_embedded_bytes = size_t{1} << 20;

std::optional<llvm::StringRef> embedded(llvm::StringRef text) {
  if (text.size() > max_embedded_bytes || text.contains('\0')) return std::nullopt;
  text.consume_front(byte_order_mark);
  return text;
}

}  // namespace

void LineTable::set_row(llvm::SMLoc location, unsigned depth) {
  const Place place = map_.place_of(location);
  streamer_.getContext().setCurrentDwarfLoc(place.file + 1, place.line,
                                            place.column <= UINT16_MAX ? place.column : 0,
                                            DWARF2_FLAG_IS_STMT, 0, depth);
}

void LineTable::mark(llvm::SMLoc location) {
  if (left_to_source_) return;
  llvm::MCSection* section = streamer_.getCurrentSectionOnly();
  // Each section has its own sequence of rows.
  if (std::exchange(section_, section) != section) calls_.clear();
  const Calls earlier = std::exchange(calls_, map_.calls_of(location));
  unsigned depth = std::ranges::mismatch(calls_, earlier).in1 - calls_.begin();
  for (; depth < calls_.size(); ++depth) {
    set_row(calls_[depth], depth);
    llvm::MCDwarfLineEntry::make(&streamer_, section);
  }
  set_row(location, depth);
}

void LineTable::leave_to_source() {
  if (left_to_source_) return;
  left_to_source_ = true;
  streamer_.getContext().getMCDwarfLineTable(0) = {};
}

void LineTable::finish() {
  llvm::MCContext& context = streamer_.getContext();
  if (left_to_source_ || context.getMCDwarfLineTables().empty()) return;
  llvm::SmallString<128> folder;
  if (!llvm::sys::fs::current_path(folder)) context.setCompilationDir(folder);

  llvm::MCDwarfLineTable& table = context.getMCDwarfLineTable(0);
  llvm::SmallVectorImpl<llvm::MCDwarfFile>& files = table.getMCDwarfFiles();
  files.resize(1);
  for (const unsigned buffer : map_.files()) {
    files.push_back({map_.name_of(buffer).str(), 0, std::nullopt, embedded(map_.text_of(buffer))});
  }
  table.setRootFile(folder, files[1].Name, std::nullopt, files[1].Source);

  // gdb reads a line table only through a compilation unit, which LLVM adds at the very end.
  for (const auto& [section, rows] : table.getMCLineSections().getMCLineEntries()) {
    context.addGenDwarfSection(section);
  }
  context.setDwarfDebugProducer("Lacuna");
  context.setGenDwarfForAssembly(true);
}

}  // namespace lacuna::mc
