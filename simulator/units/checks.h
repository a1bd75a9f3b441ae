// What several instructions demand of their operands.
#pragma once

#include <algorithm>

#include "isa/error.h"
#include "simulator/units/operand.h"

namespace lacuna {

/// The view of a source that broadcasts to the destination's shape.
inline View broadcastable_view(const Operand& source, const Operand& destination) {
  if (!can_broadcast(source.shape(), destination.shape())) {
    fail("{} does not broadcast to {}: from the last axis back, each length must be the same or 1",
         to_string(source), to_string(destination));
  }
  return source.view();
}

inline void require_axis(const Operand& operand, uint32_t axis) {
  if (axis >= operand.shape().rank) fail("{} has no axis {}", to_string(operand), axis);
}

/// `reason` completes "..., but".
inline void require_integers(const Operand& operand, std::string_view reason) {
  if (is_float(operand.type())) fail("{} holds floats, but {}", to_string(operand), reason);
}

inline void require_same_elements(const Operand& destination, const Operand& source) {
  if (destination.type() != source.type()) {
    fail("{} and {} must have the same element type", to_string(destination), to_string(source));
  }
  if (destination.zero() != source.zero()) {
    fail("{} has zero={}, but {} has zero={}; they must be the same", to_string(destination),
         destination.zero(), to_string(source), source.zero());
  }
}

/// A packed destination takes its source's first-axis length, up to the declared one.
inline void require_room_for_shape(const Operand& destination, const Operand& source) {
  Shape largest = source.shape();
  if (largest.rank != 0) largest[0] = std::max(largest[0], destination.shape()[0]);
  if (largest != destination.shape()) {
    fail("{} cannot hold {}: their shapes must match, but for a shorter first axis in the source",
         to_string(destination), to_string(source));
  }
}

inline void require_shape_of_image(const Operand& destination, const Operand& source) {
  if (destination.shape() != source.shape()) {
    fail("{} must have the shape of the image in {}", to_string(destination), to_string(source));
  }
}

}  // namespace lacuna
