#include "simulator/units/dma.h"

#include "simulator/units/checks.h"

namespace lacuna {

DmaWork copy(UnitContext& /*context*/, const Operand& destination, const Operand& source) {
  require_same_elements(destination, source);
  if (destination.descriptor.is_packed()) {
    if (source.format() != destination.format()) {
      fail("copy cannot turn {} into {}; rle_enc, csc_load and nm_pack do the packing",
           to_string(source), to_string(destination));
    }
    require_room_for_shape(destination, source);
    destination.store_image(source.image);
    return {};
  }
  if (source.descriptor.is_packed()) {
    require_shape_of_image(destination, source);
    expand(source.image, destination.view());
    return {.expanded_elements = source.shape().elements()};
  }
  copy_elements(destination.view(),
                source.shape() == destination.shape()
                    ? source.view()
                    : broadcast(broadcastable_view(source, destination), destination.shape()));
  return {};
}

}  // namespace lacuna
