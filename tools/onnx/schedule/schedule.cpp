#include "tools/onnx/schedule/schedule.h"

#include <algorithm>
#include <set>

#include "isa/abi.h"
#include "isa/error.h"
#include "simulator/timing/machine_config.h"
#include "tools/onnx/schedule/passes.h"

namespace lacuna::onnx {
namespace {

struct Extent {
  uint64_t begin = 0;
  uint64_t end = 0;
};

/// Keeps a nest's buffers clear of the previous nest's where it can, so that its weights load while
/// that one still computes.
Extent place_buffers(Nest& nest, Extent free, Extent previous) {
  const uint64_t bytes = nest.scratchpad_bytes();
  if (bytes == 0) return previous;
  const auto overlap_at = [&](uint64_t begin) {
    const uint64_t first = std::max(begin, previous.begin);
    return std::max(std::min(begin + bytes, previous.end), first) - first;
  };
  const uint64_t above = std::clamp(previous.end, free.begin, free.end - bytes);
  const uint64_t begin = overlap_at(above) < overlap_at(free.begin) ? above : free.begin;
  uint64_t offset = begin;
  for (ScratchBuffer& buffer : nest.buffers) {
    buffer.offset_bytes = offset;
    offset += buffer.bytes * buffer.copies;
  }
  return {begin, offset};
}

}  // namespace

size_t Nest::depth_of(const Operand& operand) const {
  size_t depth = loops.size();
  while (depth > 0 && !operand.follows(loops[depth - 1])) --depth;
  return depth;
}

int64_t Nest::trips_at(size_t depth) const {
  int64_t trips = 1;
  for (size_t level = 0; level < depth; ++level) trips *= loops[level].trips();
  return trips;
}

Dims Nest::tile_of(const Operand& operand) const {
  Dims shape = operand.tensor.shape;
  for (const Loop& loop : loops) {
    if (!operand.follows(loop)) continue;
    int64_t length = loop.tile;
    if (operand.has_halo(loop)) {
      const unsigned axis = window_axis(loop.dimension);
      length = (loop.tile - 1) * operand.window->stride[axis] + reach_of(*operand.window, axis);
    }
    int64_t& whole = shape[operand.axes[loop.dimension]];
    whole = std::min(whole, length);
  }
  return shape;
}

uint64_t Nest::scratchpad_bytes() const {
  uint64_t bytes = 0;
  for (const ScratchBuffer& buffer : buffers) bytes += buffer.bytes * buffer.copies;
  return bytes;
}

void remove_dead_steps(LoweredGraph& graph) {
  std::set<const Storage*> needed;
  for (const NamedTensor& output : graph.outputs) needed.insert(output.tensor.storage.get());
  std::vector<Step> kept;
  for (size_t position = graph.steps.size(); position-- > 0;) {
    Step& step = graph.steps[position];
    if (!needed.contains(step.destination().storage.get())) continue;
    for (const Argument& argument : step.arguments) needed.insert(argument.tensor.storage.get());
    kept.push_back(std::move(step));
  }
  std::ranges::reverse(kept);
  graph.steps = std::move(kept);
}

Schedule make_schedule(LoweredGraph& graph, const MachineConfig& machine,
                       const OnnxOptions& options) {
  remove_dead_steps(graph);
  lay_out_constants(graph.steps);
  Schedule schedule{.layers = fuse(graph.steps)};
  std::vector<Nest*> nests;
  for (Layer& layer : schedule.layers) {
    for (Nest& nest : layer.nests) nests.push_back(&nest);
  }
  find_temporaries(nests);

  // Whole results may take half of the scratchpad. Tiles have whatever those leave.
  const uint64_t capacity =
      machine.scratchpad.bytes / abi::tensor_alignment * abi::tensor_alignment;
  const std::vector<uint64_t> floors = place_in_scratchpad(nests, capacity / 2);
  Extent previous;
  std::string refusals;
  for (size_t position = 0; position < nests.size(); ++position) {
    Nest& nest = *nests[position];
    const uint64_t floor = std::max(floors[position], floors[position == 0 ? 0 : position - 1]);
    try {
      tile(nest, capacity - floor, machine, options);
      previous = place_buffers(nest, {floor, capacity}, previous);
    } catch (const Error& error) {
      refusals += fmt::format("\n  {}: {}", describe(*nest.steps[0].step->node), error.what());
    }
    schedule.scratchpad_bytes = std::max({schedule.scratchpad_bytes, floor, previous.end});
  }
  if (!refusals.empty()) fail("the model cannot be compiled:{}", refusals);

  schedule.main_memory_bytes = place_in_main_memory(nests);
  if (schedule.main_memory_bytes > abi::max_tensor_bytes) {
    fail("the model's intermediate results take {} bytes at once; the most is {}",
         schedule.main_memory_bytes, abi::max_tensor_bytes);
  }
  return schedule;
}

}  // namespace lacuna::onnx
