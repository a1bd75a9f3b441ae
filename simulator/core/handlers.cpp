// The interpreter's handlers. All are made from one template over the semantics: for each scalar
// instruction alone, for each source that it can take from the instruction before, and for each pair
// of the common ones, which halves the number of dispatches.

#include <algorithm>
#include <bit>
#include <boost/mp11/algorithm.hpp>

#include "isa/abi.h"
#include "isa/bytes.h"
#include "simulator/core/scalar_semantics.h"
#include "simulator/core/slot.h"
#include "simulator/memory/memory.h"

namespace lacuna {
namespace {

using namespace scalar;
using boost::mp11::mp_for_each;
using boost::mp11::mp_list;

/// A handler's parameters.
struct State {
  Slot* slot;
  uint32_t* x;
  uint32_t last;
  uintptr_t memory;
  const uint8_t* pages;
  int64_t fuel;
  uint64_t cycles;
  Frame* frame;

  void write(Word value) { x[slot->rd] = last = value; }

  uint8_t* host(Word address) const {
    return reinterpret_cast<uint8_t*>(memory + address);  // NOLINT(performance-no-int-to-ptr)
  }
  bool is_quick(Word address, unsigned bytes, uint8_t page_bit) const {
    return address % bytes == 0 && (pages[address / abi::page_bytes] & page_bit) != 0;
  }
};

enum class Flow : uint8_t { next, jumped, stop };

[[gnu::always_inline]] inline Flow jump(State& state, Slot* target, int64_t fuel, uint64_t cycles) {
  ++state.slot->taken;
  state.slot = target;
  state.cycles += cycles;
  state.fuel += fuel;
  return state.fuel < 0 ? Flow::stop : Flow::jumped;
}

[[gnu::always_inline]] inline Flow jump_to_address(State& state, Word address) {
  const Frame& frame = *state.frame;
  const Word position = std::rotr((address & ~1U) - frame.first_address, 2);
  if (position >= frame.slot_count) [[unlikely]] return Flow::stop;
  Slot* target = frame.slots + position;
  const Slot* after = state.slot + 1;
  ++frame.arrivals[position];
  state.write(state.slot->link);
  state.last = state.x[target->last_register];
  return jump(state, target, target - after,
              after->cycles_before - target->cycles_before + frame.taken_branch_cycles);
}

template <Opcode opcode_value, Form form_value, auto semantics_value>
struct ScalarInstruction {
  static constexpr Opcode opcode = opcode_value;
  static constexpr Form form = form_value;
  static constexpr auto semantics = semantics_value;
};

using ScalarInstructions = mp_list<
#include "simulator/scalar_instructions.inc"
    >;

/// One instruction, taking its sources as `forward` says.
template <typename Scalar, Forward forward, bool checks_memory = true>
struct Step {
  static constexpr Variant variant{Scalar::opcode, forward};

