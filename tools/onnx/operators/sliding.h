// What convolutions and pooling share: ONNX's [N, C, H, W] seen as the machine's [N, H, W, C], and
// the window that the attributes describe. A sequence [N, C, W] is an image of one row.
#pragma once

#include "tools/onnx/lowering/call.h"

namespace lacuna::onnx {

Tensor channels_last(const Tensor& x);
/// Back to ONNX's order and its `rank`, 3 or 4.
Tensor channels_first(const Tensor& image, int rank);

/// An attribute with `lists` values for each spatial axis, as that many {vertical, horizontal}.
Dims spatial_attribute(const Call& call, std::string_view name, int64_t fallback, int lists = 1);

/// Raises an Error unless a window's field can hold the value.
uint16_t window_field(int64_t value, std::string_view name, int64_t lowest);

/// Without padding, for a kernel of {rows, columns}.
Window unpadded_window(const Call& call, const Dims& kernel);
/// With the padding that `pads` or `auto_pad` ask for.
Window padded_window(const Call& call, const Tensor& image, const Dims& kernel);

/// [N, rows of positions, columns of positions, `channels`]
Dims shape_after(const Window& window, const Tensor& image, int64_t channels);

}  // namespace lacuna::onnx
