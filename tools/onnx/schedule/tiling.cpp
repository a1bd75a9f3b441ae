// Tries tile sizes, loop orders and formats for a nest, and keeps the cheapest that fits.
#include <algorithm>

#include "isa/abi.h"
#include "tools/onnx/schedule/estimate.h"
#include "tools/onnx/schedule/passes.h"

namespace lacuna::onnx {
namespace {

using Use = ScratchBuffer::Use;

/// Below the usual half, since compressing saves cycles before it saves bytes.
constexpr CscFormat compressed_activations{.threshold_percent = 30};

/// Tiles that cut `length` into 2, 3, 4, 6, 9, ... nearly equal parts, in multiples of `unit`.
Dims shrinking_tiles(int64_t length, int64_t unit) {
  Dims tiles;
  for (int64_t parts = 2, last = length; last > unit; parts += parts / 2) {
    const auto tile = static_cast<int64_t>(round_up(divide_up(length, parts), unit));
    if (tile < last) tiles.push_back(last = tile);
  }
  return tiles;
}

/// Ever smaller tiles over the dimensions down to `innermost`, cutting the outer ones first.
std::vector<std::vector<Loop>> position_loops(const Nest& nest, int innermost) {
  std::vector<std::vector<Loop>> choices(1);
  for (int dimension = max_rank - 1; dimension >= innermost; --dimension) {
    if (!nest.can_tile[dimension]) continue;
    const std::vector<Loop> outer = choices.back();
    for (const int64_t tile : shrinking_tiles(nest.lengths[dimension], 1)) {
      choices.emplace_back(outer).push_back({dimension, nest.lengths[dimension], tile});
    }
  }
  return choices;
}

/// All kernels, then whole passes of the MAC array, and last parts of one.
Dims kernel_tiles(const Nest& nest, const WeightFormat& weights) {
  Dims tiles = {nest.lengths[0]};
  if (!nest.can_tile[0]) return tiles;
  for (const int64_t unit : {weights.kernels_per_pass, weights.kernel_group}) {
    for (const int64_t tile : shrinking_tiles(tiles.back(), unit)) tiles.push_back(tile);
  }
  return tiles;
}

/// Summing part of the channels at a time is for dense weights that crowd the scratchpad. It
/// changes the order of a convolution's float sums, so there it must be the only way to fill the
/// MAC array.
Dims channel_tiles(const Nest& nest, uint64_t room_bytes, const MachineConfig::Mac& mac) {
  const Tensor& w = nest.steps[0].operands[weights_argument].tensor;
  const int64_t channels = nest.lengths[channel_dimension];
  const bool reorders_sums = is_real(w.type()) && w.rank() == 4 && w.shape[1] * w.shape[2] > 1;
  const Tensor wanted = reorders_sums ? slice(w, 0, 0, std::min<int64_t>(w.shape[0], mac.rows)) : w;
  const uint64_t wanted_bytes = bytes_of(machine_type(w.type()), wanted.elements());
  if (!nest.can_tile[channel_dimension] || 2 * wanted_bytes <= room_bytes) return {};
  return shrinking_tiles(channels, mac.columns);
}

void add_buffer(Nest& nest, Operand& operand, Use use) {
  operand.buffer = nest.buffers.size();
  nest.buffers.push_back({.use = use, .source = operand});
}

/// Biases, scales and the like would otherwise make each tile wait for main memory.
void preload_small_constants(Nest& nest, uint64_t room_bytes) {
  uint64_t allowance = room_bytes / 8;
  for (NestStep& member : nest.steps) {
    if (member.step->kind == Step::Kind::whole) continue;
    const size_t first = member.step->multiplies() ? weights_argument + 1 : 1;
    for (size_t index = first; index < member.operands.size(); ++index) {
      Operand& operand = member.operands[index];
      if (!operand.tensor.is_constant() || operand.in_register) continue;
      const uint64_t bytes =
          round_up(operand.tensor.storage->machine_bytes(), abi::tensor_alignment);
      if (bytes > allowance) continue;
      allowance -= bytes;
      add_buffer(nest, operand, Use::preloaded);
    }
  }
}

class Search {
 public:
  Search(uint64_t room_bytes, const MachineConfig& machine)
      : room_bytes_(room_bytes), machine_(machine) {}

  std::optional<Nest>& best() { return best_; }

  void try_vector_loops(Nest nest) {
    for (const std::vector<Loop>& loops : position_loops(nest, 0)) consider(nest, loops, {}, 0);
  }

