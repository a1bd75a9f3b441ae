#include "simulator/debug/gdb_packets.h"

#include <fmt/core.h>
#include <llvm/ADT/StringRef.h>

#include <numeric>
#include <utility>

namespace lacuna::gdb {
namespace {

constexpr char escape = '}';
constexpr char escape_mask = 0x20;
constexpr char control_c = 0x03;

}  // namespace

std::optional<Event> PacketParser::feed(char byte) {
  if (byte == '$' && state_ != State::escaped) {
    *this = {};
    state_ = State::payload;
  } else if (state_ == State::between) {
    if (byte == control_c) return Event{Event::Kind::interrupt};
    if (byte == '-') return Event{Event::Kind::resend};
  } else if (state_ == State::checksum) {
    checksum_ += byte;
    if (checksum_.size() < 2) return std::nullopt;
    state_ = State::between;
    uint8_t expected = 0;
    const bool is_whole = !llvm::StringRef(checksum_).getAsInteger(16, expected) &&
                          expected == sum_ && payload_.size() <= max_payload_bytes;
    return is_whole ? Event{Event::Kind::packet, std::exchange(payload_, {})}
                    : Event{Event::Kind::damaged_packet};
  } else if (byte == '#' && state_ == State::payload) {
    state_ = State::checksum;
  } else {
    sum_ += byte;
    const bool was_escaped = std::exchange(state_, State::payload) == State::escaped;
    if (byte == escape && !was_escaped) {
      state_ = State::escaped;
    } else if (payload_.size() <= max_payload_bytes) {
      payload_ += was_escaped ? static_cast<char>(byte ^ escape_mask) : byte;
    }
  }
  return std::nullopt;
}

std::string frame(std::string_view payload) {
  std::string escaped;
  for (const char byte : payload) {
    const bool is_special = std::string_view("$#}*").find(byte) != std::string_view::npos;
    if (is_special) escaped += escape;
    escaped += is_special ? static_cast<char>(byte ^ escape_mask) : byte;
  }
  return fmt::format("${}#{:02x}", escaped,
                     std::accumulate(escaped.begin(), escaped.end(), 0U) % 256);
}

}  // namespace lacuna::gdb
