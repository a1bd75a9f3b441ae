// The semantics of the instructions that edit and read descriptors: see
// isa/description/Descriptor.td. None touches memory.
#pragma once

#include "isa/descriptor.h"

namespace lacuna::views {

inline Descriptor same_view(const Descriptor& view) { return view; }
Descriptor slice(Descriptor view, uint32_t start, uint32_t length, uint32_t axis);
Descriptor index(Descriptor view, uint32_t position, uint32_t axis);
Descriptor transpose(Descriptor view, uint32_t first_axis, uint32_t second_axis);
Descriptor reshape(const Descriptor& view, const Descriptor& model);
Descriptor split_axis(const Descriptor& view, uint32_t inner_length, uint32_t axis);
Descriptor merge_axes(const Descriptor& view, uint32_t axis);
Descriptor flatten(const Descriptor& view);
Descriptor tile(Descriptor tiled, uint32_t number);

Descriptor with_address(Descriptor view, uint32_t address);
Descriptor with_zero(Descriptor view, uint32_t zero);
Descriptor with_length(Descriptor view, uint32_t length, uint32_t axis);
Descriptor with_stride(Descriptor view, uint32_t stride, uint32_t axis);
Descriptor with_window(Descriptor view, uint32_t value, uint32_t field);

uint32_t axis_stride(const Descriptor& view, uint32_t axis);
inline uint32_t rank_of(const Descriptor& view) { return view.shape.rank; }
inline uint32_t address_of(const Descriptor& view) { return view.address; }
inline uint32_t zero_of(const Descriptor& view) { return view.zero; }
inline uint32_t tile_count(const Descriptor& view) { return view.tiles(); }

/// Raises an Error unless the view has this axis.
void require_axis(const Descriptor& view, uint32_t axis);

}  // namespace lacuna::views