  void try_spmac_loops(Nest nest, const WeightFormat& weights, bool compresses) {
    Operand& w = nest.steps[0].operands[weights_argument];
    Operand& x = nest.steps[0].operands[activations_argument];
    nest.weights_format = weights.format;
    if (!w.tensor.storage->in_scratchpad) {
      add_buffer(nest, w, Use::staged);
      nest.buffers.back().format = weights.format;
    }
    if (!x.tensor.storage->in_scratchpad || compresses) add_buffer(nest, x, Use::staged);
    if (compresses) nest.buffers.back().format = compressed_activations;

    const bool is_packed = kind_of(weights.format) != FormatKind::dense;
    const Dims channels =
        is_packed || compresses ? Dims() : channel_tiles(nest, room_bytes_, machine_.mac);
    const std::vector<std::vector<Loop>> choices = position_loops(nest, 1);
    for (const int64_t kernels : kernel_tiles(nest, weights)) {
      const uint64_t image_bytes = is_packed ? packed_tile_bytes(w, weights.format, kernels) : 0;
      const auto try_order = [&](std::vector<Loop> loops) {
        consider(nest, loops, weights, image_bytes);
        loops.push_back({channel_dimension, nest.lengths[channel_dimension]});
        for (const int64_t tile : channels) {
          loops.back().tile = tile;
          if (consider(nest, loops, weights, image_bytes)) break;
        }
      };
      for (std::vector<Loop> loops : choices) {
        // An image can be shorter than its room along the first axis only.
        if (compresses && !loops.empty() && x.axes[loops.back().dimension] != 0) break;
        if (kernels != nest.lengths[0]) loops.push_back({0, nest.lengths[0], kernels});
        try_order(loops);
        if (kernels == nest.lengths[0] || loops.size() == 1) continue;
        std::rotate(loops.begin(), loops.end() - 1, loops.end());
        try_order(loops);
      }
      // Tiles that leave rows of the array idle are a last resort.
      if (best_ && kernels <= weights.kernels_per_pass) break;
    }
  }

 private:
  /// Returns whether it fits.
  bool consider(Nest& nest, const std::vector<Loop>& loops, const WeightFormat& weights,
                uint64_t image_bytes) {
    nest.loops = loops;
    for (ScratchBuffer& buffer : nest.buffers) {
      const Operand& source = buffer.source;
      buffer.shape = buffer.use == Use::preloaded ? source.tensor.shape : nest.tile_of(source);
      const ElementType type = machine_type(source.tensor.type());
      uint64_t bytes = bytes_of(type, count_elements(buffer.shape));
      if (kind_of(buffer.format) != FormatKind::dense) {
        bytes = source.tensor.is_constant()
                    ? image_bytes
                    : worst_case_bytes(buffer.format, type, machine_shape(buffer.shape));
      }
      buffer.bytes = round_up(bytes, abi::tensor_alignment);
      const bool holds_sums =
          nest.multiplies() && source.tensor.storage == nest.steps[0].operands[0].tensor.storage;
      const bool links_units = buffer.use == Use::staged || holds_sums;
      buffer.copies = links_units && nest.depth_of(source) > 0 ? 2 : 1;
    }
    if (nest.scratchpad_bytes() > room_bytes_) return false;
    const double cost = estimate_cost(nest, weights, machine_);
    if (!best_ || cost < best_cost_) {
      best_ = nest;
      best_cost_ = cost;
    }
    return true;
  }

  uint64_t room_bytes_;
  const MachineConfig& machine_;
  std::optional<Nest> best_;
  double best_cost_ = 0;
};

}  // namespace

void tile(Nest& nest, uint64_t room_bytes, const MachineConfig& machine,
          const OnnxOptions& options) {
  preload_small_constants(nest, room_bytes);
  Search search(room_bytes, machine);
  if (nest.multiplies()) {
    const Step& spmac = *nest.steps[0].step;
    const Tensor& x = spmac.arguments[activations_argument].tensor;
    const bool may_compress =
        x.storage->is_likely_sparse && spmac.kind != Step::Kind::batched_product;
    for (const WeightFormat& weights : weight_formats(spmac, machine.mac, options)) {
      search.try_spmac_loops(nest, weights, false);
      if (may_compress) search.try_spmac_loops(nest, weights, true);
      nest.weights_format = weights.format;
    }
  } else {
    search.try_vector_loops(nest);
  }
  if (search.best()) {
    nest = std::move(*search.best());
    return;
  }
  // Not even the smallest tile fits, and operands may as well lie in main memory.
  nest.buffers.clear();
  for (NestStep& member : nest.steps) {
    for (Operand& operand : member.operands) operand.buffer.reset();
  }
}

}  // namespace lacuna::onnx
