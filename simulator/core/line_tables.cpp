#include "simulator/core/line_tables.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/DebugInfo/DWARF/DWARFDebugLine.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/FileSystem.h>

#include <algorithm>
#include <deque>
#include <map>

namespace lacuna {
namespace {

namespace dw = llvm::dwarf;

/// How each field of a directory or a file is stored. None if DWARF does not allow one of them.
std::vector<dw::Form> read_forms(const llvm::DataExtractor& data, uint64_t& offset) {
  constexpr std::array allowed = {dw::DW_FORM_string, dw::DW_FORM_line_strp, dw::DW_FORM_strp,
                                  dw::DW_FORM_udata,  dw::DW_FORM_data1,     dw::DW_FORM_data2,
                                  dw::DW_FORM_data4,  dw::DW_FORM_data8,     dw::DW_FORM_data16};
  std::vector<dw::Form> forms(data.getU8(&offset));
  for (dw::Form& form : forms) {
    data.getULEB128(&offset);
    const uint64_t code = data.getULEB128(&offset);
    if (!llvm::is_contained(allowed, code)) return {};
    form = static_cast<dw::Form>(code);
  }
  return forms;
}

/// From version 5 on, a line table's header names forms, and LLVM crashes on one that it lacks.
bool has_readable_lines(llvm::DWARFUnit& unit) {
  constexpr uint64_t opcode_base_offset = 17;
  const auto start = dw::toSectionOffset(unit.getUnitDIE().find(dw::DW_AT_stmt_list));
  if (!start) return false;
  const llvm::DataExtractor data(unit.getLineSection().Data, /*IsLittleEndian=*/true, 4);
  uint64_t offset = *start;
  if (data.getU32(&offset) >= dw::DW_LENGTH_lo_reserved) return false;
  if (data.getU16(&offset) < 5) return true;

  offset = *start + opcode_base_offset;
  const uint8_t opcode_base = data.getU8(&offset);
  offset += std::max(opcode_base - 1, 0);
  const std::vector<dw::Form> directory = read_forms(data, offset);
  if (directory.empty()) return false;
  const uint64_t directories = data.getULEB128(&offset);
  if (directories > data.size() / directory.size()) return false;
  for (uint64_t field = 0; field < directories * directory.size(); ++field) {
    llvm::DWARFFormValue::skipValue(directory[field % directory.size()], data, &offset,
                                    {.Version = 5, .AddrSize = 4, .Format = dw::DWARF32});
  }
  return !read_forms(data, offset).empty();
}

}  // namespace

struct LineTables::Contents {
  struct File {
    /// The name as it was given, and a path that works from any folder.
    std::string name;
    std::string path;
    llvm::StringRef embedded_text;
  };
  /// Holds from its address up to the next row's. Without a file, it ends a stretch of code.
  struct Row {
    uint32_t address;
    uint32_t line;
    uint32_t column;
    const File* file;
    /// The macro call that it was expanded from, if any.
    const Row* call = nullptr;

    SourceLocation location() const {
      return file == nullptr ? SourceLocation() : SourceLocation{file->name, line, column};
    }
  };

  std::unique_ptr<llvm::object::ObjectFile> object;
  std::unique_ptr<llvm::DWARFContext> dwarf;
  std::map<std::string, File> files;
  std::vector<Row> rows;
  std::deque<Row> calls;

  const File* add_file(const llvm::DWARFDebugLine::LineTable& table, uint64_t index,
                       llvm::StringRef working_folder) {
    using Kind = llvm::DILineInfoSpecifier::FileLineInfoKind;
    File file;
    if (!table.getFileNameByIndex(index, working_folder, Kind::RelativeFilePath, file.name) ||
        !table.getFileNameByIndex(index, working_folder, Kind::AbsoluteFilePath, file.path)) {
      return nullptr;
    }
    file.embedded_text = llvm::dwarf::toStringRef(table.Prologue.getFileNameEntry(index).Source);
    return &files.try_emplace(file.name, file).first->second;
  }

