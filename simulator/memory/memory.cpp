#include "simulator/memory/memory.h"

#include <sys/mman.h>

#include <algorithm>

namespace lacuna {
namespace {

constexpr size_t huge_page_bytes = size_t{2} << 20;

// A page's byte holds its quick bits, then its watchers, then its quick bits when it has none.
constexpr uint8_t quick_bits = Memory::quick_load | Memory::quick_store;
constexpr unsigned unwatched_shift = 5;

constexpr uint8_t bit_of(Memory::Watcher watcher) { return static_cast<uint8_t>(watcher); }
constexpr uint8_t unwatched_page(uint8_t quick) { return quick << unwatched_shift | quick; }

uint8_t with_quick_bits(uint8_t page) {
  using enum Memory::Watcher;
  uint8_t quick = page >> unwatched_shift;
  if ((page & bit_of(cache)) != 0) quick &= Memory::quick_load;
  if ((page & (bit_of(checker) | bit_of(debugger))) != 0) quick = 0;
  return (page & ~quick_bits) | quick;
}

/// Sorts the ranges and joins those that touch, so that a legal access lies within one.
void merge(std::vector<AddressRange>& ranges) {
  std::ranges::sort(ranges, {}, &AddressRange::begin);
  std::vector<AddressRange> merged;
  for (const AddressRange range : ranges) {
    if (!merged.empty() && range.begin <= merged.back().end) {
      merged.back().end = std::max(merged.back().end, range.end);
    } else {
      merged.push_back(range);
    }
  }
  ranges = std::move(merged);
}

/// Zeros that cost the host nothing until they are touched.
llvm::sys::OwningMemoryBlock map_zeros(size_t bytes, size_t alignment = 1) {
  using llvm::sys::Memory;
  std::error_code error;
  const llvm::sys::MemoryBlock block =
      Memory::allocateMappedMemory(round_up(bytes, alignment) + alignment - 1, nullptr,
                                   Memory::MF_READ | Memory::MF_WRITE, error);
  if (error) fail("the host cannot give the program's {} MiB of memory", divide_up(bytes, 1 << 20));
  auto* const first = static_cast<uint8_t*>(block.base());
  const size_t skipped = -reinterpret_cast<uintptr_t>(first) % alignment;
  if (skipped != 0) munmap(first, skipped);
  return llvm::sys::OwningMemoryBlock({first + skipped, block.allocatedSize() - skipped});
}

bool is_all_zero(ByteSpan bytes) {
  return bytes[0] == 0 && std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0;
}

}  // namespace

Memory::Memory(MemoryMap map) : map_(std::move(map)), pages_(map_zeros(2 * page_count)) {
  merge(map_.readable);
  merge(map_.writable);
  first_address_ = map_.readable.front().begin;
  bytes_ = map_zeros(map_.readable.back().end - first_address_, huge_page_bytes);

  for (const AddressRange range : map_.readable) {
    std::ranges::fill(pages_of(range), unwatched_page(quick_load));
    // Large tensors would otherwise spend longer in page faults than in their kernels. The last
    // range is the stack, of which most programs touch one page.
    if (range.bytes() >= huge_page_bytes / 4 && range != map_.readable.back()) {
      const size_t begin = (range.begin - first_address_) / huge_page_bytes * huge_page_bytes;
      const size_t end = round_up(range.end - first_address_, huge_page_bytes);
      madvise(first_byte() + begin, end - begin, MADV_HUGEPAGE);
    }
  }
  for (const AddressRange range : map_.writable) {
    std::ranges::fill(pages_of(range), unwatched_page(quick_load | quick_store));
  }
  for (uint8_t& page : pages_of(map_.code)) page &= unwatched_page(quick_load);
  cache_.on_insert = [this](AddressRange source) { watch(source, Watcher::cache); };
}

std::span<uint8_t> Memory::pages_of(AddressRange range) {
  if (range.empty()) return {};
  auto* pages = static_cast<uint8_t*>(pages_.base());
  return {pages + range.begin / abi::page_bytes, pages + divide_up(range.end, abi::page_bytes)};
}

void Memory::watch(AddressRange range, Watcher watcher) {
  for (uint8_t& page : pages_of(range)) page = with_quick_bits(page | bit_of(watcher));
  if (watcher == Watcher::checker) exempt_ = {};
  revoke_grants();
}

void Memory::unwatch(AddressRange range, Watcher watcher) {
  for (uint8_t& page : pages_of(range)) page = with_quick_bits(page & ~bit_of(watcher));
}

bool Memory::is_exempt(const uint8_t* pages, uint32_t address, uint32_t bytes,
                       uint8_t quick_bit) const {
  const uint8_t page =
      with_quick_bits(pages[address / abi::page_bytes] & ~bit_of(Watcher::checker));
  return (page & quick_bit) != 0 && (address & (bytes - 1)) == 0 &&
         std::ranges::any_of(exempt_, [&](AddressRange range) {
           return range.contains({address, address + bytes});
         });
}

void Memory::note_store(AddressRange range) {
  note_write(range);
  const AddressRange page = page_of(range.begin);
  if ((pages_of(page)[0] & bit_of(Watcher::cache)) != 0 && !cache_.derives_from(page)) {
    unwatch(page, Watcher::cache);
  }
}

void Memory::grant(uint32_t address, uint8_t quick_bit) {
  uint8_t* page = static_cast<uint8_t*>(pages_.base()) + address / abi::page_bytes;
  if ((*page & quick_bit) == 0) return;
  if (page[page_count] == 0) grants_.push_back(page + page_count);
  page[page_count] |= quick_bit;
}

bool Memory::allows(int64_t begin, int64_t end, Direction direction) const {
  const bool is_write = direction == Direction::write;
  if (is_write && begin < map_.code.end && end > map_.code.begin) return false;
  return std::ranges::any_of(is_write ? map_.writable : map_.readable, [&](AddressRange range) {
    return begin >= range.begin && end <= range.end;
  });
}

void Memory::refuse(int64_t begin, int64_t end, Direction direction) const {
  const auto address = static_cast<uint32_t>(begin);
  const std::string access =
      fmt::format("{} of {} byte{} at {:#010x}", direction == Direction::write ? "write" : "read",
                  end - begin, end - begin == 1 ? "" : "s", address);
  if (allows(begin, end, Direction::read)) {
    throw MemoryFault(
        fmt::format("{}, which is {}", access, map_.code.contains(address) ? "code" : "read-only"));
  }
  for (const AddressRange range : map_.readable) {
    if (begin >= range.begin && begin < range.end) {
      throw MemoryFault(fmt::format("{}, which is unmapped from {:#010x} on", access, range.end));
    }
  }
  throw MemoryFault(access + ", which is unmapped");
}

void Memory::write(uint32_t address, ByteSpan bytes) {
  const AddressRange range = check(address, address + std::ssize(bytes), Direction::write);
  std::ranges::copy(bytes, span(range).begin());
  note_write(range);
}

std::string_view Memory::read_string(uint32_t address, size_t max_length) const {
  for (uint32_t length = 0; length <= max_length; ++length) {
    if (read(address + length, 1)[0] == 0) {
      return {reinterpret_cast<const char*>(host(address)), length};
    }
  }
  fail("the string at {:#010x} is longer than {} characters", address, max_length);
}

Memory::Contents Memory::contents() const {
  Contents contents;
  for (const AddressRange range : map_.writable) {
    for (uint32_t address = range.begin; address < range.end; address += abi::page_bytes) {
      const ByteSpan page(host(address), abi::page_bytes);
      if (!is_all_zero(page)) contents.emplace_back(address, copy_of(page));
    }
  }
  return contents;
}

void Memory::restore(const Contents& contents) {
  for (const AddressRange range : map_.writable) {
    for (uint32_t address = range.begin; address < range.end; address += abi::page_bytes) {
      const std::span page(host(address), abi::page_bytes);
      if (!is_all_zero(page)) std::ranges::fill(page, 0);
    }
  }
  for (const auto& [address, page] : contents) std::ranges::copy(page, host(address));
  cache_.clear();
  revoke_grants();
}

}  // namespace lacuna
