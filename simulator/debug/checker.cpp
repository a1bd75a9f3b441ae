#include "simulator/debug/checker.h"

#include <algorithm>

#include "simulator/core/trap.h"

namespace lacuna {
namespace {

AddressRange storage_range(const DeclaredTensor& tensor) {
  const uint32_t begin = tensor.descriptor.address;
  return {begin, static_cast<uint32_t>(begin + tensor.descriptor.storage_bytes())};
}

uint32_t start_of(const DeclaredTensor* tensor) { return tensor->descriptor.address; }

/// The symbol of a tensor that at= placed has no size.
bool owns_storage(const Program& program, const DeclaredTensor& tensor) {
  const auto symbols =
      std::ranges::equal_range(program.symbols(), start_of(&tensor), {}, &Symbol::address);
  return std::ranges::any_of(symbols, [&](const Symbol& symbol) {
    return symbol.name == tensor.name && symbol.bytes != 0;
  });
}

/// What the assembler leaves free after a tensor of its own storage, and what aligns the next.
AddressRange padding_after(const Program& program, const DeclaredTensor& tensor) {
  const uint32_t begin = storage_range(tensor).end;
  const AddressRange scratchpad = program.scratchpad();
  const bool is_guarded = !scratchpad.contains(start_of(&tensor)) || begin == scratchpad.end;
  const uint32_t end = begin + (is_guarded ? abi::tensor_alignment : 0);
  const auto next = std::ranges::lower_bound(program.symbols(), end, {}, &Symbol::address);
  const bool aligns_next = next != program.symbols().end() && next->bytes != 0 &&
                           next->address == round_up(end, abi::tensor_alignment);
  return {begin, aligns_next ? next->address : end};
}

AddressRange range_of(const Touch& touch) {
  return {static_cast<uint32_t>(touch.footprint.begin()),
          static_cast<uint32_t>(touch.footprint.end())};
}

std::string_view verb_of(const Touch& touch) {
  return touch.direction == Direction::write ? "writes" : "reads";
}

const DeclaredTensor* tensor_of(const Program& program, const Touch& touch, uint32_t address) {
  if (touch.operand != nullptr) {
    return program.tensor_named_at(touch.operand->descriptor.name_address);
  }
  const auto found = std::ranges::find_if(program.tensors(), [&](const DeclaredTensor& tensor) {
    return storage_range(tensor).contains(address);
  });
  return found == program.tensors().end() ? nullptr : &*found;
}

/// The operand of which only some rows are read, so that the others need not be written.
const Touch* table_among(std::span<const Touch> touches, Opcode opcode) {
  if (opcode == Opcode::VGATHER) return &touches[1];
  return opcode == Opcode::VLUT ? &touches[2] : nullptr;
}

}  // namespace

Checker::Checker(Core& core, std::function<void(const std::string&)> report)
    : core_(core), report_(std::move(report)), written_(core.program.scratchpad().bytes()) {
  find_gaps();
  for (const Gap& gap : gaps_) core.memory.watch(gap.range, Memory::Watcher::checker);
  core.memory.watch(core.program.scratchpad(), Memory::Watcher::checker);
  core.unit_context.detect_overflow = true;
  core.observers.push_back(this);
}

Checker::~Checker() {
  std::erase(core_.observers, this);
  core_.unit_context.detect_overflow = false;
  for (const Gap& gap : gaps_) core_.memory.unwatch(gap.range, Memory::Watcher::checker);
  core_.memory.unwatch(core_.program.scratchpad(), Memory::Watcher::checker);
}

/// A scalar access does not say which tensor it is meant for. But one that lands in the padding
/// beside a tensor has left it.
void Checker::find_gaps() {
  const Program& program = core_.program;
  std::vector<const DeclaredTensor*> tensors;
  for (const DeclaredTensor& tensor : program.tensors()) tensors.push_back(&tensor);
  std::ranges::sort(tensors, {}, start_of);

  // Tensors that at= placed may cover some padding, and it is then theirs.
  auto placed = tensors.begin();
  uint32_t covered_end = 0;
  for (const DeclaredTensor* tensor : tensors) {
    if (!owns_storage(program, *tensor)) continue;
    AddressRange gap = padding_after(program, *tensor);
    for (; placed != tensors.end() && start_of(*placed) <= gap.begin; ++placed) {
      covered_end = std::max(covered_end, storage_range(**placed).end);
    }
    gap.begin = std::max(gap.begin, covered_end);
    const DeclaredTensor* next =
        placed != tensors.end() && start_of(*placed) <= gap.end ? *placed : nullptr;
    if (next != nullptr) gap.end = start_of(next);
    if (gap.begin < gap.end) gaps_.push_back({gap, tensor, next});
  }
}

std::vector<Checker::Gap>::const_iterator Checker::first_gap_ending_after(uint32_t address) const {
  return std::ranges::upper_bound(gaps_, address, {}, [](const Gap& gap) { return gap.range.end; });
}

/// Bytes that are not padding, and are written if they are the scratchpad's, can show nothing more.
void Checker::leave_sound_bytes_around(uint32_t address) {
  const AddressRange page = Memory::page_of(address);
  AddressRange sound = page;
  const auto gap = first_gap_ending_after(address);
  if (gap != gaps_.end()) sound.end = std::min(sound.end, gap->range.begin);
  if (gap != gaps_.begin()) sound.begin = std::max(sound.begin, gap[-1].range.end);
  if (!sound.contains(address)) return;

  if (const AddressRange scratchpad = core_.program.scratchpad(); scratchpad.overlaps(sound)) {
    if (!scratchpad.contains(address)) return;
    const uint32_t base = scratchpad.begin;
    sound = {std::max(sound.begin, base), std::min(sound.end, scratchpad.end)};
    const int after = written_.find_first_unset_in(address - base, sound.end - base);
    const int before = written_.find_last_unset_in(sound.begin - base, address - base);
    if (after >= 0) sound.end = base + after;
    if (before >= 0) sound.begin = base + before + 1;
  }
  if (sound == page) return core_.memory.unwatch(page, Memory::Watcher::checker);
  core_.memory.exempt(sound);
}

uint32_t Checker::culprit() const { return call_into_runtime(core_).value_or(core_.pc()); }

void Checker::report(Kind kind, const std::string& message) {
  reported_.emplace(culprit(), kind);
  report_(report_at_instruction(core_, "check", message));
}

void Checker::check_bounds(const Touch& touch) {
  const AddressRange range = range_of(touch);
  const DeclaredTensor* tensor = nullptr;
  if (touch.operand != nullptr) {
    tensor = tensor_of(core_.program, touch, range.begin);
    if (tensor == nullptr || range.empty() || storage_range(*tensor).contains(range)) return;
  } else {
    const auto gap = first_gap_ending_after(range.begin);
    if (gap == gaps_.end() || !gap->range.overlaps(range)) return;
    const bool is_nearer_next = gap->next != nullptr && int64_t{gap->range.end} - range.end <
                                                            int64_t{range.begin} - gap->range.begin;
    tensor = is_nearer_next ? gap->next : gap->previous;
  }
  if (!is_new(Kind::outside_tensor)) return;
  const AddressRange storage = storage_range(*tensor);
  report(Kind::outside_tensor,
         fmt::format("this {} outside {}: bytes {} to {} of a tensor that has {}", verb_of(touch),
                     tensor->name, int64_t{range.begin} - storage.begin,
                     int64_t{range.end} - storage.begin - 1, storage.bytes()));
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
  for_each_scratchpad_run(touch, [&](unsigned first, unsigned end) {
    const int offset = written_.find_first_unset_in(first, end);
    if (offset < 0) return false;
    if (!is_new(Kind::unwritten_read)) return true;
    const uint32_t address = core_.program.scratchpad().begin + offset;
    const DeclaredTensor* tensor = tensor_of(core_.program, touch, address);
    report(
        Kind::unwritten_read,
        fmt::format("this reads scratchpad bytes that nothing wrote, the first at {}",
                    tensor == nullptr ? fmt::format("{:#010x}", address)
                                      : fmt::format("byte {} of {}",
                                                    int64_t{address} - tensor->descriptor.address,
                                                    tensor->name)));
    return true;
  });
}

bool Checker::is_partly_written(const Touch& touch) const {
  bool found = false;
  for_each_scratchpad_run(touch, [&](unsigned first, unsigned end) {
    return found = written_.find_first_in(first, end) >= 0;
  });
  return found;
}

void Checker::mark_written(const Touch& touch) {
  for_each_scratchpad_run(touch, [&](unsigned first, unsigned end) {
    written_.set(first, end);
    return false;
  });
}

void Checker::before(std::span<const Touch> touches) {
  const Touch* const table = table_among(touches, core_.interpreter.next().opcode);
  for (const Touch& touch : touches) {
    check_bounds(touch);
    if (touch.direction == Direction::read && (&touch != table || !is_partly_written(touch))) {
      check_written(touch);
    }
    if (touch.operand != nullptr) continue;
    if (touch.direction == Direction::write) mark_written(touch);
    if (!range_of(touch).empty()) leave_sound_bytes_around(range_of(touch).begin);
  }
}

void Checker::after(std::span<const Touch> touches, const Work& work) {
  for (const Touch& touch : touches) {
    if (touch.direction == Direction::write) mark_written(touch);
  }
  const auto* mac = std::get_if<MacWork>(&work);
  if (mac != nullptr && mac->overflowed_sums != 0 && is_new(Kind::overflow)) {
    report(Kind::overflow,
           fmt::format("{} of the sums in {} overflow the 32-bit accumulator, and wrap",
                       mac->overflowed_sums, to_string(*touches[0].operand)));
  }
}

}  // namespace lacuna
