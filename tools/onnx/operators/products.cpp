// Matrix products and convolutions: the operators that run on the MAC array.
#include <algorithm>

#include "isa/error.h"
#include "tools/onnx/operators/operator.h"
#include "tools/onnx/operators/sliding.h"

namespace lacuna::onnx {
namespace {

/// One `spmac`, with its operands' axes in the machine's order.
struct Product {
  Step::Kind kind = Step::Kind::product;
  Value x;
  Value w;
  std::optional<Value> bias;
  Dims shape;
  std::optional<Window> window;
};

bool is_narrow(const Value& value) {
  return value.quantisation && value.quantisation->is_narrow && !value.quantisation->is_rectified;
}

/// The sums can be scaled afterwards if x has one scale, and w at most one for each kernel.
bool runs_in_integers(const Product& product) {
  if (!is_narrow(product.x) || !is_narrow(product.w)) return false;
  const Tensor& scale = product.w.quantisation->scale;
  return product.x.quantisation->scale.rank() == 0 &&
         (scale.rank() == 0 || scale.elements() == scale.shape[0]);
}

/// The bias as integers that can start the sums, if it is quantised with their scale.
std::optional<Tensor> integer_bias(Call& call, const Value& bias, const Tensor& scale) {
  if (bias.tensor.type() != DataType::i32) return std::nullopt;
  if (!bias.quantisation) return bias.tensor;
  if (uniform_value(bias.quantisation->zero) != 0 || bias.quantisation->is_rectified ||
      !scale.is_constant() || !bias.quantisation->scale.is_constant()) {
    return std::nullopt;
  }
  const Tensor ratio = call.divide(bias.quantisation->scale, scale);
  const Tensor agrees = call.apply(op::less, call.apply(op::abs, call.subtract(ratio, 1)), 1e-5);
  return uniform_value(agrees) == 1 ? std::optional(bias.tensor) : std::nullopt;
}

Tensor spmac(Call& call, const Product& product, DataType type, Argument x, Argument w,
             const std::optional<Tensor>& bias) {
  Tensor sums = make_tensor(type, product.shape);
  const int least_rank = product.kind == Step::Kind::product ? 1 : 3;
  x.tensor = with_rank(x.tensor, least_rank);
  x.window = product.window;
  Step step{.kind = product.kind,
            .mnemonic = "spmac",
            .arguments = {{with_rank(sums, least_rank)}, std::move(x), std::move(w)}};
  if (bias) step.arguments.push_back({with_rank(without_repeats(broadcast(*bias, sums.shape)), 0)});
  call.append(std::move(step));
  return sums;
}

Value multiply_integers(Call& call, const Product& product) {
  const Tensor& kernel_scales = product.w.quantisation->scale;
  const Tensor scale = call.multiply(product.x.quantisation->scale,
                                     call.reshape(kernel_scales, {kernel_scales.elements()}));
  const auto bias = product.bias ? integer_bias(call, *product.bias, scale) : std::nullopt;
  const Argument x = integers_of(with_one_zero(call, product.x));
  const Argument w = integers_of(with_one_zero(call, product.w));
  Value sums = quantised(spmac(call, product, DataType::i32, x, w, bias), scale,
                         make_scalar(DataType::i32, 0), -1);
  if (bias || !product.bias) return sums;
  const Tensor real = real_values(call, sums);
  return call.add(real, real_values(call, *product.bias));
}

Value multiply(Call& call, const Product& product) {
  if (runs_in_integers(product)) return multiply_integers(call, product);
  const Tensor x = real_values(call, product.x);
  const Tensor w = real_values(call, product.w);
  if (!is_real(x.type()) || !is_real(w.type())) {
    fail("the MAC array multiplies floats or quantised 8-bit values, not {} by {}",
         name_of(x.type()), name_of(w.type()));
  }
  std::optional<Tensor> bias;
  if (product.bias) {
    bias = real_values(call, *product.bias);
    if (!is_real(bias->type())) {
      fail("its bias is {}, and its sums are float", name_of(bias->type()));
    }
    bias = call.convert(*bias, DataType::f32);
  }
  return call.convert(spmac(call, product, DataType::f32, {x}, {w}, bias), x.type());
}

Value transposed(const Value& matrices) {
  return rearranged(matrices,
                    [](const Tensor& x) { return move_axis(x, x.rank() - 1, x.rank() - 2); });
}

/// Broadcasts, then reshapes. A quantised value stays so if its scale need not follow.
Value regrouped(Call& call, Value value, const Dims& stretched, const Dims& shape) {
  if (value.quantisation && value.quantisation->scale.rank() == 0) {
    value = with_one_zero(call, value);
  }
  if (!value.has_one_scale()) value = real_values(call, value);
  value.tensor = call.reshape(broadcast(value.tensor, stretched), shape);
  return value;
}

Dims followed_by(Dims shape, int64_t rows, int64_t columns) {
  shape.insert(shape.end(), {rows, columns});
  return shape;
}

/// Only the second operand of `spmac` can be packed beforehand, so such a product is transposed.
/// That is not worth leaving the integers for, as activations with several scales would have to.
bool has_weights_on_the_left(const Value& x, const Value& w) {
  return x.tensor.is_constant() && with_rank(x.tensor, 2).rank() == 2 && !w.tensor.is_constant() &&
         (!w.quantisation || w.quantisation->scale.rank() == 0);
}

/// Small products of constants are folded, since the angles of rotary embeddings are one, and their
/// sines can only be taken at compile time.
bool is_folded_product(const Value& x, const Value& w, const Dims& shape) {
  constexpr int64_t most_terms = int64_t{1} << 21;
  const auto is_plain = [](const Value& factor) {
    return factor.tensor.is_constant() && is_real(factor.tensor.type()) && !factor.quantisation;
  };
  const int64_t terms = count_elements(shape) * x.tensor.shape.back();
  return is_plain(x) && is_plain(w) && shape.size() < max_axes && terms > 0 && terms <= most_terms;
}

Tensor fold_product(Call& call, const Tensor& x, const Tensor& w) {
  const Tensor rows = insert_axis(call.widen(x), x.rank() - 1);
  const Tensor terms = call.multiply(rows, insert_axis(call.widen(w), w.rank() - 2));
  const int last = terms.rank() - 1;
  return call.convert(remove_axis(call.reduce(Reducer::sum, terms, last), last), x.type());
}

/// x[..., M, K] times the transpose of w[..., N, K].
Value multiply_matrices(Call& call, const Value& x, const Value& w,
                        const std::optional<Value>& bias) {
  const Dims& left = x.tensor.shape;
  const Dims& right = w.tensor.shape;
  if (left.back() != right.back()) {
    fail("it multiplies rows of {} values by columns of {}", left.back(), right.back());
  }
  const auto to_rank = [](int rank) { return [=](const Tensor& t) { return with_rank(t, rank); }; };
  if (has_weights_on_the_left(x, w)) {
    const auto turned = bias ? std::optional(transposed(rearranged(*bias, to_rank(2)))) : bias;
    return transposed(multiply_matrices(call, w, x, turned));
  }
  const Dims batch = common_shape({left.begin(), left.end() - 2}, {right.begin(), right.end() - 2});
  const int64_t rows = left.end()[-2];
  const int64_t kernels = right.end()[-2];
  const int64_t depth = left.back();
  const Dims shape = followed_by(batch, rows, kernels);
  if (!bias && is_folded_product(x, w, shape)) return fold_product(call, x.tensor, w.tensor);
  if (with_rank(w.tensor, 2).rank() == 2 && shape.size() <= max_rank) {
    return multiply(call, {.x = x, .w = rearranged(w, to_rank(2)), .bias = bias, .shape = shape});
  }
  const int64_t products = count_elements(batch);
  const Value result = multiply(
      call,
      {.kind = Step::Kind::batched_product,
       .x = regrouped(call, x, followed_by(batch, rows, depth), {products, rows, depth}),
       .w = regrouped(call, w, followed_by(batch, kernels, depth), {products, kernels, depth}),
       .shape = {products, rows, kernels}});
  return regrouped(call, result, result.tensor.shape, shape);
}

Value matmul(Call& call) {
  Value a = call.value(0);
  Value b = call.value(1);
  for (const Value* factor : {&a, &b}) require_rank(factor->tensor, 1, max_axes);
  const bool is_row = a.tensor.rank() == 1;
  const bool is_column = b.tensor.rank() == 1;
  if (is_row) a = rearranged(a, [](const Tensor& x) { return insert_axis(x, 0); });
  if (is_column) b = rearranged(b, [](const Tensor& x) { return insert_axis(x, 1); });
  return rearranged(multiply_matrices(call, a, transposed(b), {}), [&](Tensor y) {
    if (is_row) y = remove_axis(y, y.rank() - 2);
    return is_column ? remove_axis(y, y.rank() - 1) : y;
  });
}

Value gemm(Call& call) {
  for (const size_t index : {0, 1}) require_rank(call.value(index).tensor, 2, 2);
  const Value x = call.flag("transA") ? transposed(call.value(0)) : call.value(0);
  const Value w = call.flag("transB") ? call.value(1) : transposed(call.value(1));
  const float alpha = call.real("alpha", 1);
  const float beta = call.real("beta", 1);
  std::optional<Value> bias = beta == 0 ? std::nullopt : call.optional_value(2);
  if (bias && beta != 1) bias = call.multiply(real_values(call, *bias), beta);
  if (alpha == 1) return multiply_matrices(call, x, w, bias);
  const Tensor scaled = call.multiply(real_values(call, multiply_matrices(call, x, w, {})), alpha);
  return bias ? call.add(scaled, real_values(call, *bias)) : scaled;
}

/// x[B, H, W, C] and w[N, KH, KW, C / groups] give ONNX's [B, N, ...].
Value convolve(Call& call, const Value& x, const Value& w, const Window& window) {
  const int64_t groups = call.integer("group", 1);
  const int64_t kernels = w.tensor.shape[0];
  if (groups < 1 || kernels % groups != 0 || x.tensor.shape[3] != groups * w.tensor.shape[3]) {
    fail("{} kernels of {} channels in {} groups do not fit an input of {} channels", kernels,
         w.tensor.shape[3], groups, x.tensor.shape[3]);
  }
  const Value y = multiply(call, {Step::Kind::convolution, x, w, call.optional_value(2),
                                  shape_after(window, x.tensor, kernels), window});
  const int rank = call.value(0).tensor.rank();
  return rearranged(y, [&](const Tensor& image) { return channels_first(image, rank); });
}

Value conv(Call& call) {
  const Value x = rearranged(call.value(0), channels_last);
  require_rank(call.value(1).tensor, call.value(0).tensor.rank(), call.value(0).tensor.rank());
  const Value w = rearranged(call.value(1), channels_last);
  return convolve(call, x, w,
                  padded_window(call, x.tensor, {w.tensor.shape[1], w.tensor.shape[2]}));
}

/// w[C, KH, KW, N / groups] as the kernels of the convolution that undoes its transpose. `w` may
/// also be the scales of the weights, which are then repeated until each kernel has its own.
Tensor mirrored_kernels(Call& call, const Tensor& w) {
  const int64_t groups = std::max<int64_t>(call.integer("group", 1), 1);
  const Dims whole = channels_last(call.value(1).tensor).shape;
  const Dims shape = {std::max(w.shape[0], std::min(groups, whole[0])), w.shape[1], w.shape[2],
                      whole[3]};
  const Tensor grouped = call.reshape(reverse(reverse(broadcast(w, shape), 1), 2),
                                      {groups, shape[0] / groups, shape[1], shape[2], shape[3]});
  return call.reshape(permute(grouped, {0, 4, 2, 3, 1}),
                      {groups * shape[3], shape[1], shape[2], shape[0] / groups});
}

/// {top, left, bottom, right} to cut from the whole result of a transposed convolution.
Dims transposed_crops(const Call& call, const Tensor& image, const Window& window) {
  const auto mode = call.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
  const Dims extra = spatial_attribute(call, "output_padding", 0);
  const Dims stated = spatial_attribute(call, "output_shape", 1);
  Dims crops = spatial_attribute(call, "pads", 0, 2);
  for (const unsigned axis : {0, 1}) {
    const int64_t stretched = image.shape[1 + axis] * window.stride[axis];
    if (call.attribute("output_shape") || mode.starts_with("SAME")) {
      const int64_t whole = stretched - window.stride[axis] + reach_of(window, axis) + extra[axis];
      const int64_t total = whole - (call.attribute("output_shape") ? stated[axis] : stretched);
      crops[axis] = std::max<int64_t>(mode == "SAME_UPPER" ? total / 2 : total - total / 2, 0);
      crops[2 + axis] = total - crops[axis];
    }
    crops[2 + axis] -= extra[axis];
  }
  return crops;
}

/// Spreads the input out over zeros by the stride, and convolves that.
Value conv_transpose(Call& call) {
  Value x = call.value(0).has_one_scale() ? call.value(0) : call.input(0);
  const Tensor image = channels_last(x.tensor);
  const Tensor zero = x.quantisation ? x.quantisation->zero : make_scalar(image.type(), 0);
  const Value w = rearranged(call.value(1), [&](const Tensor& kernels) {
    return mirrored_kernels(call, channels_last(kernels));
  });
  Window window = unpadded_window(call, {w.tensor.shape[1], w.tensor.shape[2]});
  const Dims crops = transposed_crops(call, image, window);
  const Dims strides = {window.stride[0], window.stride[1]};
  const Dims& shape = image.shape;

  Tensor spread = make_tensor(image.type(), {shape[0], (shape[1] - 1) * strides[0] + 1,
                                             (shape[2] - 1) * strides[1] + 1, shape[3]});
  spread.storage->is_likely_sparse = spread.shape != shape;
  if (spread.shape != shape) call.assign(spread, zero);
  call.assign(slice(slice(spread, 1, 0, shape[1], strides[0]), 2, 0, shape[2], strides[1]), image);
  window.stride = {1, 1};
  for (const int axis : {0, 1}) {
    const int64_t before = reach_of(window, axis) - 1 - crops[axis];
    const int64_t after = reach_of(window, axis) - 1 - crops[2 + axis];
    window.pad_before[axis] = window_field(std::max<int64_t>(before, 0), "padding", 0);
    window.pad_after[axis] = window_field(std::max<int64_t>(after, 0), "padding", 0);
    const int64_t skipped = window.pad_before[axis] - before;
    const int64_t kept = spread.shape[1 + axis] - skipped - (window.pad_after[axis] - after);
    if (kept < 0) fail("its pads remove more than the whole result");
    spread = slice(spread, 1 + axis, skipped, kept);
  }
  x.tensor = spread;
  return convolve(call, x, w, window);
}

constexpr Operator product_table[] = {
    {"Conv", conv},
    {"ConvTranspose", conv_transpose},
    {"Gemm", gemm},
    {"MatMul", matmul},
};

}  // namespace

std::span<const Operator> product_operators() { return product_table; }

}  // namespace lacuna::onnx
