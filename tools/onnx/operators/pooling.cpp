#include <algorithm>

#include "isa/error.h"
#include "tools/onnx/operators/operator.h"
#include "tools/onnx/operators/sliding.h"

namespace lacuna::onnx {
namespace {

Window pooling_window(const Call& call, const Tensor& image) {
  if (!call.attribute("kernel_shape")) fail("it has no kernel_shape");
  return padded_window(call, image, spatial_attribute(call, "kernel_shape", 1));
}

/// `ceil_mode` adds a last window that sticks out, unless it would start in the padding.
Window with_ceiling(const Call& call, Window window, const Tensor& image) {
  if (!call.flag("ceil_mode")) return window;
  for (const unsigned axis : {0, 1}) {
    const int64_t image_end = window.pad_before[axis] + image.shape[1 + axis];
    const int64_t slack = image_end + window.pad_after[axis] - reach_of(window, axis);
    const int64_t last_start =
        divide_up(std::max<int64_t>(slack, 0), window.stride[axis]) * window.stride[axis];
    if (last_start >= image_end) continue;
    window.pad_after[axis] =
        window_field(window.pad_after[axis] + last_start - slack, "padding", 0);
  }
  return window;
}

Tensor pool(Call& call, std::string_view mnemonic, const Tensor& image, const Window& window) {
  Tensor result = make_tensor(image.type(), shape_after(window, image, image.shape[3]));
  call.append({.kind = Step::Kind::whole,
               .mnemonic = mnemonic,
               .arguments = {{with_rank(result, 3)}, {with_rank(image, 3), 0, window}}});
  return result;
}

Tensor with_padding(Call& call, Tensor image, const Window& window, Number value) {
  for (const int axis : {0, 1}) {
    image = call.pad(image, 1 + axis, window.pad_before[axis], window.pad_after[axis],
                     make_scalar(image.type(), value));
  }
  return image;
}

/// Where in x each maximum lies. The taps are tried from the last, so that the first wins a tie.
Tensor positions_of_maxima(Call& call, const Tensor& x, const Window& window,
                           const Tensor& maxima) {
  constexpr int most_taps = 256;
  if (int64_t{window.size[0]} * window.size[1] > most_taps) {
    fail("it gives indices only for windows of up to {} elements", most_taps);
  }
  Dims order = first_integers(x.rank());
  if (call.flag("storage_order")) std::reverse(order.begin() + 2, order.end());
  const Tensor numbered =
      permute(call.reshape(call.iota(x.elements()), permute(x, order).shape), order);
  const Tensor positions = with_padding(call, channels_last(numbered), window, -1);
  const Tensor values = with_padding(call, channels_last(x), window, 0);

  Tensor found = make_scalar(DataType::i64, -1);
  for (int tap = window.size[0] * window.size[1]; tap-- > 0;) {
    const auto under_tap = [&](const Tensor& image) {
      const int64_t top = int64_t{tap / window.size[1]} * window.dilation[0];
      const int64_t left = int64_t{tap % window.size[1]} * window.dilation[1];
      const Tensor rows = slice(image, 1, top, maxima.shape[1], window.stride[0]);
      return slice(rows, 2, left, maxima.shape[2], window.stride[1]);
    };
    const Tensor position = under_tap(positions);
    const Tensor if_inside = call.select(call.apply(op::less, position, 0), found, position);
    found = call.select(call.apply(op::equal, under_tap(values), maxima), if_inside, found);
  }
  return found;
}

/// A positive scale keeps the order of the integers, so they can be compared as they are.
Value comparable_input(Call& call) {
  const Value& x = call.value(0);
  return x.has_one_scale() && uniform_value(x.quantisation->scale) > 0 ? x : call.input(0);
}

Value max_pool(Call& call) {
  Value x = comparable_input(call);
  const int rank = x.tensor.rank();
  const Tensor image = channels_last(x.tensor);
  const Window window = with_ceiling(call, pooling_window(call, image), image);
  const Tensor maxima = pool(call, "vmaxpool", image, window);
  if (call.wants_output(1)) {
    call.set_output(1, channels_first(positions_of_maxima(call, x.tensor, window, maxima), rank));
  }
  x.tensor = channels_first(maxima, rank);
  return x;
}

Value average_pool(Call& call) {
  const Tensor x = call.input(0);
  Tensor image = channels_last(x);
  const Window stated = pooling_window(call, image);
  Window window = with_ceiling(call, stated, image);
  const bool counts_padding = call.flag("count_include_pad");
  const bool counts_ceiling = call.node().operation == "com.microsoft.QLinearAveragePool";
  if (counts_padding && (window == stated || counts_ceiling)) {
    return channels_first(pool(call, "vavgpool.pad", image, window), x.rank());
  }
  if (counts_padding) {
    // The stated padding counts, and that of `ceil_mode` does not.
    image = with_padding(call, image, stated, 0);
    window.pad_before = {0, 0};
    for (const unsigned axis : {0, 1}) window.pad_after[axis] -= stated.pad_after[axis];
  }
  return channels_first(pool(call, "vavgpool", image, window), x.rank());
}

Value global_max_pool(Call& call) {
  Value x = comparable_input(call);
  x.tensor = call.reduce(Reducer::maximum, x.tensor, axes_from(2, x.tensor.rank()));
  return x;
}

Value global_average_pool(Call& call) {
  const Tensor x = call.input(0);
  return call.mean(x, axes_from(2, x.rank()));
}

constexpr Operator pooling_table[] = {
    {"AveragePool", average_pool},
    {"GlobalAveragePool", global_average_pool},
    {"GlobalMaxPool", global_max_pool},
    {"MaxPool", max_pool},
};

}  // namespace

std::span<const Operator> pooling_operators() { return pooling_table; }

}  // namespace lacuna::onnx
