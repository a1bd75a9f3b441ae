// The interpreter's handlers. All are made from one template over the semantics: for each scalar
// instruction alone, for each source that it can take from the instruction before, and for short
// sequences of the common ones, which halves the number of dispatches.

#include <algorithm>
#include <bit>
#include <boost/mp11/algorithm.hpp>
#include <utility>

#include "isa/abi.h"
#include "isa/bytes.h"
#include "simulator/core/scalar_semantics.h"
#include "simulator/core/slot.h"
#include "simulator/memory/memory.h"

namespace lacuna {
namespace {

using namespace scalar;
using boost::mp11::mp_append;
using boost::mp11::mp_for_each;
using boost::mp11::mp_list;

/// The branch that was last taken at the end of a handler. While a loop repeats it, nothing about
/// it is loaded or stored, and the next round need not wait for its target.
struct Loop {
  Slot* from;
  Slot* to;
  int64_t fuel;
  /// Not yet in its slot's `taken`.
  uint64_t uncounted;

  void count() { from->taken += std::exchange(uncounted, 0); }
};

/// A handler's parameters.
struct State {
  Slot* slot;
  Frame* frame;
  uint32_t last;
  const uint8_t* pages;
  uintptr_t memory;
  int64_t fuel;
  Loop loop;

  Word read(uint8_t number) const { return frame->registers.x[number]; }
  void write(Word value) { frame->registers.x[slot->rd] = last = value; }

