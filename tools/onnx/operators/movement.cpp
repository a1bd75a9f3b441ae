// Operators that copy elements to new places.
#include <algorithm>

#include "isa/error.h"
#include "tools/onnx/operators/operator.h"

namespace lacuna::onnx {
namespace {

/// `shape` with `lengths` in the place of one axis.
Dims with_axes(Dims shape, int axis, const Dims& lengths) {
  shape.insert(shape.erase(shape.begin() + axis), lengths.begin(), lengths.end());
  return shape;
}

bool are_quantised_alike(const Value& a, const Value& b) {
  if (!a.has_one_scale() || !b.has_one_scale()) return false;
  const auto agree = [](const Tensor& one, const Tensor& other) {
    return one.type() == other.type() && one.is_constant() &&
           uniform_value(one) == uniform_value(other);
  };
  return agree(a.quantisation->scale, b.quantisation->scale) &&
         agree(a.quantisation->zero, b.quantisation->zero) &&
         a.quantisation->is_rectified == b.quantisation->is_rectified;
}

Value concat(Call& call) {
  bool stays_quantised = true;
  for (size_t index = 0; index < call.input_count(); ++index) {
    stays_quantised &= are_quantised_alike(call.value(0), call.value(index));
  }
  const int axis = checked_axis(call.integer("axis", 1), call.value(0).tensor.rank());
  std::vector<Tensor> parts;
  parts.reserve(call.input_count());
  for (size_t index = 0; index < call.input_count(); ++index) {
    parts.push_back(stays_quantised ? call.value(index).tensor : call.input(index));
  }
  Value result = call.concatenate(parts, axis);
  if (stays_quantised) result.quantisation = call.value(0).quantisation;
  return result;
}

Value gather(Call& call) {
  const Tensor x = call.input(0);
  const Tensor indices = call.input(1);
  const int axis = checked_axis(call.integer("axis", 0), x.rank());
  const Tensor rows = call.gather(x, call.reshape(indices, {indices.elements()}), axis);
  return call.reshape(rows, with_axes(x.shape, axis, indices.shape));
}

/// Counts negative indices from the end of an axis.
Tensor from_start(Call& call, const Tensor& indices, int64_t length) {
  return call.select(call.apply(op::less, indices, 0), call.add(indices, length), indices);
}

/// 0, 1, ... count - 1 along one of `rank` axes.
Tensor positions_along(Call& call, int64_t count, int axis, int rank) {
  return move_axis(with_rank(call.iota(count), rank), rank - 1, axis);
}

/// Gathers from the flat tensor, at each index's own place with the index in the place of one axis.
Value gather_elements(Call& call) {
  const Tensor x = call.input(0);
  const Tensor indices = call.convert(call.input(1), DataType::i64);
  require_rank(indices, x.rank(), x.rank());
  const int chosen = checked_axis(call.integer("axis", 0), x.rank());
  Tensor places = make_scalar(DataType::i64, 0);
  for (int axis = 0; axis < x.rank(); ++axis) {
    const int64_t length = x.shape[axis];
    Tensor place;
    if (axis == chosen) {
      place = from_start(call, indices, length);
    } else {
      if (indices.shape[axis] > length) {
        fail("its indices are longer than its data along axis {}", axis);
      }
      place = positions_along(call, indices.shape[axis], axis, x.rank());
    }
    places = call.add(call.multiply(places, length), place);
  }
  const Tensor flat = call.reshape(x, {x.elements()});
  return call.reshape(call.gather(flat, call.reshape(places, {places.elements()}), 0),
                      indices.shape);
}

/// The indexed axes become one of rows. Each is gathered from the data, or from the updates, which
/// are joined on behind it.
Value scatter_nd(Call& call) {
  call.choice("reduction", {"none"});
  const Tensor x = call.input(0);
  const Tensor indices = call.input(1);
  const Tensor updates = call.input(2);
  require_constant(indices, "indices");
  require_rank(indices, 1, max_axes);
  const int64_t depth = indices.shape.back();
  if (indices.type() != DataType::i64 || depth > x.rank()) {
    fail("{}{} cannot index {}", name_of(indices.type()), to_string(indices.shape),
         to_string(x.shape));
  }
  const Dims row(x.shape.begin() + depth, x.shape.end());
  const Dims expected = with_axes(indices.shape, indices.rank() - 1, row);
  if (updates.shape != expected) {
    fail("its updates are {}, not {}", to_string(updates.shape), to_string(expected));
  }
  const int64_t rows = count_elements({x.shape.begin(), x.shape.begin() + depth});
  const int64_t changes = count_elements({indices.shape.begin(), indices.shape.end() - 1});
  call.charge_folding(rows + changes);
  const std::vector<Number> numbers = call.input_numbers(1);
  Dims sources = first_integers(rows);
  for (int64_t change = 0; change < changes; ++change) {
    int64_t place = 0;
    for (int64_t axis = 0; axis < depth; ++axis) {
      place = place * x.shape[axis] + checked_index(numbers[change * depth + axis], x.shape[axis]);
    }
    sources[place] = rows + change;
  }
  const int64_t width = count_elements(row);
  const Tensor both = call.concatenate(
      {call.reshape(x, {rows, width}), call.reshape(updates, {changes, width})}, 0);
  return call.reshape(call.gather(both, make_integers(sources), 0), x.shape);
}

Value one_hot(Call& call) {
  const Tensor given = call.convert(call.truncate(call.input(0)), DataType::i64);
  const Dims depth = call.input_integers(1);
  if (depth.size() != 1 || depth[0] < 1) fail("its depth must be one positive number");
  const Tensor values = call.reshape(call.input(2), {2});
  const int axis = checked_axis(call.integer("axis", -1), given.rank() + 1);
  const Tensor indices = insert_axis(from_start(call, given, depth[0]), axis);
  const Tensor classes = positions_along(call, depth[0], axis, indices.rank());
  return call.select(call.apply(op::equal, indices, classes), slice(values, 0, 1, 1),
                     slice(values, 0, 0, 1));
}

/// Pads with the axis's own elements.
Tensor pad_from_inside(Call& call, const Tensor& x, int axis, int64_t before, int64_t after,
                       std::string_view mode) {
  const int64_t length = x.shape[axis];
  if (length == 0) fail("axis {} is empty, and has nothing to pad with", axis);
  const int64_t period = mode == "wrap" ? length : std::max<int64_t>(2 * length - 2, 1);
  call.charge_folding(before + length + after);
  Dims sources;
  for (int64_t position = -before; position < length + after; ++position) {
    const int64_t phase = (position % period + period) % period;
    const int64_t periodic = phase < length ? phase : period - phase;
    sources.push_back(mode == "edge" ? std::clamp<int64_t>(position, 0, length - 1) : periodic);
  }
  return call.gather(x, make_integers(sources), axis);
}

Value pad(Call& call) {
  Tensor x = call.input(0);
  const std::string_view mode = call.choice("mode", {"constant", "reflect", "edge", "wrap"});
  const Dims pads = call.integers("pads", 1).value_or(Dims());
  const Dims axes = call.integers("axes", 3).value_or(first_integers(x.rank()));
  checked_axes(axes, x.rank());
  if (pads.size() != 2 * axes.size()) fail("it has {} pads for {} axes", pads.size(), axes.size());
  const Tensor value = call.has_input(2) ? call.reshape(call.input(2), {})
                                         : make_scalar(x.type(), call.real("value", 0));
  for (size_t i = 0; i < axes.size(); ++i) {
    const int axis = checked_axis(axes[i], x.rank());
    const int64_t before = std::max<int64_t>(pads[i], 0);
    const int64_t after = std::max<int64_t>(pads[i + axes.size()], 0);
    const int64_t kept = x.shape[axis] + (pads[i] - before) + (pads[i + axes.size()] - after);
    if (kept < 0) fail("its negative pads remove more than all of axis {}", axis);
    x = slice(x, axis, before - pads[i], kept);
    if (before + after == 0) continue;
    x = mode == "constant" ? call.pad(x, axis, before, after, value)
                           : pad_from_inside(call, x, axis, before, after, mode);
  }
  return x;
}

Value tile(Call& call) {
  Tensor x = call.input(0);
  const Dims repeats = call.input_integers(1);
  if (repeats.size() != x.shape.size()) {
    fail("it has {} repeats for {} axes", repeats.size(), x.rank());
  }
  for (int axis = 0; axis < x.rank(); ++axis) {
    const int64_t length = x.shape[axis];
    const Dims apart = with_axes(x.shape, axis, {repeats[axis], length});
    x = call.reshape(broadcast(insert_axis(x, axis), apart),
                     with_axes(x.shape, axis, {repeats[axis] * length}));
  }
  return x;
}

int64_t block_size(Call& call) {
  constexpr int64_t largest = 1 << 15;
  require_rank(call.value(0).tensor, 4, 4);
  const int64_t block = call.integer("blocksize");
  if (block < 1 || block > largest) fail("its block size must be from 1 to {}", largest);
  return block;
}

Value depth_to_space(Call& call) {
  const int64_t block = block_size(call);
  const Tensor x = call.input(0);
  const int64_t channels = x.shape[1] / (block * block);
  const Tensor blocks =
      call.choice("mode", {"DCR", "CRD"}) == "DCR"
          ? permute(call.reshape(x, with_axes(x.shape, 1, {block, block, channels})),
                    {0, 3, 4, 1, 5, 2})
          : permute(call.reshape(x, with_axes(x.shape, 1, {channels, block, block})),
                    {0, 1, 4, 2, 5, 3});
  return call.reshape(blocks, {x.shape[0], channels, x.shape[2] * block, x.shape[3] * block});
}

Value space_to_depth(Call& call) {
  const int64_t block = block_size(call);
  const Tensor x = call.input(0);
  const int64_t height = x.shape[2] / block;
  const int64_t width = x.shape[3] / block;
  const Tensor blocks = call.reshape(x, {x.shape[0], x.shape[1], height, block, width, block});
  return call.reshape(permute(blocks, {0, 3, 5, 1, 2, 4}),
                      {x.shape[0], x.shape[1] * block * block, height, width});
}

Value triangle(Call& call) {
  const Tensor x = call.input(0);
  require_rank(x, 2, max_axes);
  const Tensor rows = insert_axis(call.iota(x.shape[x.rank() - 2]), 1);
  const Tensor diagonals = call.subtract(call.iota(x.shape.back()), rows);
  const Number limit = call.has_input(1) ? call.input_number(1) : 0;
  const Primitive& keeps = call.flag("upper", true) ? op::at_least : op::at_most;
  return call.select(call.apply(keeps, diagonals, limit), x, 0);
}

constexpr Operator movement_table[] = {
    {"Concat", concat},           {"DepthToSpace", depth_to_space, 0, moved},
    {"Gather", gather, 0, moved}, {"GatherElements", gather_elements, 0, moved},
    {"OneHot", one_hot, 0b10},    {"Pad", pad, 0b1010},
    {"ScatterND", scatter_nd},    {"SpaceToDepth", space_to_depth, 0, moved},
    {"Tile", tile, 0b10, moved},  {"Trilu", triangle, 0b10},
};

}  // namespace

std::span<const Operator> movement_operators() { return movement_table; }

}  // namespace lacuna::onnx
