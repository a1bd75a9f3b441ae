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

/// Gathers one slave unit's `nm` weights into few shares, which later calls then walk quickly. A
/// column's weights lie at neighbouring stored indices, so a few slots for each column hold them.
class ShareMerger {
 public:
  ShareMerger(const Job& job, std::vector<Share>& shares)
      : job_(job), shares_(shares), slots_(job.columns() * ways) {}

  /// The weights go to the slave's `multipliers` in turn, from its `next`.
  void add(std::span<const uint32_t> origins, uint32_t next, uint32_t multipliers,
           uint32_t first_multiplier) {
    const uint32_t depth = job_.depth;
    Slot* const slots = slots_.data();
    uint32_t kernel_start = 0;
    uint32_t first_column = 0;
    for (const uint32_t origin : origins) {
      const uint32_t multiplier = first_multiplier + next;
      next = next + 1 == multipliers ? 0 : next + 1;
      if (origin - kernel_start >= depth) {
        if (origin == UINT32_MAX) continue;
        kernel_start = origin / depth * depth;
        first_column = origin / depth / job_.kernels * depth;
      }
      const size_t index = size_t{first_column + origin - kernel_start} * ways + multiplier % ways;
      // One test, since each half alone is hard to predict.
      if (uint64_t{slots[index].multiplier ^ multiplier} * slots[index].weights != 0) evict(index);
      slots[index].multiplier = multiplier;
      ++slots[index].weights;
    }
  }

  void flush() {
    for (size_t index = 0; index < slots_.size(); ++index) {
      if (slots_[index].weights != 0) evict(index);
    }
  }

 private:
  static constexpr size_t ways = 4;

  struct Slot {
    uint32_t multiplier = 0;
    uint32_t weights = 0;
  };

  void evict(size_t index) {
    shares_.push_back({slots_[index].multiplier, static_cast<uint32_t>(index / ways),
                       std::exchange(slots_[index].weights, 0)});
  }

  const Job& job_;
  std::vector<Share>& shares_;
  std::vector<Slot> slots_;
};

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
      for (uint32_t index = 0; index < job.depth; ++index) {
        const Span values = sparse->list(first_column + index);
        for (size_t at = values.begin; at < values.end; ++at) {
          place((first_kernel + sparse->indices[at]) % grid.rows * columns + index % columns,
                first_column + index, 1);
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
  multipliers_ = size_t{slaves} * columns;
  ShareMerger merger(job, shares_);
  for (uint32_t slave = 0; slave < slaves; ++slave) {
    for (size_t kernel = slave; kernel < kernels; kernel += slaves) {
      for (size_t tap = 0; tap < taps; ++tap) {
        merger.add({&origins[(kernel * stored[1] + tap) * stored[2]], channels},
                   tap * channels % columns, columns, slave * columns);
      }
    }
    merger.flush();
  }
}

}  // namespace lacuna::mac
