// How the steps run on one machine. Steps that feed each other share a nest of loops over tiles, so
// what passes between them never leaves the scratchpad. Nests make up layers, the profile's
// regions.
#pragma once

#include "isa/formats/format.h"
#include "tools/onnx/compiler.h"
#include "tools/onnx/lowering/step.h"

namespace lacuna::onnx {

/// A nest's dimensions are the axes of its results, counted from the last, and then the channels
/// that an `spmac` sums over. A loop over those is the innermost, and holds no other step.
inline constexpr int channel_dimension = max_rank;
using PerDimension = std::array<int64_t, max_rank + 1>;

struct Loop {
  int dimension = 0;
  int64_t length = 0;
  int64_t tile = 0;

  int64_t trips() const { return static_cast<int64_t>(divide_up(length, tile)); }
  bool is_ragged() const { return length % tile != 0; }
};

struct Operand : Argument {
  static constexpr int64_t no_axis = -1;

  /// For each dimension, the operand's axis that follows it.
  PerDimension axes = {no_axis, no_axis, no_axis, no_axis, no_axis};
  /// Which of the nest's buffers the instruction uses in place of the tensor.
  std::optional<size_t> buffer;

  bool follows(const Loop& loop) const { return axes[loop.dimension] != no_axis; }
  /// Whether a tile of results needs more of it than the tile, as a convolution's rows do.
  bool has_halo(const Loop& loop) const {
    return window && (loop.dimension == 1 || loop.dimension == 2);
  }
};

/// The axis of a Window that dimension 1 or 2 runs along.
constexpr unsigned window_axis(int dimension) { return 2 - dimension; }

/// Room in the scratchpad for the duration of a nest.
struct ScratchBuffer {
  enum class Use : uint8_t {
    /// A small constant, loaded whole before the loops.
    preloaded,
    /// An operand of `spmac`, loaded a tile at a time.
    staged,
    /// A tile of a result that only this nest uses.
    temporary,
  };

  Use use = Use::temporary;
  Operand source;
  Dims shape;
  Format format;
  uint64_t bytes = 0;
  /// With two, one unit fills a copy while another reads the other.
  unsigned copies = 1;
  uint64_t offset_bytes = 0;
};

struct NestStep {
  const Step* step = nullptr;
  std::vector<Operand> operands;
};

struct Nest {
  /// An `spmac` can only be the first.
  std::vector<NestStep> steps;
  PerDimension lengths{};
  std::array<bool, max_rank + 1> can_tile{};
  /// The outermost first.
  std::vector<Loop> loops;
  std::vector<ScratchBuffer> buffers;
  /// How the `spmac`'s weights lie in main memory.
  Format weights_format;

  bool multiplies() const { return steps[0].step->multiplies(); }
  bool splits_channels() const {
    return !loops.empty() && loops.back().dimension == channel_dimension;
  }
  /// How many loops it takes to reach the last that the operand follows.
  size_t depth_of(const Operand& operand) const;
  /// How often the body at that depth runs.
  int64_t trips_at(size_t depth) const;
  Dims tile_of(const Operand& operand) const;
  uint64_t scratchpad_bytes() const;
};

struct Layer {
  /// In order; the layer is named after `main`.
  std::vector<const Node*> nodes;
  const Node* main = nullptr;
  std::vector<Nest> nests;
};

struct Schedule {
  std::vector<Layer> layers;
  /// What intermediate results take, with storage reused.
  uint64_t scratchpad_bytes = 0;
  uint64_t main_memory_bytes = 0;
};

/// The schedule refers to the graph's steps, and gives their storage its place.
Schedule make_schedule(LoweredGraph& graph, const MachineConfig& machine,
                       const OnnxOptions& options);

}  // namespace lacuna::onnx
