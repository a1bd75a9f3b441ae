#include "simulator/units/mac/job.h"

#include "isa/abi.h"
#include "isa/error.h"
#include "simulator/units/checks.h"

namespace lacuna::mac {
namespace {

void check_formats(const Operand& y, const Operand& x, const Operand& w, const Operand* bias) {
  if (y.descriptor.is_packed()) y.refuse_format("dense");
  if (bias != nullptr && bias->descriptor.is_packed()) bias->refuse_format("dense");
  if (x.format() == FormatKind::rle || x.format() == FormatKind::nm) {
    x.refuse_format("dense or csc, as the activations of spmac");
  }
  if (w.format() == FormatKind::rle) w.refuse_format("dense, csc or nm, as the weights of spmac");
  for (const Operand* factor : {&x, &w}) {
    if (w.shape().rank == 3 && factor->descriptor.is_packed()) {
      factor->refuse_format("dense in a batched product, which weights of three axes ask for");
    }
  }
}

void check_types(const Operand& y, const Operand& x, const Operand& w, const Operand* bias) {
  for (const Operand* factor : {&x, &w}) {
    if (factor->type() == ElementType::bit || factor->type() == ElementType::i32) {
      fail("{} cannot be multiplied; spmac takes i8, u8 and i16, or f16, bf16 and f32",
           to_string(*factor));
    }
  }
  if (is_float(x.type()) != is_float(w.type())) {
    fail("{} and {} must both be integers or both be floats", to_string(x), to_string(w));
  }
  const ElementType sum_type = is_float(x.type()) ? ElementType::f32 : ElementType::i32;
  for (const Operand* sums : {&y, bias}) {
    if (sums != nullptr && sums->type() != sum_type) {
      fail("{} must be {}, the type in which products of {} and {} accumulate", to_string(*sums),
           name_of(sum_type), name_of(x.type()), name_of(w.type()));
    }
  }
}

Job plan_product(const Operand& y, const Operand& x, const Operand& w) {
  const bool is_batched = w.shape().rank == 3;
  if (is_batched && (x.shape().rank != 3 || x.shape()[0] != w.shape()[0])) {
    fail("{} holds {} matrices, so {} must have three axes, the first of length {}", to_string(w),
         w.shape()[0], to_string(x), w.shape()[0]);
  }
  if (x.shape().rank == 0) fail("{} needs an axis to sum over", to_string(x));
  if (x.shape().columns() != w.shape().columns()) {
    fail("the last axes of {} and {} must agree, but are {} and {}; weights are w[N, K]",
         to_string(x), to_string(w), x.shape().columns(), w.shape().columns());
  }
  const uint32_t kernels = w.shape()[w.shape().rank - 2];
  const unsigned last = x.shape().rank - 1;
  bool fits = y.shape().rank == last + 1 && y.shape()[last] == kernels;
  for (unsigned axis = 0; axis < last; ++axis) fits = fits && y.shape()[axis] == x.shape()[axis];
  if (!fits) {
    Shape expected = x.shape();
    expected[last] = kernels;
    fail("{} must have the shape {}, that of the product of {} and {}", to_string(y),
         to_string(expected), to_string(x), to_string(w));
  }
  return {.products = is_batched ? w.shape()[0] : 1,
          .positions = is_batched ? x.shape()[1] : x.shape().rows(),
          .kernels = kernels,
          .depth = w.shape().columns(),
          .is_batched = is_batched};
}

size_t count_groups(const Operand& x, const Operand& w) {
  const size_t channels = x.shape().columns();
  const size_t group_channels = w.shape().columns();
  if (channels == group_channels) return 1;
  if (channels == 0 || group_channels == 0 || channels % group_channels != 0) {
    fail("the {} channels of {} do not split into groups of {}, the channels of {}", channels,
         to_string(x), group_channels, to_string(w));
  }
  const size_t groups = channels / group_channels;
  if (w.shape()[0] % groups != 0) {
    fail("the {} kernels of {} do not split into the {} groups that the channels of {} make",
         w.shape()[0], to_string(w), groups, to_string(x));
  }
  return groups;
}

Job plan_convolution(const Operand& y, const Operand& x, const Operand& w) {
  const unsigned rank = x.shape().rank;
  if (rank < 3) {
    fail("{} has four axes and so convolves, but {} is neither [H, W, C] nor [B, H, W, C]",
         to_string(w), to_string(x));
  }
  const size_t groups = count_groups(x, w);
  const Window& window = x.descriptor.window;
  const auto slide = [&](unsigned axis) {
    const uint32_t length = x.shape()[rank - 3 + axis];
    const uint32_t taps = w.shape()[1 + axis];
    return Slide{length,
                 taps,
                 window.positions(axis, length, taps),
                 window.stride[axis],
                 window.dilation[axis],
                 window.pad_before[axis]};
  };
  const Convolution convolution{rank == 4 ? x.shape()[0] : 1, slide(0), slide(1),
                                x.shape().columns(), w.shape().columns()};

  Shape expected = x.shape();
  expected[rank - 3] = std::min<size_t>(convolution.vertical.positions, UINT32_MAX);
  expected[rank - 2] = std::min<size_t>(convolution.horizontal.positions, UINT32_MAX);
  expected[rank - 1] = w.shape()[0];
  if (y.shape() != expected) {
    fail(
        "{} must have the shape {}, that of the convolution of {} with {} under "
        "window(stride=[{}, {}], pad=[{}, {}, {}, {}], dilation=[{}, {}])",
        to_string(y), to_string(expected), to_string(x), to_string(w), window.stride[0],
        window.stride[1], window.pad_before[0], window.pad_before[1], window.pad_after[0],
        window.pad_after[1], window.dilation[0], window.dilation[1]);
  }

  Job job{.products = groups,
          .positions = expected.rows(),
          .kernels = w.shape()[0] / groups,
          .depth = w.shape().product(1, 4)};
  const auto slides = [](const Slide& axis) {
    return axis.taps != 1 || axis.stride != 1 || axis.positions != axis.length;
  };
  if (groups > 1 || slides(convolution.vertical) || slides(convolution.horizontal)) {
    job.convolution = convolution;
  }
  return job;
}

}  // namespace

Job plan_job(const Operand& y, const Operand& x, const Operand& w, const Operand* bias) {
  check_formats(y, x, w, bias);
  check_types(y, x, w, bias);
  if (w.shape().rank < 2) {
    fail("{} must be weights of the shape [N, K], [G, N, K] or [N, KH, KW, C/G]", to_string(w));
  }
  Job job = w.shape().rank == 4 ? plan_convolution(y, x, w) : plan_product(y, x, w);
  job.is_float = is_float(x.type());
  if (bias != nullptr && bias->shape() != y.shape()) broadcastable_view(*bias, y);
  // Only a packed tensor or a view that repeats elements can be this long.
  if (std::max(job.depth, job.columns()) > abi::max_tensor_bytes && y.shape().elements() != 0) {
    fail("{} makes {} sums of {} terms for each position, but the limit is {} terms in all",
         to_string(w), job.products, job.depth, abi::max_tensor_bytes);
  }
  return job;
}

}  // namespace lacuna::mac