  uint8_t* host(uint64_t address) const {
    return reinterpret_cast<uint8_t*>(memory + address);  // NOLINT(performance-no-int-to-ptr)
  }
  bool is_quick(uint64_t address, unsigned bytes, uint8_t page_bit) const {
    return address % bytes == 0 && (pages[address / abi::page_bytes] & page_bit) != 0;
  }
};

/// Hides a value's origin, so that the compiler does not copy an equal one on the quick path.
[[gnu::always_inline]] inline Slot* opaque(Slot* slot) {
  asm volatile("" : "+r"(slot));
  return slot;
}

enum class Flow : uint8_t { next, jumped, stop };

[[gnu::always_inline]] inline Flow arrive(State& state, Slot* target, int64_t fuel) {
  state.slot = target;
  state.fuel += fuel;
  if (state.fuel < 0) [[unlikely]]
    return Flow::stop;
  return Flow::jumped;
}

[[gnu::always_inline]] inline Flow jump(State& state, Slot* target, int64_t fuel) {
  ++state.slot->taken;
  return arrive(state, target, fuel);
}

[[gnu::always_inline]] inline Flow repeat_loop(State& state) {
  Loop& loop = state.loop;
  if (state.slot != loop.from) [[unlikely]] {
    loop.count();
    loop = {opaque(state.slot), state.slot->target, state.slot->taken_fuel};
  }
  ++loop.uncounted;
  return arrive(state, loop.to, loop.fuel);
}

[[gnu::always_inline]] inline Flow jump_to_address(State& state, Word address) {
  const Frame& frame = *state.frame;
  const Word position = std::rotr((address & ~1U) - frame.first_address, 2);
  if (position >= frame.slot_count) [[unlikely]]
    return Flow::stop;
  Slot* target = frame.slots + position;
  ++frame.arrivals[position];
  state.write(state.slot->link);
  state.last = state.read(target->last_register);
  return jump(state, target, state.slot->fuel_for_jump_to(target, frame.taken_branch_cycles));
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

  /// A branch that ends a handler is laid out to close a loop, and one within it not to be taken.
  template <bool is_last>
  [[gnu::always_inline]] static Flow execute(State& state) {
    constexpr Form form = Scalar::form;
    constexpr auto semantics = Scalar::semantics;
    using Element = std::remove_const_t<decltype(semantics)>;
    const Slot& slot = *state.slot;
    const uint8_t rs1 = forward == Forward::in_place ? slot.rd : slot.rs1;
    const Word first = forward == Forward::first ? state.last : state.read(rs1);
    const Word second = forward == Forward::second ? state.last : state.read(slot.rs2);
    const uint64_t address = first + slot.immediate;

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
      if (__builtin_expect(semantics(first, second) != 0, is_last)) {
        return is_last ? repeat_loop(state) : jump(state, slot.target, slot.taken_fuel);
      }
    } else if constexpr (form == Form::jump) {
      state.write(slot.link);
      return jump(state, slot.target, slot.taken_fuel);
    } else {
      return jump_to_address(state, address);
    }
    ++state.slot;
    return Flow::next;
  }
};

template <typename First, typename... Rest>
[[gnu::always_inline]] inline Flow execute_all(State& state) {
  const Flow flow = First::template execute < sizeof...(Rest) == 0 > (state);
  if constexpr (sizeof...(Rest) != 0) {
    if (flow == Flow::next) return execute_all<Rest...>(state);
  }
  return flow;
}

/// The handler that does `Action::act(state)`. If that returns nothing, the run ends. Otherwise it
/// goes on with the handler returned, where null stands for the next slot's.
template <typename Action>
[[gnu::aligned(64), gnu::noinline, clang::preserve_none,
  clang::no_sanitize("address", "undefined")]]
void handle(Slot* slot, Frame* frame, uint32_t last, const uint8_t* pages, uintptr_t memory,
            int64_t fuel, Slot* from, Slot* to, int64_t loop_fuel, uint64_t uncounted) {
  State s{slot, frame, last, pages, memory, fuel, {from, to, loop_fuel, uncounted}};
  if constexpr (std::is_void_v<decltype(Action::act(s))>) {
    Action::act(s);
  } else {
    const Loop& loop = s.loop;
    if (const Handler detour = Action::act(s)) [[unlikely]] {
      [[clang::musttail]] return detour(s.slot, frame, s.last, pages, memory, s.fuel, loop.from,
                                        loop.to, loop.fuel, loop.uncounted);
    }
    [[clang::musttail]] return s.slot->handler(s.slot, frame, s.last, pages, memory, s.fuel,
                                               loop.from, loop.to, loop.fuel, loop.uncounted);
  }
}

struct HandBack {
  static void act(State& state) {
    state.loop.count();
    state.frame->slot = state.slot;
    state.frame->fuel = state.fuel;
  }
};

/// Where a handler goes when it cannot go on. Under the checker that is usually a load or a store
/// which merely shares its page with a tensor's padding.
struct HandBackUnlessExempt {
  static Handler act(State& state) {
    const ScalarTraits& traits = traits_of(state.slot->opcode);
    const uint32_t address = state.read(state.slot->rs1) + state.slot->immediate;
    const uint8_t page_bit = traits.form == Form::load ? Memory::quick_load : Memory::quick_store;
    const bool goes_on =
        state.fuel >= 0 && traits.access_bytes != 0 &&
        state.frame->memory->is_exempt(state.pages, address, traits.access_bytes, page_bit);
    return goes_on ? traits.unchecked : handle<HandBack>;
  }
};

/// Inlined, it escapes the sanitizers, which would take minutes over thousands of handlers.
template <typename... Steps>
struct Sequence {
  [[gnu::always_inline]] static Handler act(State& state) {
    return execute_all<Steps...>(state) == Flow::stop ? handle<HandBackUnlessExempt> : nullptr;
  }
};

template <typename Scalar>
using Unchecked = Step<Scalar, Forward::none, /*checks_memory=*/false>;

template <typename Scalar>
struct SingleStep {
  static void act(State& state) {
    execute_all<Unchecked<Scalar>>(state);
    HandBack::act(state);
  }
};

template <typename Scalar>
constexpr bool can_forward(Forward forward) {
  constexpr Form form = Scalar::form;
  if (forward == Forward::in_place) {
    return Scalar::opcode == Opcode::ADDI || Scalar::opcode == Opcode::ADD;
  }
  if (forward == Forward::first) return form != Form::constant && form != Form::jump;
  const bool has_two =
      form == Form::register_register || form == Form::store || form == Form::branch;
  return forward == Forward::none || (has_two && !commutes(Scalar::semantics));
}

template <typename Scalar, Forward forward>
using StepIfPossible =
    std::conditional_t<can_forward<Scalar>(forward), mp_list<Step<Scalar, forward>>, mp_list<>>;

template <typename Scalar>
using StepsOf =
    mp_append<StepIfPossible<Scalar, Forward::none>, StepIfPossible<Scalar, Forward::first>,
              StepIfPossible<Scalar, Forward::second>, StepIfPossible<Scalar, Forward::in_place>>;

using AllSteps = boost::mp11::mp_flatten<boost::mp11::mp_transform<StepsOf, ScalarInstructions>>;

template <Opcode... opcodes>
struct HasOpcode {
  template <typename S>
  using fn = std::bool_constant<((S::variant.opcode == opcodes) || ...)>;
};

template <Opcode... opcodes>
using StepsWith = boost::mp11::mp_filter_q<HasOpcode<opcodes...>, AllSteps>;

using enum Opcode;
using Branches = StepsWith<BEQ, BNE, BLT, BGE, BLTU, BGEU>;
using Straight =
    StepsWith<ADD, ADDI, SUB, AND, ANDI, OR, XOR, SLLI, SRLI, SRAI, MUL, LUI, LW, LBU, SW, SB>;
using Common = mp_append<Straight, Branches>;
using Jumps = StepsWith<JAL, JALR>;
using Increment = StepsWith<ADDI>;

/// The handlers for each sequence of the chosen steps, then one step from each list.
template <typename Chosen, typename... Lists>
struct Family;

template <typename... Chosen, typename... Choices, typename... Lists>
struct Family<mp_list<Chosen...>, mp_list<Choices...>, Lists...> {
  static Handler find(std::span<const Variant> variants) {
    static constexpr std::array choices = {Choices::variant...};
    const size_t choice = std::ranges::find(choices, variants[0]) - choices.begin();
    if (variants.size() != 1 + sizeof...(Lists) || choice == choices.size()) return nullptr;
    if constexpr (sizeof...(Lists) == 0) {
      static constexpr std::array handlers = {handle<Sequence<Chosen..., Choices>>...};
      return handlers[choice];
    } else {
      static constexpr std::array rest = {Family<mp_list<Chosen..., Choices>, Lists...>::find...};
      return rest[choice](variants.subspan(1));
    }
  }
};

template <typename... Lists>
constexpr auto family = Family<mp_list<>, Lists...>::find;

/// Compile time grows with the product of a family's lists.
constexpr std::array families = {
    family<AllSteps>,
    family<Common, mp_append<Common, Jumps>>,
    // How most loops end.
    family<Straight, Increment, Branches>,
};

constexpr auto scalar_traits = [] {
  std::array<ScalarTraits, opcode_count> table{};
  mp_for_each<ScalarInstructions>([&]<typename Scalar>(Scalar) {
    ScalarTraits& traits = table[static_cast<size_t>(Scalar::opcode)];
    traits = {.form = Scalar::form,
              .commutes = commutes(Scalar::semantics),
              .step = handle<SingleStep<Scalar>>};
    if constexpr (Scalar::form == Form::load || Scalar::form == Form::store) {
      traits.access_bytes = sizeof(Scalar::semantics);
      traits.unchecked = handle<Sequence<Unchecked<Scalar>>>;
    } else {
      traits.result = Scalar::semantics;
    }
  });
  return table;
}();

}  // namespace

const ScalarTraits& traits_of(Opcode opcode) { return scalar_traits[static_cast<size_t>(opcode)]; }

Handler handler_for(std::span<const Variant> variants) {
  for (const auto find : families) {
    if (const Handler handler = find(variants)) return handler;
  }
  return nullptr;
}

Handler hand_back() { return handle<HandBack>; }

}  // namespace lacuna
