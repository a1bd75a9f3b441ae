// The Builder's operations along an axis: reducing, joining and gathering.
#include <algorithm>

#include "isa/error.h"
#include "tools/onnx/lowering/builder.h"

namespace lacuna::onnx {
namespace {

Number fold_run(Reducer reducer, std::span<const Number> run) {
  if (reducer == Reducer::sum) {
    Number sum = 0;
    for (const Number value : run) sum += value;
    return sum;
  }
  if (reducer == Reducer::minimum) return std::ranges::min(run);
  const auto greatest = std::ranges::max_element(run);
  return reducer == Reducer::maximum ? *greatest : greatest - run.begin();
}

Tensor fold_reduction(Reducer reducer, DataType type, const Tensor& x, int axis) {
  const Tensor rows = move_axis(x, axis, x.rank() - 1);
  const std::vector<Number> numbers = numbers_of(rows);
  std::vector<Number> results;
  for (size_t start = 0; start < numbers.size(); start += x.shape[axis]) {
    results.push_back(fold_run(reducer, std::span(numbers).subspan(start, x.shape[axis])));
  }
  Dims shape = rows.shape;
  shape.back() = 1;
  return move_axis(make_constant(type, shape, results), x.rank() - 1, axis);
}

Dims with_length(Dims shape, int axis, int64_t length) {
  shape[axis] = length;
  return shape;
}

/// Three axes: all that come before this one, itself, and all after it.
Dims around(const Dims& shape, int axis) {
  return {count_elements({shape.begin(), shape.begin() + axis}), shape[axis],
          count_elements({shape.begin() + axis + 1, shape.end()})};
}

/// Joins constants along an axis, which then has `length` positions.
Tensor fold_concatenation(const Tensor& model, const std::vector<Tensor>& parts, int axis,
                          int64_t length) {
  std::vector<Number> numbers;
  for (const Tensor& part : parts) {
    const std::vector<Number> more = numbers_of(move_axis(part, axis, 0));
    numbers.insert(numbers.end(), more.begin(), more.end());
  }
  const Dims shape = with_length(move_axis(model, axis, 0).shape, 0, length);
  return move_axis(make_constant(model.type(), shape, numbers), 0, axis);
}

}  // namespace

int64_t checked_index(Number index, int64_t length) {
  if (index < -length || index >= length) {
    fail("the index {} lies outside an axis of length {}", static_cast<int64_t>(index), length);
  }
  return static_cast<int64_t>(index < 0 ? index + length : index);
}

Tensor Builder::reduce(Reducer reducer, const Tensor& x, int axis) {
  const bool finds_position = reducer == Reducer::position_of_maximum;
  const DataType type = finds_position ? DataType::i64 : x.type();
  const Dims shape = with_length(x.shape, axis, 1);
  if (x.shape[axis] == 1 && !finds_position) return x;
  if (x.shape[axis] == 1) return broadcast(make_scalar(type, 0), shape);
  if (x.elements() != 0 && may_fold({x}, x.elements())) {
    return fold_reduction(reducer, type, x, axis);
  }

  const Dims order = memory_order(x);
  const Tensor source = with_rank(permute(x, order), 0);
  if (source.shape.size() > max_rank) {
    return reshape(reduce(reducer, reshape(x, around(x.shape, axis)), 1), shape);
  }
  Tensor result = make_tensor(type, shape, order);
  constexpr std::array mnemonics = {"vsum", "vrmax", "vrmin", "vargmax"};
  append({.kind = Step::Kind::reduction,
          .mnemonic = mnemonics[static_cast<size_t>(reducer)],
          .arguments = {{with_rank(permute(result, order), source.rank())}, {source}},
          .axis_from_end = x.rank() - 1 - static_cast<int>(inverse_order(order)[axis])});
  return result;
}

Tensor Builder::reduce(Reducer reducer, Tensor x, const Dims& axes) {
  for (const int64_t axis : axes) x = reduce(reducer, x, static_cast<int>(axis));
  return x;
}

Tensor Builder::mean(const Tensor& x, const Dims& axes) {
  Number count = 1;
  for (const int64_t axis : axes) count *= x.shape[axis];
  return convert(divide(reduce(Reducer::sum, widen(x), axes), count), x.type());
}

void Builder::assign(const Tensor& destination, const Tensor& source) {
  if (destination.elements() == 0) return;
  const Tensor distinct = without_repeats(source);
  if (distinct.is_constant() && distinct.elements() == 1) {
    append_elementwise("vfill", {{destination}, {.tensor = distinct, .in_register = true}});
    return;
  }
  // Truth values are bytes, but bits in an output, which a DMA engine cannot make of them.
  append_elementwise(source.type() == DataType::boolean ? "vcvt" : "copy",
                     {{destination}, {source}});
}

Tensor Builder::reshape(const Tensor& x, const Dims& shape) {
  if (const std::optional<Tensor> view = view_with_shape(x, shape)) return *view;
  if (may_fold({x}, x.elements())) return make_constant(x.type(), shape, numbers_of(x));
  const Tensor copy = make_tensor(x.type(), x.shape);
  assign(copy, x);
  return *view_with_shape(copy, shape);
}

Tensor Builder::concatenate(const std::vector<Tensor>& parts, int axis) {
  const Tensor* model = parts.data();
  int64_t length = 0;
  for (const Tensor& part : parts) {
    if (part.type() != model->type() || part.rank() != model->rank() ||
        with_length(part.shape, axis, 0) != with_length(model->shape, axis, 0)) {
      fail("{}{} and {}{} cannot be joined along axis {}", name_of(model->type()),
           to_string(model->shape), name_of(part.type()), to_string(part.shape), axis);
    }
    length += part.shape[axis];
    if (model->is_constant() && !part.is_constant()) model = &part;
  }
  if (length == model->shape[axis]) return *model;
  const Dims shape = with_length(model->shape, axis, length);
  if (may_fold(parts, count_elements(shape))) {
    return fold_concatenation(*model, parts, axis, length);
  }

  Tensor result = make_tensor(model->type(), shape, memory_order(*model));
  int64_t start = 0;
  for (const Tensor& part : parts) {
    assign(slice(result, axis, start, part.shape[axis]), part);
    start += part.shape[axis];
  }
  return result;
}

Tensor Builder::pad(const Tensor& x, int axis, int64_t before, int64_t after, const Tensor& value) {
  return concatenate({broadcast(value, with_length(x.shape, axis, before)), x,
                      broadcast(value, with_length(x.shape, axis, after))},
                     axis);
}

Tensor Builder::gather(const Tensor& x, const Tensor& indices, int axis) {
  if (indices.type() != DataType::i64 && indices.type() != DataType::i32) {
    fail("its indices are {}, not int32 or int64", name_of(indices.type()));
  }
  const int64_t length = x.shape[axis];
  const Dims shape = with_length(x.shape, axis, indices.elements());
  if (indices.is_constant()) {
    charge_folding(indices.elements());
    Dims positions;
    for (const Number index : numbers_of(indices)) {
      positions.push_back(checked_index(index, length));
    }
    const auto breaks_run = [](int64_t a, int64_t b) { return b != a + 1; };
    if (std::ranges::adjacent_find(positions, breaks_run) == positions.end()) {
      return slice(x, axis, positions.empty() ? 0 : positions[0], std::ssize(positions));
    }
    constexpr size_t most_folded_rows = 1 << 16;
    if (positions.size() <= most_folded_rows && may_fold({x}, count_elements(shape))) {
      std::vector<Tensor> rows;
      for (const int64_t position : positions) rows.push_back(slice(x, axis, position, 1));
      return fold_concatenation(x, rows, axis, std::ssize(rows));
    }
  }

  if (x.shape.size() > max_rank) {
    return reshape(gather(reshape(x, around(x.shape, axis)), indices, 1), shape);
  }
  const Dims order = memory_order(x);
  Tensor result = make_tensor(x.type(), shape, order);
  const auto as_rows = [&](const Tensor& tensor) {
    return move_axis(permute(tensor, order), static_cast<int>(inverse_order(order)[axis]), 0);
  };
  append({.kind = Step::Kind::whole,
          .mnemonic = "vgather",
          .arguments = {{as_rows(result)}, {as_rows(x)}, {indices}}});
  return result;
}

Tensor Builder::iota(int64_t count) {
  charge_folding(count);
  return make_integers(first_integers(count));
}

}  // namespace lacuna::onnx
