// One executed accelerator instruction, as the timing model sees it.
#pragma once

#include <array>
#include <span>

#include "isa/unit.h"
#include "simulator/memory/address_range.h"
#include "simulator/units/work.h"

namespace lacuna {

struct Access {
  /// From the operand's lowest to its highest byte, which is what dependencies are judged by.
  AddressRange range;
  /// Those of its elements, a repeated one counted once, or those of its image.
  uint64_t bytes = 0;
  /// Its bytes come in contiguous runs of this length, which start this far apart.
  uint32_t run_bytes = 0;
  uint32_t run_stride_bytes = 0;
  /// Descriptor::name_address.
  uint32_t tensor = 0;
  bool is_write = false;
  bool in_scratchpad = false;
};

struct Operation {
  /// Its index in Program::code.
  uint32_t instruction = 0;
  Unit unit = Unit::core;
  /// The scalar register that receives its result, or 0.
  uint8_t result_register = 0;
  uint8_t access_count = 0;
  /// In the order of the instruction's tensor operands.
  std::array<Access, 4> access_slots;
  Work work;

  std::span<const Access> accesses() const { return {access_slots.data(), access_count}; }
};

}  // namespace lacuna
