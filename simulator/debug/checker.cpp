#include "simulator/debug/checker.h"

#include <algorithm>

#include "simulator/core/trap.h"

namespace lacuna {
namespace {

AddressRange storage_range(const DeclaredTensor& tensor) {
  const uint32_t begin = tensor.descriptor.address;
  return {begin, static_cast<uint32_t>(begin + tensor.descriptor.storage_bytes())};
}

AddressRange range_of(const Touch& touch) {
  return {static_cast<uint32_t>(touch.footprint.begin()), static_cast<uint32_t>(touch.footprint.end())};
}

std::string_view verb_of(const Touch& touch) {
  return touch.direction == Direction::write ? "writes" : "reads";
}

const DeclaredTensor* tensor_of(const Program& program, const Touch& touch, uint32_t address) {
  if (touch.operand != nullptr) return program.tensor_named_at(touch.operand->descriptor.name_address);
  const auto found = std::ranges::find_if(program.tensors(), [&](const DeclaredTensor& tensor) {
    return storage_range(tensor).contains(address);
  });
  return found == program.tensors().end() ? nullptr : &*found;
}

}  // namespace

Checker::Checker(Core& core, std::function<void(const std::string&)> report)
    : core_(core), report_(std::move(report)), written_(core.program.scratchpad().bytes()) {
  constexpr uint8_t both = Memory::quick_load | Memory::quick_store;
  find_gaps();
  for (const Gap& gap : gaps_) core.memory.withdraw(gap.range, both);
  core.memory.withdraw(core.program.scratchpad(), both);
  core.unit_context.detect_overflow = true;
  core.observers.push_back(this);
}

Checker::~Checker() {
  std::erase(core_.observers, this);
  core_.unit_context.detect_overflow = false;
}

/// A scalar access does not say which tensor it is meant for. But one that lands in the padding
/// after a tensor has left it.
void Checker::find_gaps() {
  const Program& program = core_.program;
  std::vector<const DeclaredTensor*> tensors;
  for (const DeclaredTensor& tensor : program.tensors()) tensors.push_back(&tensor);
  std::ranges::sort(tensors, {}, [](const auto* tensor) { return tensor->descriptor.address; });

  uint32_t covered_end = 0;
  for (const DeclaredTensor* tensor : tensors) {
    const AddressRange storage = storage_range(*tensor);
    if (!gaps_.empty() && storage.begin < gaps_.back().range.end) {
      AddressRange& last = gaps_.back().range;
      if (storage.end > last.begin) last.end = std::max(last.begin, storage.begin);
    }
    if (storage.end <= covered_end) continue;
    covered_end = storage.end;
    // A tensor placed with at= inside other storage has no padding of its own.
    const auto next = std::ranges::lower_bound(program.symbols(), storage.end, {}, &Symbol::address);
    const bool is_placed = next != program.symbols().begin() && next[-1].address != storage.begin;
    const bool shares_start =
        std::ranges::equal_range(program.symbols(), storage.begin, {}, &Symbol::address).size() > 1;
    if (is_placed || shares_start) continue;
    uint32_t end = storage.end + abi::tensor_alignment;
    if (next != program.symbols().end()) end = std::min(end, next->address);
    if (end > storage.end) gaps_.push_back({{storage.end, end}, tensor});
  }
}

void Checker::report(Kind kind, const std::string& message) {
  reported_.emplace(core_.registers.position, kind);
  report_(report_at_instruction(core_, "check", message));
}

void Checker::check_bounds(const Touch& touch) {
  const AddressRange range = range_of(touch);
  const DeclaredTensor* tensor = nullptr;
  if (touch.operand != nullptr) {
    tensor = tensor_of(core_.program, touch, range.begin);
    if (tensor == nullptr || range.empty() || storage_range(*tensor).contains(range)) return;
  } else {
    const auto gap = std::ranges::upper_bound(gaps_, range.begin, {}, [](const Gap& gap) { return gap.range.end; });
    if (gap == gaps_.end() || !gap->range.overlaps(range)) return;
    tensor = gap->tensor;
  }
  if (!is_new(Kind::outside_tensor)) return;
  const AddressRange storage = storage_range(*tensor);
  report(Kind::outside_tensor,
         fmt::format("this {} outside {}: bytes {} to {} of a tensor that has {}", verb_of(touch), tensor->name,
                     int64_t{range.begin} - storage.begin, int64_t{range.end} - storage.begin - 1, storage.bytes()));
}

template <typename Visit>
void Checker::for_each_scratchpad_run(const Touch& touch, Visit visit) const {
  const AddressRange scratchpad = core_.program.scratchpad();
  if (!scratchpad.overlaps(range_of(touch))) return;
  const auto offset_of = [&](int64_t address) {
    return std::clamp<int64_t>(address - scratchpad.begin, 0, scratchpad.bytes());
  };
  used_footprint(core_.memory, touch).any_run([&](int64_t bit, int64_t bits) {
    return visit(offset_of(bit / 8), offset_of((bit + bits + 7) / 8));
  });
}

void Checker::check_written(const Touch& touch) {
  if (!is_new(Kind::unwritten_read)) return;
  for_each_scratchpad_run(touch, [&](unsigned first, unsigned end) {
    const int offset = written_.find_first_unset_in(first, end);
    if (offset < 0) return false;
    const uint32_t address = core_.program.scratchpad().begin + offset;
    const DeclaredTensor* tensor = tensor_of(core_.program, touch, address);
    report(Kind::unwritten_read,
           fmt::format("this reads scratchpad bytes that nothing wrote, the first at {}",
                       tensor == nullptr ? fmt::format("{:#010x}", address)
                                         : fmt::format("byte {} of {}", int64_t{address} - tensor->descriptor.address, tensor->name)));
    return true;
  });
}

void Checker::mark_written(const Touch& touch) {
  for_each_scratchpad_run(touch, [&](unsigned first, unsigned end) {
    written_.set(first, end);
    return false;
  });
}

void Checker::before(std::span<const Touch> touches) {
  for (const Touch& touch : touches) {
    check_bounds(touch);
    if (touch.direction == Direction::read) check_written(touch);
    if (touch.direction == Direction::write && touch.operand == nullptr) mark_written(touch);
  }
}

void Checker::after(std::span<const Touch> touches, const Work& work) {
  for (const Touch& touch : touches) {
    if (touch.direction == Direction::write) mark_written(touch);
  }
  const auto* mac = std::get_if<MacWork>(&work);
  if (mac != nullptr && mac->overflowed_sums != 0 && is_new(Kind::overflow)) {
    report(Kind::overflow, fmt::format("{} of the sums in {} overflow the 32-bit accumulator, and wrap",
                                       mac->overflowed_sums, to_string(*touches[0].operand)));
  }
}

}  // namespace lacuna
