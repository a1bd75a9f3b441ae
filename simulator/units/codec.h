// The codec unit: instructions that pack a tensor or expand one.
#pragma once

#include "simulator/units/operand.h"
#include "simulator/units/unit_context.h"

namespace lacuna {

CodecWork rle_enc(UnitContext& context, const Operand& destination, const Operand& source);
CodecWork rle_dec(UnitContext& context, const Operand& destination, const Operand& source);
CodecWork csc_load(UnitContext& context, const Operand& destination, const Operand& source);
CodecWork nm_pack(UnitContext& context, const Operand& destination, const Operand& source);

}  // namespace lacuna
