#include "simulator/units/operand.h"

#include <algorithm>

#include "isa/error.h"

namespace lacuna {

void Operand::store_image(ByteSpan packed) const {
  if (packed.size() > descriptor.room_bytes) {
    fail("the image takes {} bytes, but {} has room for {}; give it more with bytes=",
         packed.size(), to_string(*this), descriptor.room_bytes);
  }
  std::ranges::copy(packed, data);
}

void Operand::refuse_format(std::string_view expected) const {
  fail("{} must be {}", to_string(*this), expected);
}

std::string to_string(const Operand& operand) {
  return fmt::format("{} ({}{}{})", operand.name, to_string(operand.type(), operand.shape()),
                     operand.descriptor.is_packed() ? ", " : "",
                     operand.descriptor.is_packed() ? name_of(operand.format()) : "");
}

}  // namespace lacuna
