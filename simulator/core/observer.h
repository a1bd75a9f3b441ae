#pragma once

#include <span>

#include "simulator/core/tensor_registers.h"

namespace lacuna {

/// A stretch of memory that an instruction reads or writes.
struct Touch {
  Footprint footprint;
  Direction direction;
  /// The tensor operand, or null for an access of the control core's.
  const Operand* operand = nullptr;
};

/// The touch's footprint, but of a packed tensor's room only what its image now fills.
inline Footprint used_footprint(const Memory& memory, const Touch& touch) {
  if (touch.operand == nullptr || !touch.operand->descriptor.is_packed()) return touch.footprint;
  const AddressRange room = touch.operand->range;
  const ByteSpan bytes = memory.span(room);
  return Footprint(
      is_blank(bytes) ? room : AddressRange{room.begin, room.begin + read_header(bytes).bytes});
}

/// Watches instructions touch memory, as the checker, watchpoints and the commit log do. Of scalar
/// loads and stores it sees those to pages that it watches (Memory::watch), and all of
/// them while the machine is stepped.
class Observer {
 public:
  virtual ~Observer() = default;

  /// The instruction has changed nothing yet, so this may stop it by throwing.
  virtual void before(std::span<const Touch> /*touches*/) {}
  /// A unit has executed the instruction.
  virtual void after(std::span<const Touch> /*touches*/, const Work& /*work*/) {}
};

}  // namespace lacuna
