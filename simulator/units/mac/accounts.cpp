// A weight is issued once for each position, or, if the activations are compressed, once for each
// value in the column that it multiplies. So no count needs more than the columns' totals and the
// places of the weights on the grid.
#include "simulator/units/mac/accounts.h"

#include <numeric>

#include "simulator/units/mac/column_counts.h"
#include "simulator/units/mac/placement.h"

namespace lacuna::mac {
namespace {

constexpr size_t most_kept_columns = size_t{1} << 20;

struct WeightCounts {
  Buffer<uint32_t> columns;

  WeightCounts(const Job& job, Factor& w) : columns(job.columns()) {
    count_columns(columns.data(), job, w);
  }

  size_t bytes() const { return columns.size() * sizeof(uint32_t); }
};

uint64_t count_effectual_in_slabs(const Job& job, const Matrices& x, const Matrices& w) {
  constexpr size_t slab_columns = 2048;
  alignas(64) std::array<uint32_t, 2 * slab_columns> counts;
  uint64_t effectual = 0;
  for (size_t product = 0; product < job.products; ++product) {
    for_each_piece({0, job.depth}, slab_columns, [&](Span slab) {
      uint32_t* const activations = counts.data();
      uint32_t* const weights = activations + slab.size();
      std::fill_n(activations, 2 * slab.size(), 0);
      tally_columns(activations, Change::add, x.at(product, 0, slab.begin), job.positions,
                    slab.size(), x);
      tally_columns(weights, Change::add, w.at(product, 0, slab.begin), job.kernels, slab.size(),
                    w);
      effectual += dot_counts(activations, weights, slab.size());
    });
  }
  return effectual;
}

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

  Scratch<uint32_t, 8192> room;
  uint32_t* activations = nullptr;
  // Counts for all columns would not pay for small weights, and could outgrow very long ones.
  if (!job.convolution && !x.is_compressed() && w.operand().format() == FormatKind::dense &&
      (w.is_small() || job.columns() > most_kept_columns)) {
    work.effectual_macs = count_effectual_in_slabs(job, x.dense(), w.dense());
  } else {
    activations = room.room_for(job.columns());
    count_columns(activations, job, x);
    const auto weights = w.cached<WeightCounts>(0, [&] { return WeightCounts(job, w); });
    work.effectual_macs = dot_counts(activations, weights->columns.data(), job.columns());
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
