#pragma once

#include <cstdint>

namespace lacuna {

/// The guest's bytes from `begin` up to, but without, `end`. The last page is never mapped, so the
/// end of mapped bytes always fits.
struct AddressRange {
  uint32_t begin = 0;
  uint32_t end = 0;

  constexpr uint32_t bytes() const { return end - begin; }
  constexpr bool empty() const { return begin == end; }
  constexpr bool contains(uint32_t address) const { return address >= begin && address < end; }
  constexpr bool contains(AddressRange other) const {
    return other.begin >= begin && other.end <= end;
  }
  constexpr bool overlaps(AddressRange other) const {
    return begin < other.end && other.begin < end && !empty() && !other.empty();
  }
  constexpr bool operator==(const AddressRange&) const = default;
};

}  // namespace lacuna
