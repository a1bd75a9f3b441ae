#pragma once

#include <memory>
#include <mutex>

#include "simulator/core/program.h"

namespace lacuna {

/// A program's DWARF line tables, read on first use. Damaged ones just give no lines.
class LineTables {
 public:
  explicit LineTables(ByteSpan elf);
  ~LineTables();

  SourceLocation location_of(uint32_t address);
  std::vector<SourceLocation> macro_calls_of(uint32_t address);
  std::optional<std::string> source_text(const std::string& file);

 private:
  struct Contents;
  const Contents& contents();

  ByteSpan elf_;
  std::once_flag read_once_;
  std::unique_ptr<Contents> contents_;
};

}  // namespace lacuna
