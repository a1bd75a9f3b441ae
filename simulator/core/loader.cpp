#include "simulator/core/loader.h"

#include <algorithm>

#include "isa/view.h"

namespace lacuna {
namespace {

AddressRange whole_pages(AddressRange range) {
  return {range.begin / abi::page_bytes * abi::page_bytes,
          static_cast<uint32_t>(round_up(range.end, abi::page_bytes))};
}

}  // namespace

AddressRange stack_of(const Program& program) {
  uint32_t end = 0;
  for (const Segment& segment : program.segments()) end = std::max(end, segment.range.end);
  const uint64_t bottom = round_up(end, stack_gap_bytes) + stack_gap_bytes;
  if (bottom + stack_bytes > UINT32_MAX) {
    fail("the program ends at {:#010x}, which leaves no room above it for the stack", end);
  }
  return {static_cast<uint32_t>(bottom), static_cast<uint32_t>(bottom + stack_bytes)};
}

MemoryMap memory_map_of(const Program& program) {
  const AddressRange stack = stack_of(program);
  MemoryMap map{{stack}, {stack}, program.code_range()};
  for (const Segment& segment : program.segments()) {
    map.readable.push_back(whole_pages(segment.range));
    if (segment.writable) map.writable.push_back(whole_pages(segment.range));
  }
  return map;
}

AddressRange storage_of(const DeclaredTensor& tensor, const Memory& memory, Direction direction) {
  const Descriptor& descriptor = tensor.descriptor;
  if (descriptor.address % bytes_of(descriptor.type, 1) != 0) {
    fail("tensor '{}' is misaligned, at {:#010x}", tensor.name, descriptor.address);
  }
  return memory.check(descriptor.address, descriptor.address + descriptor.storage_bytes(),
                      direction);
}

void load(const Program& program, Memory& memory) {
  for (const Segment& segment : program.segments()) {
    std::ranges::copy(segment.contents, memory.host(segment.range.begin));
  }
  for (const DeclaredTensor& tensor : program.tensors()) {
    const Descriptor& declared = tensor.descriptor;
    if (!declared.has(Descriptor::blank) || declared.is_packed() || declared.zero == 0) continue;
    const std::span storage = memory.span(storage_of(tensor, memory, Direction::write));
    if (storage.empty()) continue;
    fill_with_zero(contiguous_view(storage.data(), declared.type, declared.shape, declared.zero));
  }
}

}  // namespace lacuna
