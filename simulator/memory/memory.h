// The guest's address space: one host mapping, and a table that says what each page allows.
#pragma once

#include <llvm/Support/Memory.h>

#include <array>
#include <span>
#include <vector>

#include "isa/abi.h"
#include "isa/bytes.h"
#include "isa/error.h"
#include "simulator/memory/address_range.h"
#include "simulator/memory/derived_cache.h"

namespace lacuna {

/// An access to an address that does not allow it.
class MemoryFault : public Error {
 public:
  using Error::Error;
};

enum class Direction : bool { read, write };

struct MemoryMap {
  /// Everything that can be read, in whole pages.
  std::vector<AddressRange> readable;
  /// The part of that which can also be written.
  std::vector<AddressRange> writable;
  /// Is decoded once, so it cannot be written even where its page can.
  AddressRange code;
};

class Memory {
 public:
  /// Bits of `pages()`. Without its bit, an access takes the slow way, through `check`.
  static constexpr uint8_t quick_load = 1;
  static constexpr uint8_t quick_store = 2;

  /// Who wants the core to see the accesses to a page. The cache minds only stores.
  enum class Watcher : uint8_t { cache = 4, checker = 8, debugger = 16 };

  /// The pages that are not all zero, by address.
  using Contents = std::vector<std::pair<uint32_t, Bytes>>;

  /// Starts out all zero.
  explicit Memory(MemoryMap map);
  Memory(const Memory&) = delete;

  bool allows(int64_t begin, int64_t end, Direction direction) const;
  /// The range from `begin` to `end`, or a MemoryFault. Any empty range is allowed.
  AddressRange check(int64_t begin, int64_t end, Direction direction) const {
    if (begin == end) return {};
    if (!allows(begin, end, direction)) refuse(begin, end, direction);
    return {static_cast<uint32_t>(begin), static_cast<uint32_t>(end)};
  }

  /// Where a mapped address lies in the host. Whoever writes there calls `note_write`.
  uint8_t* host(uint32_t address) const { return first_byte() + (address - first_address_); }
  std::span<uint8_t> span(AddressRange range) const {
    if (range.empty()) return {};
    return {host(range.begin), range.bytes()};
  }
  void note_write(AddressRange range) { cache_.invalidate(range); }
  /// The same for a store of the core's, which may make the next one to its page quick again.
  void note_store(AddressRange range);

  ByteSpan read(uint32_t address, uint32_t bytes) const {
    return span(check(address, int64_t{address} + bytes, Direction::read));
  }
  void write(uint32_t address, ByteSpan bytes);
  /// The C string at `address`, which may have up to `max_length` characters.
  std::string_view read_string(uint32_t address, size_t max_length) const;

  /// For the interpreter: a byte for each page, and the host address of the guest's address 0.
  const uint8_t* pages() const { return static_cast<const uint8_t*>(pages_.base()); }
  uintptr_t origin() const { return reinterpret_cast<uintptr_t>(first_byte()) - first_address_; }
  /// Makes scalar accesses to the range's pages take the slow way, until all who watch have left.
  void watch(AddressRange range, Watcher watcher);
  void unwatch(AddressRange range, Watcher watcher);
  /// The checker need not see accesses within this range. Only the latest few are remembered.
  void exempt(AddressRange range) { exempt_[exemptions_++ % exempt_.size()] = range; }
  /// Whether only the checker keeps an access from being quick, and it lies in such a range.
  bool is_exempt(const uint8_t* pages, uint32_t address, uint32_t bytes, uint8_t quick_bit) const;
  static AddressRange page_of(uint32_t address) {
    const uint32_t begin = address - address % abi::page_bytes;
    return {begin, begin + abi::page_bytes};
  }

  /// Stands in for `pages()` while units are busy. It has only the bits that were granted since,
  /// for pages on which the core's accesses were found to conflict with nothing in flight.
  const uint8_t* granted_pages() const { return pages() + page_count; }
  void grant(uint32_t address, uint8_t quick_bit);
  void revoke_grants() {
    for (uint8_t* page : grants_) *page = 0;
    grants_.clear();
  }

  DerivedCache& cache() { return cache_; }

  Contents contents() const;
  void restore(const Contents& contents);

 private:
  static constexpr size_t page_count = (uint64_t{1} << 32) / abi::page_bytes;

  uint8_t* first_byte() const { return static_cast<uint8_t*>(bytes_.base()); }
  std::span<uint8_t> pages_of(AddressRange range);
  [[noreturn]] void refuse(int64_t begin, int64_t end, Direction direction) const;

  MemoryMap map_;
  uint32_t first_address_;
  llvm::sys::OwningMemoryBlock bytes_;
  llvm::sys::OwningMemoryBlock pages_;
  std::vector<uint8_t*> grants_;
  std::array<AddressRange, 4> exempt_{};
  size_t exemptions_ = 0;
  DerivedCache cache_;
};

}  // namespace lacuna
