#include "simulator/units/mac/placement.h"

#include <numeric>
#include <utility>

#include "simulator/units/mac/column_counts.h"

namespace lacuna::mac {
namespace {

Load summarise(const uint64_t* loads, size_t multipliers) {
  return {std::accumulate(loads, loads + multipliers, uint64_t{0}),
          *std::max_element(loads, loads + multipliers)};
}

}  // namespace

Placement::Placement(const Job& job, MacGrid grid, Factor& w, bool by_column)
    : kernels_(job.kernels) {
  if (w.is_compressed()) {
    place_csc(job, grid, w, by_column);
  } else {
    place_nm(job, grid, w.operand(), by_column);
  }
}

Load Placement::load(const uint32_t* activations) const {
  Scratch<uint64_t, 8192> room;
  uint64_t* const loads = room.room_for(multipliers_);
  std::fill_n(loads, multipliers_, 0);
  for (const Share& share : shares_) {
    loads[share.multiplier] += uint64_t{share.weights} * activations[share.column];
  }
  return summarise(loads, multipliers_);
}

void Placement::place_csc(const Job& job, MacGrid grid, Factor& w, bool by_column) {
  const uint32_t columns = std::min<size_t>(grid.columns, job.depth);
  multipliers_ = std::min<size_t>(grid.rows, job.products * job.kernels) * columns;
  std::vector<uint64_t> loads(multipliers_);
  const auto place = [&](uint32_t multiplier, uint32_t column, uint32_t weights) {
    loads[multiplier] += weights;
    if (by_column && weights != 0) shares_.push_back({multiplier, column, weights});
  };

  const SparseLists* const sparse = w.sparse();
  Buffer<uint32_t> counts(sparse != nullptr ? 0 : job.depth);
  for (size_t product = 0; product < job.products; ++product) {
    const uint32_t first_kernel = product * job.kernels;
    const size_t first_column = product * job.depth;
    if (sparse != nullptr) {
      Buffer<uint32_t> slaves(job.kernels);
      for (uint32_t kernel = 0; kernel < job.kernels; ++kernel) {
        slaves[kernel] = (first_kernel + kernel) % grid.rows * columns;
      }
      for (uint32_t index = 0; index < job.depth; ++index) {
        const Span values = sparse->list(first_column + index);
        for (size_t at = values.begin; at < values.end; ++at) {
          place(slaves[sparse->indices[at]] + index % columns, first_column + index, 1);
        }
      }
      continue;
    }
    for (uint32_t kernel = 0; kernel < std::min<size_t>(grid.rows, job.kernels); ++kernel) {
      Rows of_slave = w.dense().at(product, kernel);
      of_slave.stride_bytes *= grid.rows;
      std::ranges::fill(counts, 0);
      tally_columns(counts.data(), Change::add, of_slave,
                    divide_up(job.kernels - kernel, grid.rows), job.depth, w.dense());
      const uint32_t first_multiplier = (first_kernel + kernel) % grid.rows * columns;
      for_each_piece({0, job.depth}, columns, [&](Span piece) {
        for (size_t i = 0; i < piece.size(); ++i) {
          place(first_multiplier + i, first_column + piece.begin + i, counts[piece.begin + i]);
        }
      });
    }
  }
  once_ = summarise(loads.data(), multipliers_);
}

void Placement::place_nm(const Job& job, MacGrid grid, const Operand& w, bool by_column) {
  // A short axis can grow by its padding, which comes last and is never issued.
  const std::array<uint64_t, 3> stored = nm_stored_lengths(w.image);
  const size_t kernels = std::min<size_t>(stored[0], w.shape()[0]);
  const size_t taps = std::min<size_t>(stored[1], job.depth / w.shape().columns());
  const size_t channels = std::min<size_t>(stored[2], w.shape().columns());
  const size_t depth = taps * channels;
  kernels_ = divide_up(kernels, job.products);
  once_ = {kernels * depth, divide_up(kernels, grid.rows) * divide_up(depth, grid.columns)};
  if (!by_column) return;

  const Buffer<uint32_t> origins = nm_origins(w.image);
  const uint32_t columns = std::min<size_t>(grid.columns, depth);
  const uint32_t slaves = std::min<size_t>(grid.rows, kernels);
  const uint32_t kernel_elements = job.depth;
  const uint32_t group_elements = job.kernels * job.depth;
  multipliers_ = size_t{slaves} * columns;
  // The weights of one slave unit at one stored index come from few columns, and are merged.
  Buffer<uint32_t> weights(job.columns(), 0);
  for (uint32_t slave = 0; slave < slaves; ++slave) {
    for (uint32_t index = 0; index < depth; ++index) {
      const size_t first_share = shares_.size();
      const size_t in_kernel = index / channels * stored[2] + index % channels;
      for (size_t kernel = slave; kernel < kernels; kernel += slaves) {
        const uint32_t origin = origins[kernel * stored[1] * stored[2] + in_kernel];
        if (origin == UINT32_MAX) continue;
        const uint32_t column =
            origin / group_elements * kernel_elements + origin % kernel_elements;
        if (weights[column]++ == 0) shares_.push_back({slave * columns + index % columns, column});
      }
      for (Share& share : std::span(shares_).subspan(first_share)) {
        share.weights = std::exchange(weights[share.column], 0);
      }
    }
  }
}

}  // namespace lacuna::mac
