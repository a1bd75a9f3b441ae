#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <vector>

namespace lacuna {

/// Lets a vector grow without clearing what a kernel is about to fill, on a cache line's boundary.
template <typename T>
struct BufferAllocator {
  using value_type = T;
  static constexpr std::align_val_t alignment{64};

  BufferAllocator() = default;
  template <typename U>
  BufferAllocator(const BufferAllocator<U>& /*other*/) {}

  T* allocate(size_t count) { return static_cast<T*>(operator new(count * sizeof(T), alignment)); }
  void deallocate(T* block, size_t /*count*/) { operator delete(block, alignment); }
  template <typename U>
  void construct(U* place) {
    new (place) U;
  }
  bool operator==(const BufferAllocator&) const = default;
};

/// `Buffer<T>(n)` and `resize(n)` leave the elements unset; pass a value to set them.
template <typename T>
using Buffer = std::vector<T, BufferAllocator<T>>;

using Bytes = Buffer<uint8_t>;
using ByteSpan = std::span<const uint8_t>;

/// libstdc++ copies byte by byte into a vector with its own allocator, so copy with this.
inline Bytes copy_of(ByteSpan source) {
  Bytes bytes(source.size());
  if (!source.empty()) std::memcpy(bytes.data(), source.data(), source.size());
  return bytes;
}

template <typename T>
T load_unaligned(const uint8_t* source) {
  T value;
  std::memcpy(&value, source, sizeof value);
  return value;
}

template <typename T>
void store_unaligned(uint8_t* destination, const T& value) {
  std::memcpy(destination, &value, sizeof value);
}

constexpr uint64_t divide_up(uint64_t value, uint64_t divisor) {
  return value / divisor + (value % divisor != 0 ? 1 : 0);
}

constexpr uint64_t round_up(uint64_t value, uint64_t multiple) {
  return divide_up(value, multiple) * multiple;
}

}  // namespace lacuna
