// A weight is issued once for each position, or, if the activations are compressed, once for each
// value in the column that it multiplies. So no count needs more than the columns' totals and the
// places of the weights on the grid.
#include "simulator/units/mac/accounts.h"

#include <numeric>

#include "simulator/units/mac/column_counts.h"
#include "simulator/units/mac/placement.h"

namespace lacuna::mac {
namespace {

struct WeightCounts {
  Buffer<uint32_t> columns;

  size_t bytes() const { return columns.size() * sizeof(uint32_t); }
};

/// Weights that skip nothing, and activations that skip nothing either.
Load full_load(const Job& job, MacGrid grid) {
  const size_t batches = job.is_batched ? job.products : 1;
  const size_t kernels = job.is_batched ? job.kernels : job.products * job.kernels;
  return {job.macs(), batches * job.positions * divide_up(kernels, grid.rows) *
                          divide_up(job.depth, grid.columns)};
}

/// Weights that skip nothing, and compressed activations.
Load activation_load(const Job& job, MacGrid grid, const uint32_t* activations) {
  const size_t columns = std::min<size_t>(grid.columns, job.depth);
  // With one group, the first slave unit has as many kernels as any.
  const size_t slaves =
      job.products == 1 ? 1 : std::min<size_t>(grid.rows, job.products * job.kernels);
  Scratch<uint64_t> room;
  uint64_t* const folded = room.room_for((slaves + 1) * columns);
  uint64_t* const loads = folded + columns;
  std::fill_n(loads, slaves * columns, 0);

  uint64_t values = 0;
  for (size_t product = 0; product < job.products; ++product, activations += job.depth) {
    std::fill_n(folded, columns, 0);
    for_each_piece({0, job.depth}, columns, [&](Span piece) {
      for (size_t i = 0; i < piece.size(); ++i) folded[i] += activations[piece.begin + i];
    });
    values = std::accumulate(folded, folded + columns, values);
    for (size_t kernel = 0; kernel < std::min(slaves, job.kernels); ++kernel) {
      uint64_t* const slave = loads + (product * job.kernels + kernel) % grid.rows * columns;
      const uint64_t kernels = divide_up(job.kernels - kernel, grid.rows);
      for (size_t i = 0; i < columns; ++i) slave[i] += kernels * folded[i];
    }
  }
  return {values * job.kernels, *std::max_element(loads, loads + slaves * columns)};
}

}  // namespace

MacWork count_work(const Job& job, MacGrid grid, Factor& x, Factor& w) {
  MacWork work{.activation_type = x.operand().type(),
               .weight_type = w.operand().type(),
               .products = job.products,
               .positions = job.positions,
               .kernels = job.kernels,
               .dense_macs = job.macs()};
  if (work.dense_macs == 0) return work;

  const size_t columns = job.columns();
  Scratch<uint32_t, 8192> activations_room;
  uint32_t* const activations = activations_room.room_for(columns);
  count_columns(activations, job, x);
  if (w.is_small()) {
    Scratch<uint32_t> weights_room;
    uint32_t* const weights = weights_room.room_for(columns);
    count_columns(weights, job, w);
    work.effectual_macs = dot_counts(activations, weights, columns);
  } else {
    const auto weights = w.cached<WeightCounts>(0, [&] {
      WeightCounts counts{Buffer<uint32_t>(columns)};
      count_columns(counts.columns.data(), job, w);
      return counts;
    });
    work.effectual_macs = dot_counts(activations, weights->columns.data(), columns);
  }

  Load load;
  if (w.is_compressed() || w.operand().format() == FormatKind::nm) {
    const auto placement = w.cached<Placement>(
        x.is_compressed() ? 1 : 0, [&] { return Placement(job, grid, w, x.is_compressed()); });
    work.kernels = placement->kernels();
    load = x.is_compressed() ? placement->load(activations) : placement->load(job.positions);
  } else {
    load = x.is_compressed() ? activation_load(job, grid, activations) : full_load(job, grid);
  }
  work.issued_macs = load.total;
  work.busiest_multiplier_macs = load.busiest;
  return work;
}

}  // namespace lacuna::mac