  [[gnu::always_inline]] static Flow execute(State& state) {
    constexpr Form form = Scalar::form;
    constexpr auto semantics = Scalar::semantics;
    using Element = std::remove_const_t<decltype(semantics)>;
    const Slot& slot = *state.slot;
    const Word first = forward == Forward::first ? state.last : state.x[slot.rs1];
    const Word second = forward == Forward::second ? state.last : state.x[slot.rs2];
    const Word address = first + slot.immediate;

    if constexpr (form == Form::register_register) {
      state.write(semantics(first, second));
    } else if constexpr (form == Form::register_immediate) {
      state.write(semantics(first, slot.immediate));
    } else if constexpr (form == Form::constant) {
      state.write(slot.immediate);
    } else if constexpr (form == Form::load || form == Form::store) {
      constexpr uint8_t page_bit = form == Form::load ? Memory::quick_load : Memory::quick_store;
      if (checks_memory && !state.is_quick(address, sizeof(Element), page_bit)) [[unlikely]] {
        return Flow::stop;
      }
      if constexpr (form == Form::load) {
        state.write(static_cast<Word>(load_unaligned<Element>(state.host(address))));
      } else {
        store_unaligned(state.host(address), static_cast<Element>(second));
      }
    } else if constexpr (form == Form::branch) {
      if (semantics(first, second)) {
        return jump(state, slot.target, slot.taken_fuel, slot.taken_cycles);
      }
    } else if constexpr (form == Form::jump) {
      state.write(slot.link);
      return jump(state, slot.target, slot.taken_fuel, slot.taken_cycles);
    } else {
      return jump_to_address(state, address);
    }
    ++state.slot;
    return Flow::next;
  }
};

[[gnu::noinline]] __attribute__((preserve_none)) void stop(Slot* slot, uint32_t* /*x*/,
                                                           uint32_t /*last*/, uintptr_t /*memory*/,
                                                           const uint8_t* /*pages*/, int64_t fuel,
                                                           uint64_t cycles, Frame* frame) {
  frame->slot = slot;
  frame->fuel = fuel;
  frame->cycles = cycles;
}

// Instrumenting thousands of handlers takes minutes; the core runs the same steps one by one.
template <typename... Steps>
__attribute__((preserve_none, no_sanitize("address", "undefined"), aligned(64))) void handle(
    Slot* slot, uint32_t* x, uint32_t last, uintptr_t memory, const uint8_t* pages, int64_t fuel,
    uint64_t cycles, Frame* frame) {
  State s{slot, x, last, memory, pages, fuel, cycles, frame};
  Flow flow = Flow::next;
  const auto goes_on = [&flow](Flow outcome) { return (flow = outcome) == Flow::next; };
  if ((goes_on(Steps::execute(s)) && ...)) {
    [[clang::musttail]] return s.slot->handler(s.slot, x, s.last, memory, pages, fuel, cycles, frame);
  }
  if (flow == Flow::stop) [[unlikely]] {
    [[clang::musttail]] return stop(s.slot, x, s.last, memory, pages, s.fuel, s.cycles, frame);
  }
  [[clang::musttail]] return s.slot->handler(s.slot, x, s.last, memory, pages, s.fuel, s.cycles,
                                             frame);
}

template <typename Scalar>
__attribute__((preserve_none)) void step(Slot* slot, uint32_t* x, uint32_t last, uintptr_t memory,
                                         const uint8_t* pages, int64_t fuel, uint64_t cycles,
                                         Frame* frame) {
  State s{slot, x, last, memory, pages, fuel, cycles, frame};
  Step<Scalar, Forward::none, /*checks_memory=*/false>::execute(s);
  frame->slot = s.slot;
  frame->cycles = s.cycles;
}

template <typename Scalar>
constexpr bool can_forward(Forward forward) {
  constexpr Form form = Scalar::form;
  if (forward == Forward::first) return form != Form::constant && form != Form::jump;
  const bool has_two = form == Form::register_register || form == Form::store || form == Form::branch;
  return forward == Forward::none || (has_two && !commutes(Scalar::semantics));
}

template <typename Scalar, Forward forward>
using StepIfPossible =
    std::conditional_t<can_forward<Scalar>(forward), mp_list<Step<Scalar, forward>>, mp_list<>>;

template <typename Scalar>
using StepsOf = boost::mp11::mp_append<StepIfPossible<Scalar, Forward::none>,
                                       StepIfPossible<Scalar, Forward::first>,
                                       StepIfPossible<Scalar, Forward::second>>;

using AllSteps = boost::mp11::mp_flatten<boost::mp11::mp_transform<StepsOf, ScalarInstructions>>;

/// Compile time grows with the square of this list.
constexpr std::array common_opcodes = {
    Opcode::ADD, Opcode::ADDI, Opcode::SUB,  Opcode::AND,  Opcode::ANDI, Opcode::OR,
    Opcode::XOR, Opcode::SLLI, Opcode::SRLI, Opcode::MUL,  Opcode::LW,   Opcode::LBU,
    Opcode::SW,  Opcode::SB,   Opcode::BEQ,  Opcode::BNE,  Opcode::BLT,  Opcode::BGE,
    Opcode::BLTU, Opcode::BGEU};

template <typename S>
using IsCommon = std::bool_constant<std::ranges::count(common_opcodes, S::variant.opcode) != 0>;
using CommonSteps = boost::mp11::mp_filter<IsCommon, AllSteps>;

constexpr size_t index_of(Variant variant) {
  return 3 * static_cast<size_t>(variant.opcode) + static_cast<size_t>(variant.forward);
}

template <typename... Steps>
constexpr auto single_handlers(mp_list<Steps...> /*steps*/) {
  std::array<Handler, 3 * opcode_count> handlers{};
  ((handlers[index_of(Steps::variant)] = handle<Steps>), ...);
  return handlers;
}

template <typename... Steps>
struct Pairs {
  template <typename First>
  static constexpr std::array<Handler, sizeof...(Steps)> starting_with = {handle<First, Steps>...};
  static constexpr std::array handlers = {starting_with<Steps>...};

  /// For each variant, its place in `handlers`, or -1.
  static constexpr auto places = [] {
    std::array<int8_t, 3 * opcode_count> result{};
    result.fill(-1);
    int8_t place = 0;
    ((result[index_of(Steps::variant)] = place++), ...);
    return result;
  }();
};

constexpr auto scalar_traits = [] {
  std::array<ScalarTraits, opcode_count> table{};
  mp_for_each<ScalarInstructions>([&]<typename Scalar>(Scalar) {
    ScalarTraits& traits = table[static_cast<size_t>(Scalar::opcode)];
    traits = {.form = Scalar::form, .commutes = commutes(Scalar::semantics), .step = step<Scalar>};
    if constexpr (Scalar::form == Form::load || Scalar::form == Form::store) {
      traits.access_bytes = sizeof(Scalar::semantics);
    } else {
      traits.result = Scalar::semantics;
    }
  });
  return table;
}();

}  // namespace

const ScalarTraits& traits_of(Opcode opcode) { return scalar_traits[static_cast<size_t>(opcode)]; }

Handler handler_for(Variant variant) {
  static constexpr auto handlers = single_handlers(AllSteps{});
  return handlers[index_of(variant)];
}

Handler handler_for(Variant first, Variant second) {
  using Table = boost::mp11::mp_rename<CommonSteps, Pairs>;
  const int8_t row = Table::places[index_of(first)];
  const int8_t column = Table::places[index_of(second)];
  return row < 0 || column < 0 ? nullptr : Table::handlers[row][column];
}

Handler hand_back() { return stop; }

}  // namespace lacuna
