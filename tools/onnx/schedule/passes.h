// The passes that make a schedule, in the order in which they run.
#pragma once

#include "tools/onnx/schedule/schedule.h"

namespace lacuna::onnx {

void remove_dead_steps(LoweredGraph& graph);

/// Gives each constant operand row-major storage of its own, in the machine's type.
void lay_out_constants(std::vector<Step>& steps);

/// Groups the steps into layers and nests, which have no loops or buffers yet.
std::vector<Layer> fuse(const std::vector<Step>& steps);

/// Gives a buffer to each result that never leaves its nest.
void find_temporaries(const std::vector<Nest*>& nests);

/// Places results that pass between nests: in the first `capacity_bytes` of the scratchpad, those
/// that fit. Returns for each nest where the part that is in use ends.
std::vector<uint64_t> place_in_scratchpad(const std::vector<Nest*>& nests, uint64_t capacity_bytes);

/// Chooses the loops, the buffers and the formats that take the fewest cycles within the room.
void tile(Nest& nest, uint64_t room_bytes, const MachineConfig& machine,
          const OnnxOptions& options);

/// Places all other results, and returns the bytes that they take.
uint64_t place_in_main_memory(const std::vector<Nest*>& nests);

}  // namespace lacuna::onnx
