// The framing of gdb's remote protocol: $payload#checksum, acknowledgements and Ctrl-C.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace lacuna::gdb {

/// The longest payload that either side may send.
inline constexpr size_t max_payload_bytes = 0x4000;

struct Event {
  enum class Kind : uint8_t { packet, damaged_packet, interrupt, resend };

  Kind kind;
  /// Of a packet, with its escapes undone.
  std::string payload;
};

class PacketParser {
 public:
  /// Takes the next byte from gdb, and returns what that completes.
  std::optional<Event> feed(char byte);

 private:
  enum class State : uint8_t { between, payload, escaped, checksum };

  State state_ = State::between;
  std::string payload_;
  std::string checksum_;
  uint8_t sum_ = 0;
};

/// The bytes that carry a payload, which may be binary.
std::string frame(std::string_view payload);

}  // namespace lacuna::gdb