  /// In assembly, discriminators tell of macro calls: see assembler/mc/line_table.h.
  void add_rows(const llvm::DWARFDebugLine::LineTable& table, llvm::DWARFUnit& unit) {
    const bool is_assembly =
        llvm::dwarf::toUnsigned(unit.getUnitDIE().find(llvm::dwarf::DW_AT_language)) ==
        llvm::dwarf::DW_LANG_Mips_Assembler;
    std::vector<const Row*> open_calls;
    std::map<uint64_t, const File*> numbered;
    for (const llvm::DWARFDebugLine::Row& row : table.Rows) {
      const auto [entry, is_new] = numbered.try_emplace(row.File);
      if (is_new) entry->second = add_file(table, row.File, unit.getCompilationDir());
      const size_t depth = is_assembly ? row.Discriminator : 0;
      if (depth < open_calls.size()) open_calls.resize(depth);
      if (depth > open_calls.size() && !rows.empty()) {
        open_calls.push_back(&calls.emplace_back(rows.back()));
      }
      rows.push_back({static_cast<uint32_t>(row.Address.Address), row.Line, row.Column,
                      row.EndSequence || row.Line == 0 ? nullptr : entry->second,
                      open_calls.empty() ? nullptr : open_calls.back()});
    }
  }

  Row row_at(uint32_t address) const {
    const auto after = std::ranges::upper_bound(rows, address, {}, &Row::address);
    return after == rows.begin() ? Row() : after[-1];
  }

  explicit Contents(ByteSpan elf) {
    const llvm::MemoryBufferRef buffer(llvm::toStringRef({elf.data(), elf.size()}), "");
    auto opened = llvm::expectedToOptional(llvm::object::ObjectFile::createELFObjectFile(buffer));
    if (!opened) return;
    object = std::move(*opened);
    dwarf = llvm::DWARFContext::create(*object, llvm::DWARFContext::ProcessDebugRelocations::Ignore,
                                       nullptr, "", llvm::consumeError, llvm::consumeError);
    for (const auto& unit : dwarf->compile_units()) {
      if (!has_readable_lines(*unit)) continue;
      const auto table =
          llvm::expectedToOptional(dwarf->getLineTableForUnit(unit.get(), llvm::consumeError));
      if (table && *table != nullptr) add_rows(**table, *unit);
    }
    // Where one stretch ends and another begins, the beginning must come last.
    std::ranges::stable_sort(
        rows, {}, [](const Row& row) { return std::pair(row.address, row.file != nullptr); });
  }
};

LineTables::LineTables(ByteSpan elf) : elf_(elf) {}
LineTables::~LineTables() = default;

const LineTables::Contents& LineTables::contents() {
  std::call_once(read_once_, [this] { contents_ = std::make_unique<Contents>(elf_); });
  return *contents_;
}

SourceLocation LineTables::location_of(uint32_t address) {
  return contents().row_at(address).location();
}

std::vector<SourceLocation> LineTables::macro_calls_of(uint32_t address) {
  std::vector<SourceLocation> locations;
  for (const auto* call = contents().row_at(address).call; call != nullptr; call = call->call) {
    if (call->file != nullptr) locations.push_back(call->location());
  }
  return locations;
}

std::optional<std::string> LineTables::source_text(const std::string& file) {
  const auto found = contents().files.find(file);
  if (found == contents().files.end()) return std::nullopt;
  if (!found->second.embedded_text.empty()) return found->second.embedded_text.str();

  // An ELF file may name any file on the host, and a report is something that people pass on. So
  // only what is plainly source text is read.
  const llvm::StringRef path = found->second.path;
  const bool is_source =
      std::ranges::any_of(std::array{".s", ".asm", ".inc", ".c", ".h"},
                          [&](auto end) { return path.ends_with_insensitive(end); });
  if (!is_source || !llvm::sys::fs::is_regular_file(path)) return std::nullopt;
  const auto text = llvm::MemoryBuffer::getFile(path);
  return text ? std::optional((*text)->getBuffer().str()) : std::nullopt;
}

}  // namespace lacuna
