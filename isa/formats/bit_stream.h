// Bit fields packed least significant bit first, with no gaps.
#pragma once

#include "isa/bytes.h"

namespace lacuna {

/// The widest field that one 64-bit access reaches, wherever in a byte it starts.
inline constexpr unsigned max_field_bits = 56;

constexpr uint64_t low_bits(unsigned count) { return (uint64_t{1} << count) - 1; }

/// Stores a whole word for each field, so it may clear the 8 bytes after the last one.
class BitWriter {
 public:
  explicit BitWriter(uint8_t* start) : start_(start), next_(start) {}

  /// `field` has no bit set above its lowest `bits`.
  void put(uint64_t field, unsigned bits) {
    pending_ |= field << pending_bits_;
    store_unaligned(next_, pending_);
    pending_bits_ += bits;
    next_ += pending_bits_ / 8;
    pending_ >>= pending_bits_ & ~7U;
    pending_bits_ %= 8;
  }

  uint64_t bits() const { return 8 * static_cast<uint64_t>(next_ - start_) + pending_bits_; }

 private:
  uint8_t* start_;
  uint8_t* next_;
  uint64_t pending_ = 0;
  unsigned pending_bits_ = 0;
};

/// The field that starts at bit `position`. Bits past the end of `bytes` read as 0.
inline uint64_t read_field(ByteSpan bytes, uint64_t position, unsigned bits) {
  const size_t first = position / 8;
  uint64_t word = 0;
  if (first + sizeof word <= bytes.size()) {
    word = load_unaligned<uint64_t>(&bytes[first]);
  } else {
    for (size_t byte = bytes.size(); byte > first; --byte) word = word << 8 | bytes[byte - 1];
  }
  return word >> position % 8 & low_bits(bits);
}

}  // namespace lacuna
