// Gives intermediate results their storage, and reuses it when they are no longer needed.
#include <algorithm>

#include "isa/abi.h"
#include "tools/onnx/schedule/passes.h"

namespace lacuna::onnx {
namespace {

/// From the first nest that uses a storage to the last.
struct Lifetime {
  Storage* storage = nullptr;
  size_t first = 0;
  size_t last = 0;
};

/// Of the intermediate results that have no place yet, in the order in which they begin.
std::vector<Lifetime> lifetimes_of(const std::vector<Nest*>& nests) {
  std::vector<Lifetime> lifetimes;
  std::map<const Storage*, size_t> known;
  for (size_t position = 0; position < nests.size(); ++position) {
    const Nest& nest = *nests[position];
    for (const NestStep& member : nest.steps) {
      for (const Operand& operand : member.operands) {
        Storage* storage = operand.tensor.storage.get();
        const bool is_temporary =
            operand.buffer && nest.buffers[*operand.buffer].use == ScratchBuffer::Use::temporary;
        if (storage->role != Storage::Role::intermediate || storage->in_scratchpad ||
            is_temporary) {
          continue;
        }
        const auto [entry, is_new] = known.try_emplace(storage, lifetimes.size());
        if (is_new) lifetimes.push_back({storage, position});
        lifetimes[entry->second].last = position;
      }
    }
  }
  return lifetimes;
}

/// Takes the lowest gap that is large enough. Lifetimes must come in the order in which they begin.
class Arena {
 public:
  explicit Arena(uint64_t capacity_bytes) : capacity_bytes_(capacity_bytes) {}

  /// Where the storage ends, if it fits.
  std::optional<uint64_t> place(const Lifetime& lifetime) {
    std::erase_if(blocks_, [&](const Block& block) { return block.last < lifetime.first; });
    const uint64_t bytes = round_up(lifetime.storage->machine_bytes(), abi::tensor_alignment);
    uint64_t begin = 0;
    auto next = blocks_.begin();
    while (next != blocks_.end() && next->begin < begin + bytes) begin = (next++)->end;
    if (begin + bytes > capacity_bytes_) return std::nullopt;
    blocks_.insert(next, {begin, begin + bytes, lifetime.last});
    lifetime.storage->offset_bytes = begin;
    return begin + bytes;
  }

 private:
  struct Block {
    uint64_t begin;
    uint64_t end;
    size_t last;
  };

  uint64_t capacity_bytes_;
  /// In the order of their addresses.
  std::vector<Block> blocks_;
};

/// The last of the nest's steps that uses a storage.
size_t last_use(const Nest& nest, const Tensor& tensor) {
  const auto uses = [&](const Operand& operand) {
    return operand.tensor.storage == tensor.storage;
  };
  size_t position = nest.steps.size() - 1;
  while (std::ranges::none_of(nest.steps[position].operands, uses)) --position;
  return position;
}

/// Gives the result of step `position` a buffer: one that is free by then, or else a new one.
void give_buffer(Nest& nest, size_t position, std::vector<size_t>& last_uses) {
  const Operand result = nest.steps[position].operands[0];
  const auto is_free = [&](size_t buffer) {
    // An elementwise step may overwrite its own source, and no other step has one of its shape.
    const Operand& holder = nest.buffers[buffer].source;
    return last_uses[buffer] <= position && holder.tensor.shape == result.tensor.shape &&
           holder.tensor.type() == result.tensor.type() && holder.zero == result.zero;
  };
  size_t buffer = 0;
  while (buffer < nest.buffers.size() && !is_free(buffer)) ++buffer;
  if (buffer == nest.buffers.size()) {
    nest.buffers.push_back({.source = result});
    last_uses.emplace_back();
  }
  last_uses[buffer] = last_use(nest, result.tensor);
  for (NestStep& member : nest.steps) {
    for (Operand& operand : member.operands) {
      if (operand.tensor.storage == result.tensor.storage) operand.buffer = buffer;
    }
  }
}

}  // namespace

void find_temporaries(const std::vector<Nest*>& nests) {
  std::map<const Storage*, bool> stays_in_nest;
  for (const auto& [storage, first, last] : lifetimes_of(nests)) {
    stays_in_nest[storage] = first == last;
  }
  for (Nest* nest : nests) {
    std::vector<size_t> last_uses;
    for (size_t position = 0; position < nest->steps.size(); ++position) {
      const Operand& result = nest->steps[position].operands[0];
      if (stays_in_nest[result.tensor.storage.get()] && !result.buffer) {
        give_buffer(*nest, position, last_uses);
      }
    }
  }
}

std::vector<uint64_t> place_in_scratchpad(const std::vector<Nest*>& nests,
                                          uint64_t capacity_bytes) {
  Arena arena(capacity_bytes);
  std::vector<uint64_t> ends(nests.size());
  for (const Lifetime& lifetime : lifetimes_of(nests)) {
    const std::optional<uint64_t> end = arena.place(lifetime);
    if (!end || *end == 0) continue;
    lifetime.storage->in_scratchpad = true;
    for (size_t position = lifetime.first; position <= lifetime.last; ++position) {
      ends[position] = std::max(ends[position], *end);
    }
  }
  return ends;
}

uint64_t place_in_main_memory(const std::vector<Nest*>& nests) {
  Arena arena(UINT64_MAX);
  uint64_t bytes = 0;
  for (const Lifetime& lifetime : lifetimes_of(nests)) {
    bytes = std::max(bytes, *arena.place(lifetime));
  }
  return bytes;
}

}  // namespace lacuna::onnx
