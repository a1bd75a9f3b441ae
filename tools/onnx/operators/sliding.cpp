#include "tools/onnx/operators/sliding.h"

#include <algorithm>

#include "isa/error.h"

namespace lacuna::onnx {

Tensor channels_last(const Tensor& x) {
  require_rank(x, 3, 4);
  const Tensor moved = move_axis(x, 1, x.rank() - 1);
  return x.rank() == 3 ? insert_axis(moved, 1) : moved;
}

Tensor channels_first(const Tensor& image, int rank) {
  return move_axis(rank == 3 ? remove_axis(image, 1) : image, rank - 1, 1);
}

Dims spatial_attribute(const Call& call, std::string_view name, int64_t fallback, int lists) {
  const size_t axes = call.value(0).tensor.rank() - 2;
  const Dims given = call.integers(name).value_or(Dims(axes * lists, fallback));
  if (given.size() != axes * lists) {
    fail("its {} has {} values, not {}", name, given.size(), axes * lists);
  }
  Dims pairs;
  for (const int64_t value : given) {
    if (axes == 1) pairs.push_back(fallback);
    pairs.push_back(value);
  }
  return pairs;
}

uint16_t window_field(int64_t value, std::string_view name, int64_t lowest) {
  if (value < lowest || value > UINT16_MAX) {
    fail("its {} is {}, and must be from {} to {}", name, value, lowest, UINT16_MAX);
  }
  return static_cast<uint16_t>(value);
}

Window unpadded_window(const Call& call, const Dims& kernel) {
  const Dims strides = spatial_attribute(call, "strides", 1);
  const Dims dilations = spatial_attribute(call, "dilations", 1);
  Window window;
  for (const unsigned axis : {0, 1}) {
    window.size[axis] = window_field(kernel[axis], "kernel size", 1);
    window.stride[axis] = window_field(strides[axis], "stride", 1);
    window.dilation[axis] = window_field(dilations[axis], "dilation", 1);
  }
  return window;
}

Window padded_window(const Call& call, const Tensor& image, const Dims& kernel) {
  Window window = unpadded_window(call, kernel);
  const auto mode = call.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
  Dims pads = mode == "NOTSET" ? spatial_attribute(call, "pads", 0, 2) : Dims(4);
  for (const unsigned axis : {0, 1}) {
    if (mode.starts_with("SAME")) {
      const int64_t length = image.shape[1 + axis];
      const int64_t last_start = (length - 1) / window.stride[axis] * window.stride[axis];
      const int64_t total = std::max<int64_t>(last_start + reach_of(window, axis) - length, 0);
      pads[axis] = mode == "SAME_UPPER" ? total / 2 : total - total / 2;
      pads[2 + axis] = total - pads[axis];
    }
    window.pad_before[axis] = window_field(pads[axis], "padding", 0);
    window.pad_after[axis] = window_field(pads[2 + axis], "padding", 0);
  }
  return window;
}

Dims shape_after(const Window& window, const Tensor& image, int64_t channels) {
  const auto positions = [&](unsigned axis) {
    return static_cast<int64_t>(window.positions(axis, image.shape[1 + axis], window.size[axis]));
  };
  if (positions(0) == 0 || positions(1) == 0) {
    fail("its window of {} x {} does not fit an image of {} x {}", reach_of(window, 0),
         reach_of(window, 1), image.shape[1], image.shape[2]);
  }
  return {image.shape[0], positions(0), positions(1), channels};
}

}  // namespace lacuna::onnx
