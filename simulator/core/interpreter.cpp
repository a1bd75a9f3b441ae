#include "simulator/core/interpreter.h"

#include <algorithm>

namespace lacuna {
namespace {

/// Values of Slot::last_register.
constexpr uint8_t unknown = Registers::discard;
constexpr uint8_t unvisited = unknown + 1;

Form form_of(const std::optional<Instruction>& instruction) {
  return instruction ? traits_of(instruction->opcode).form : Form::none;
}

bool has_target(Form form) { return form == Form::branch || form == Form::jump; }

void describe(Slot& slot, const Instruction& instruction) {
  const InstructionInfo& info = info_of(instruction.opcode);
  slot.is_legal = true;
  slot.opcode = instruction.opcode;
  if (info.unit != Unit::core) slot.executor = Executor::unit;
  if (traits_of(slot.opcode).form != Form::none) slot.executor = Executor::interpreter;
  const int32_t* number = instruction.operands.data();
  for (const OperandInfo& operand : info.operands) {
    if (operand.kind == OperandKind::scalar_in || operand.kind == OperandKind::scalar_out) {
      slot.scalar_registers |= 1U << *number;
    }
    ++number;
  }
}

}  // namespace

Interpreter::Interpreter(const Program& program, const MachineConfig& config, const Memory& memory)
    : program_(program), slots_(program.code().size() + 1), arrivals_(slots_.size()) {
  const auto& code = program.code();
  frame_ = {.memory = &memory,
            .slots = slots_.data(),
            .arrivals = arrivals_.data(),
            .first_address = program.code_range().begin,
            .slot_count = static_cast<uint32_t>(code.size()),
            .taken_branch_cycles = config.core.taken_branch_cycles};
  for (uint32_t position = 0; position < code.size(); ++position) {
    const uint64_t cost =
        code[position] ? config.core.cycles_of(info_of(code[position]->opcode).cost) : 0;
    slots_[position + 1].cycles_before = slots_[position].cycles_before + cost;
  }
  for (uint32_t position = 0; position < code.size(); ++position) {
    if (code[position]) describe(slots_[position], *code[position]);
    if (form_of(code[position]) != Form::none) fill_slot(position, *code[position]);
  }
  find_last_registers();
  set_stops({});
  registers_.position = position_of(program.entry());
  ++arrivals_[registers_.position];
}

uint32_t Interpreter::position_of(uint32_t address) const {
  const AddressRange code = program_.code_range();
  if (!code.contains(address)) {
    throw MemoryFault(fmt::format("jump to {:#010x}, which is not code", address));
  }
  if (address % 4 != 0) {
    throw MemoryFault(fmt::format("jump to {:#010x}, which is misaligned", address));
  }
  return (address - code.begin) / 4;
}

void Interpreter::fill_slot(uint32_t position, const Instruction& instruction) {
  Slot& slot = slots_[position];
  uint8_t* source = &slot.rs1;
  const int32_t* value = instruction.operands.data();
  for (const OperandInfo& operand : info_of(instruction.opcode).operands) {
    if (operand.kind == OperandKind::scalar_out) {
      slot.rd = *value == 0 ? Registers::discard : *value;
    } else if (operand.kind == OperandKind::scalar_in) {
      *std::exchange(source, &slot.rs2) = *value;
    } else {
      slot.immediate = *value;
    }
    ++value;
  }

  const ScalarTraits& traits = traits_of(instruction.opcode);
  const uint32_t address = program_.address_of(position);
  if (traits.form == Form::constant) slot.immediate = traits.result(address, slot.immediate);
  if (traits.form == Form::jump || traits.form == Form::jump_register) {
    slot.link = traits.result(address, slot.immediate);
  }
  const uint32_t target = address + slot.immediate;
  // A branch to just past the code is legal; what traps is executing there.
  const AddressRange code = program_.code_range();
  if (has_target(traits.form) && target % 4 == 0 && target >= code.begin && target <= code.end) {
    slot.target = &slots_[(target - code.begin) / 4];
    slot.taken_fuel = slot.fuel_for_jump_to(slot.target, frame_.taken_branch_cycles);
  }
}

/// A slot may count on `last` if all the slots that lead to it leave the same register there. Any
/// other way of arriving loads `last` afresh.
void Interpreter::find_last_registers() {
  for (Slot& slot : slots_) slot.last_register = unvisited;
  std::vector<Slot*> pending;
  const auto reach = [&](Slot* slot, uint8_t last) {
    const uint8_t before = slot->last_register;
    slot->last_register = before == unvisited || before == last ? last : unknown;
    if (slot->last_register != before) pending.push_back(slot);
  };

  for (Slot& start : slots_) {
    if (start.last_register == unvisited) reach(&start, unknown);
    while (!pending.empty()) {
      Slot* slot = pending.back();
      pending.pop_back();
      if (slot == &slots_.back()) continue;
      const Form form = form_of(program_.code()[slot - slots_.data()]);
      const uint8_t last = slot->rd != 0 ? slot->rd : slot->last_register;
      if (slot->target != nullptr) reach(slot->target, last);
      if (form != Form::none && form != Form::jump && form != Form::jump_register) {
        reach(slot + 1, last);
      }
    }
  }
}

std::optional<Variant> Interpreter::variant_at(uint32_t position) {
  const std::optional<Instruction>& instruction = program_.code()[position];
  Slot& slot = slots_[position];
  const Form form = form_of(instruction);
  if (form == Form::none || (has_target(form) && slot.target == nullptr)) return std::nullopt;

  // All that set a register to a constant share the handlers of `lui`.
  if (form == Form::constant || (instruction->opcode == Opcode::ADDI && slot.rs1 == 0)) {
    return Variant{Opcode::LUI, Forward::none};
  }
  // `last_register` is never x0, so a source that the instruction lacks matches nothing.
  if (slot.rs2 == slot.last_register && traits_of(instruction->opcode).commutes) {
    std::swap(slot.rs1, slot.rs2);
  }
  if (slot.rs1 == slot.last_register) return Variant{instruction->opcode, Forward::first};
  if (slot.rs2 == slot.last_register) return Variant{instruction->opcode, Forward::second};
  const Variant in_place{instruction->opcode, Forward::in_place};
  if (slot.rd == slot.rs1 && handler_for({&in_place, 1}) != nullptr) return in_place;
  return Variant{instruction->opcode, Forward::none};
}

/// Every slot gets a handler, since a jump may land on any. Working backward, each takes as many
/// instructions as leave the fewest dispatches before the next loop's end.
void Interpreter::set_stops(const std::set<uint32_t>& positions) {
  slots_.back().handler = hand_back();
  std::array<Variant, max_fused> ahead{};
  // From each of the next slots on.
  std::array<uint32_t, max_fused> dispatches{};
  size_t fusable = 0;
  for (uint32_t position = frame_.slot_count; position-- > 0;) {
    Slot& slot = slots_[position];
    const auto variant = positions.contains(position) ? std::nullopt : variant_at(position);
    if (!variant || (slot.target != nullptr && slot.target <= &slot)) {
      fusable = 0;
      dispatches = {};
    }
    slot.handler = hand_back();
    if (!variant) continue;

    std::shift_right(ahead.begin(), ahead.end(), 1);
    ahead[0] = *variant;
    fusable = std::min(fusable + 1, max_fused);
    uint32_t fewest = UINT32_MAX;
    for (size_t length = fusable; length > 0; --length) {
      if (dispatches[length - 1] >= fewest) continue;
      if (const Handler handler = handler_for({ahead.data(), length})) {
        slot.handler = handler;
        fewest = dispatches[length - 1];
      }
    }
    std::shift_right(dispatches.begin(), dispatches.end(), 1);
    dispatches[0] = fewest + 1;
  }
}

void Interpreter::enter(Handler handler, int64_t instructions, const uint8_t* pages) {
  Slot* start = &slots_[registers_.position];
  handler(start, &frame_, registers_.x[start->last_register], pages, frame_.memory->origin(),
          Fuel::of(instructions, 0), &slots_.back(), nullptr, 0, 0);
  const Slot* end = frame_.slot;
  registers_.position = end - slots_.data();
  registers_.retired += instructions - Fuel::instructions(frame_.fuel) + (end - start);
  registers_.cycle += Fuel::cycles(frame_.fuel) + end->cycles_before - start->cycles_before;
}

void Interpreter::run(uint64_t instructions, const uint8_t* pages) {
  // Fuel is tested only at jumps, and does not show what lies before the slot reached.
  const uint64_t margin = 2 * slots_.size();
  const Handler handler = slots_[registers_.position].handler;
  if (instructions <= margin || handler == hand_back()) return;
  enter(handler, std::min<uint64_t>(instructions - margin, Fuel::max_instructions), pages);
}

void Interpreter::step() {
  const Slot& slot = next();
  const ScalarTraits& traits = traits_of(slot.opcode);
  if (traits.form == Form::jump_register) position_of(effective_address() & ~1U);
  if (has_target(traits.form) && slot.target == nullptr) {
    if (traits.form == Form::branch &&
        !traits.result(registers_.x[slot.rs1], registers_.x[slot.rs2])) {
      return advance();
    }
    position_of(program_.address_of(registers_.position) + slot.immediate);
  }
  enter(traits.step, 0, nullptr);
}

void Interpreter::move_to(uint32_t address) {
  const uint32_t position = position_of(address);
  --arrivals_[registers_.position];
  ++arrivals_[position];
  registers_.position = position;
}

std::vector<uint64_t> Interpreter::executed() const {
  std::vector<uint64_t> counts(arrivals_.begin(), arrivals_.end());
  --counts[registers_.position];
  for (const Slot& slot : slots_) {
    if (slot.target != nullptr) counts[slot.target - slots_.data()] += slot.taken;
  }
  counts.pop_back();
  for (size_t position = 1; position < counts.size(); ++position) {
    counts[position] += counts[position - 1] - slots_[position - 1].taken;
  }
  return counts;
}

Interpreter::Jumps Interpreter::jumps() const {
  Jumps jumps{std::vector<uint64_t>(frame_.slot_count), arrivals_};
  std::transform(slots_.begin(), slots_.end() - 1, jumps.taken.begin(), std::mem_fn(&Slot::taken));
  return jumps;
}

void Interpreter::restore(const Jumps& jumps) {
  for (size_t position = 0; position < jumps.taken.size(); ++position) {
    slots_[position].taken = jumps.taken[position];
  }
  std::ranges::copy(jumps.arrivals, arrivals_.begin());
}

}  // namespace lacuna
