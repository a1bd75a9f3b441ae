#include "simulator/profile/wording.h"

#include <fmt/core.h>
#include <llvm/Support/JSON.h>

namespace lacuna::wording {
namespace {

/// Three digits in the largest of the units that leaves at least 1.
std::string scaled(double value, double step, std::initializer_list<std::string_view> units) {
  const auto* unit = units.begin();
  for (; value >= step && unit + 1 != units.end(); ++unit) value /= step;
  const int decimals = unit == units.begin() || value >= 100 ? 0 : value >= 10 ? 1 : 2;
  return fmt::format("{:.{}f} {}", value, decimals, *unit);
}

std::string valid_utf8(std::string_view text) {
  return llvm::json::isUTF8(text) ? std::string(text) : llvm::json::fixUTF8(text);
}

}  // namespace

std::string grouped(uint64_t count) {
  if (count < 1000) return std::to_string(count);
  return fmt::format("{},{:03}", grouped(count / 1000), count % 1000);
}

std::string percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

std::string bytes(uint64_t count) { return scaled(count, 1024, {"B", "KiB", "MiB", "GiB", "TiB"}); }

std::string energy(double picojoules) {
  return scaled(picojoules, 1000, {"pJ", "nJ", "µJ", "mJ", "J"});
}

std::string duration(uint64_t cycles, double clock_mhz) {
  return scaled(cycles * 1000.0 / clock_mhz, 1000, {"ns", "µs", "ms", "s"});
}

std::string_view statement_of(std::string_view line) {
  return llvm::StringRef(line).take_front(std::min(line.find(" #"), line.find("\t#"))).rtrim();
}

std::string printable(std::string_view text) {
  constexpr size_t tab_columns = 8;
  std::string result;
  for (const uint8_t byte : valid_utf8(text)) {
    if (byte == '\t') {
      result.append(tab_columns - result.size() % tab_columns, ' ');
    } else if (byte < 0x20 || byte == 0x7F) {
      result += fmt::format("\\x{:02x}", byte);
    } else if (byte < 0xA0 && result.ends_with('\xC2')) {
      // U+0080 to U+009F are control characters too.
      result.pop_back();
      result += fmt::format("\\u{:04x}", byte);
    } else {
      result += static_cast<char>(byte);
    }
  }
  return result;
}

std::string json_string(std::string_view text) {
  std::string result = "\"";
  for (const uint8_t byte : valid_utf8(text)) {
    if (byte < 0x20 || byte == '<') {
      result += fmt::format("\\u{:04x}", byte);
      continue;
    }
    if (byte == '"' || byte == '\\') result += '\\';
    result += static_cast<char>(byte);
  }
  return result + '"';
}

}  // namespace lacuna::wording
