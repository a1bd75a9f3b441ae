// The units overlap, so a nest takes as long as its busiest one, and then the time that its first
// tile needs to reach the MAC array and its last one to leave.
#include "tools/onnx/schedule/estimate.h"

#include <algorithm>
#include <cmath>

#include "simulator/timing/cost.h"

namespace lacuna::onnx {
namespace {

/// What a trip through the loops costs in descriptor instructions and exposed latency.
constexpr double cycles_per_tile = 64;
constexpr double weight_of_traffic = 0.1;
/// Compressed activations bring their indices along, so they must save at least this much time.
constexpr double price_of_compression = 1.1;

/// Nobody knows a ReLU's zeros before the run. Half is usual, but they fall unevenly on the
/// channels, and the fewer of those a multiplier serves, the less they even out.
double work_left_by_compression(const Tensor& weights, const MachineConfig::Mac& mac) {
  const uint64_t served = divide_up(slice(weights, 0, 0, 1).elements(), mac.columns);
  return 0.6 + 0.4 / std::sqrt(std::max<uint64_t>(served, 1));
}

uint64_t tile_bytes(const Nest& nest, const Operand& operand) {
  return bytes_of(machine_type(operand.tensor.type()), count_elements(nest.tile_of(operand)));
}

bool is_compressed(const Nest& nest, const Operand& operand) {
  return operand.buffer && kind_of(nest.buffers[*operand.buffer].format) != FormatKind::dense;
}

/// For one tile, by the timing model's own formula.
Demand demand_of_spmac(const Nest& nest, const WeightFormat& weights,
                       const MachineConfig& machine) {
  const std::vector<Operand>& operands = nest.steps[0].operands;
  const Operand& x = operands[activations_argument];
  const Operand& w = operands[weights_argument];
  const Shape y = machine_shape(nest.tile_of(operands[0]));
  const auto passes = [&](uint64_t kernels) {
    return divide_up(kernels, weights.kernels_per_pass);
  };
  double share = 1.0 * passes(y.columns()) / passes(nest.lengths[0]);
  if (is_compressed(nest, x)) share *= work_left_by_compression(w.tensor, machine.mac);
  if (nest.splits_channels()) share /= nest.loops.back().trips();

  MacWork work{.activation_type = machine_type(x.tensor.type()),
               .weight_type = machine_type(w.tensor.type()),
               .positions = y.rows(),
               .kernels = y.columns()};
  if (nest.steps[0].step->kind == Step::Kind::batched_product) work.positions = y[1];
  work.busiest_multiplier_macs = static_cast<uint64_t>(share * y.rows() * weights.busiest_macs);
  work.issued_macs = work.busiest_multiplier_macs * machine.mac.multipliers();
  Operation operation{.access_count = 3, .work = work};
  for (size_t index = 0; index < operation.access_count; ++index) {
    const Operand& operand = operands[index];
    operation.access_slots[index] = {
        .bytes = is_compressed(nest, operand) && index == weights_argument
                     ? nest.buffers[*operand.buffer].bytes
                     : tile_bytes(nest, operand),
        .in_scratchpad = true};
  }
  return cost_of(machine, operation).demand;
}

}  // namespace

double estimate_cost(const Nest& nest, const WeightFormat& weights, const MachineConfig& machine) {
  const auto tiles = static_cast<double>(nest.trips_at(nest.loops.size()));
  if (!nest.multiplies()) return tiles * cycles_per_tile;

  const double cycles_per_dram_byte = 1 / machine.dram.bytes_per_cycle;
  double dram_cycles = 0;
  double codec_cycles = 0;
  double start_cycles = 0;
  for (const size_t index : {activations_argument, weights_argument}) {
    const Operand& operand = nest.steps[0].operands[index];
    if (!operand.buffer) continue;
    const bool compresses = index == activations_argument && is_compressed(nest, operand);
    // `csc_load` reads its source twice.
    const double bytes =
        compresses ? 2 * tile_bytes(nest, operand) : nest.buffers[*operand.buffer].bytes;
    const double loading = operand.tensor.storage->in_scratchpad ? 0 : bytes * cycles_per_dram_byte;
    const double packing = !compresses ? 0
                                       : 2.0 * count_elements(nest.tile_of(operand)) /
                                             (machine.codec.lanes * machine.codec.lane_elements);
    const auto loads = static_cast<double>(nest.trips_at(nest.depth_of(operand)));
    dram_cycles += loads * loading;
    codec_cycles += loads * packing;
    start_cycles += std::max(loading, packing);
  }

  const double results = nest.splits_channels() ? tiles / nest.loops.back().trips() : tiles;
  double finishing_cycles = 0;
  for (const NestStep& member : nest.steps) {
    const Operand& result = member.operands[0];
    if (!member.step->multiplies()) {
      finishing_cycles += 1.0 * count_elements(nest.tile_of(result)) / machine.vector.lanes;
    }
    if (!result.buffer && !result.tensor.storage->in_scratchpad) {
      // Partial sums go out and come back.
      const double moves = member.step->multiplies() ? 2 * tiles - results : results;
      dram_cycles += moves * tile_bytes(nest, result) * cycles_per_dram_byte;
    }
  }

  const Demand spmac = demand_of_spmac(nest, weights, machine);
  const double multiplying = std::max(spmac.compute_cycles, spmac.scratchpad_cycles);
  const double steady = std::max({(tiles - 1) * multiplying, (results - 1) * finishing_cycles,
                                  std::max(dram_cycles, codec_cycles) - start_cycles});
  const double cycles =
      start_cycles + steady + multiplying + finishing_cycles + tiles * cycles_per_tile;
  return cycles * (codec_cycles == 0 ? 1 : price_of_compression) +
         weight_of_traffic * (dram_cycles + tiles * spmac.scratchpad_cycles);
}

}  // namespace lacuna::onnx
