// Decides which nodes make a layer, and which of a layer's steps can share their loops.
#include <algorithm>
#include <set>

#include "tools/onnx/schedule/passes.h"

namespace lacuna::onnx {
namespace {

using Kind = Step::Kind;

/// Bounds the tiles that are alive at once, and the length of a loop's body.
constexpr size_t most_steps_in_nest = 24;

bool are_same_elements(const Tensor& one, const Tensor& other) {
  const Tensor a = with_rank(one, max_rank);
  const Tensor b = with_rank(other, max_rank);
  for (unsigned axis = 0; axis < max_rank; ++axis) {
    if (a.shape[axis] > 1 && a.strides[axis] != b.strides[axis]) return false;
  }
  return a.shape == b.shape && a.offset == b.offset;
}

/// A nest of the one step.
Nest nest_of(const Step& step) {
  Nest nest{.steps = {{.step = &step}}};
  const Tensor& widest = step.arguments[step.kind == Kind::reduction ? 1 : 0].tensor;
  std::ranges::reverse_copy(with_rank(widest, max_rank).shape, nest.lengths.begin());
  for (unsigned dimension = 0; dimension < max_rank; ++dimension) {
    nest.can_tile[dimension] = step.kind != Kind::whole && nest.lengths[dimension] > 1;
  }
  if (step.kind == Kind::reduction) nest.can_tile[step.axis_from_end] = false;
  if (step.multiplies()) {
    // Several groups of a convolution would each need their own part of the input.
    const int64_t channels = step.arguments[activations_argument].tensor.shape.back();
    const bool has_groups = channels != step.arguments[weights_argument].tensor.shape.back();
    nest.lengths[channel_dimension] = channels;
    nest.can_tile[channel_dimension] = !has_groups;
    nest.can_tile[0] &= !has_groups;
  }
  if (step.kind == Kind::convolution) {
    const Argument& x = step.arguments[activations_argument];
    for (const int dimension : {1, 2}) {
      // A tile could otherwise lie wholly in the padding.
      const unsigned axis = window_axis(dimension);
      const int64_t pad = std::max(x.window->pad_before[axis], x.window->pad_after[axis]);
      nest.can_tile[dimension] &= pad < reach_of(*x.window, axis);
    }
  }
  return nest;
}

/// A step may read the nest's results only as they were written, so that tile feeds tile.
bool try_to_join(Nest& nest, const Step& step) {
  if (step.kind != Kind::elementwise && step.kind != Kind::reduction) return false;
  if (nest.steps[0].step->kind == Kind::whole || nest.steps.size() == most_steps_in_nest) {
    return false;
  }
  for (const NestStep& earlier : nest.steps) {
    const Tensor& result = earlier.step->destination();
    for (const Argument& argument : step.arguments) {
      if (argument.tensor.storage == result.storage &&
          !are_same_elements(argument.tensor, result)) {
        return false;
      }
    }
  }
  const Nest alone = nest_of(step);
  auto can_tile = nest.can_tile;
  for (unsigned dimension = 0; dimension < max_rank; ++dimension) {
    const int64_t length = alone.lengths[dimension];
    if (length != nest.lengths[dimension] && length != 1) return false;
    can_tile[dimension] &= alone.can_tile[dimension];
  }
  if (nest.multiplies() && can_tile != nest.can_tile) return false;
  nest.can_tile = can_tile;
  nest.steps.push_back({.step = &step});
  return true;
}

PerDimension axes_of(const Step& step, size_t argument, const Tensor& tensor) {
  PerDimension axes = Operand().axes;
  const bool is_activations = step.multiplies() && argument == activations_argument;
  const bool is_weights = step.multiplies() && argument == weights_argument;
  if (is_activations || is_weights) axes[channel_dimension] = tensor.rank() - 1;
  if (is_weights) {
    axes[0] = step.kind == Kind::batched_product ? 1 : 0;
    if (step.kind == Kind::batched_product) axes[2] = 0;
    return axes;
  }
  for (int dimension = is_activations ? 1 : 0; dimension < tensor.rank(); ++dimension) {
    const int axis = tensor.rank() - 1 - dimension;
    if (is_activations || tensor.shape[axis] > 1) axes[dimension] = axis;
  }
  return axes;
}

/// All results of a nest get one rank, so that a tile's descriptor serves its writer and readers.
void make_operands(Nest& nest) {
  int rank = 0;
  for (const NestStep& member : nest.steps) {
    rank = std::max(rank, member.step->destination().rank());
  }
  std::set<const Storage*> results;
  for (NestStep& member : nest.steps) {
    const Step& step = *member.step;
    results.insert(step.destination().storage.get());
    for (const Argument& argument : step.arguments) {
      Operand operand{argument};
      if (step.kind == Kind::reduction || results.contains(argument.tensor.storage.get())) {
        operand.tensor = with_rank(argument.tensor, rank);
      }
      operand.axes = axes_of(step, member.operands.size(), operand.tensor);
      member.operands.push_back(std::move(operand));
    }
  }
}

/// Gathers nodes into a layer for as long as they only finish its work: they need no unit but the
/// vector unit, and nothing from outside that the layer has not used already.
class LayerBuilder {
 public:
  void add(std::span<const Step> steps) {
    if (layers_.empty() || !belongs(steps)) {
      layers_.emplace_back();
      written_.clear();
      touched_.clear();
      reduces_ = false;
    }
    Layer& layer = layers_.back();
    layer.nodes.push_back(steps[0].node);
    if (!layer.main || layer.main->operation.ends_with("uantizeLinear")) layer.main = steps[0].node;
    for (const Step& step : steps) {
      if (layer.nests.empty() || !try_to_join(layer.nests.back(), step)) {
        layer.nests.push_back(nest_of(step));
      }
      reduces_ |= step.kind == Kind::reduction;
      written_.insert(step.destination().storage.get());
      for (const Argument& argument : step.arguments) {
        touched_.insert(argument.tensor.storage.get());
      }
    }
  }

  std::vector<Layer> finish() {
    for (Layer& layer : layers_) {
      for (Nest& nest : layer.nests) make_operands(nest);
    }
    return std::move(layers_);
  }

 private:
  bool belongs(std::span<const Step> steps) const {
    std::set<const Storage*> own;
    bool continues = false;
    for (const Step& step : steps) {
      if (step.kind == Kind::reduction ? !reduces_ : step.kind != Kind::elementwise) return false;
      own.insert(step.destination().storage.get());
      for (const Argument& argument : step.arguments) {
        const Storage* storage = argument.tensor.storage.get();
        continues |= written_.contains(storage);
        if (!argument.tensor.is_constant() && !own.contains(storage) &&
            !touched_.contains(storage)) {
          return false;
        }
      }
    }
    return continues;
  }

  std::vector<Layer> layers_;
  std::set<const Storage*> written_;
  std::set<const Storage*> touched_;
  bool reduces_ = false;
};

}  // namespace

std::vector<Layer> fuse(const std::vector<Step>& steps) {
  LayerBuilder builder;
  for (auto first = steps.begin(); first != steps.end();) {
    const auto last = std::find_if(first, steps.end(),
                                   [&](const Step& step) { return step.node != first->node; });
    builder.add({first, last});
    first = last;
  }
  return builder.finish();
}

}  // namespace lacuna::onnx
