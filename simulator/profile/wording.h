// Numbers and users' text as the reports show them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lacuna::wording {

/// "1,234,567"
std::string grouped(uint64_t count);
/// "12.3%"
std::string percent(double share);
/// "1.50 KiB"
std::string bytes(uint64_t count);
/// "12.3 µJ"
std::string energy(double picojoules);
/// "1.23 ms"
std::string duration(uint64_t cycles, double clock_mhz);

/// A line of source without its comment.
std::string_view statement_of(std::string_view line);

/// Valid UTF-8, with tabs expanded and no character that a terminal would obey.
std::string printable(std::string_view text);
/// A JSON string with its quotes, which is also safe within an HTML script element.
std::string json_string(std::string_view text);

}  // namespace lacuna::wording
