// Where the weights of a compressed `csc` or an `nm` image fall on the grid of multipliers.
#pragma once

#include <vector>

#include "simulator/units/mac/factor.h"
#include "simulator/units/work.h"

namespace lacuna::mac {

/// Products issued to the whole grid, and to the multiplier that got the most.
struct Load {
  uint64_t total = 0;
  uint64_t busiest = 0;
};

/// Weights of one column, of Job::columns, on one multiplier.
struct Share {
  uint32_t multiplier;
  uint32_t column;
  uint32_t weights;
};

class Placement {
 public:
  /// `by_column` prepares it for the second `load`, and not for the first.
  Placement(const Job& job, MacGrid grid, Factor& w, bool by_column);

  /// The stored kernels of each product.
  size_t kernels() const { return kernels_; }

  /// If each weight meets `positions` activations.
  Load load(size_t positions) const { return {once_.total * positions, once_.busiest * positions}; }
  /// If each weight meets as many activations as its column has.
  Load load(const uint32_t* activations) const;

  size_t bytes() const { return shares_.size() * sizeof(Share); }

 private:
  void place_csc(const Job& job, MacGrid grid, Factor& w, bool by_column);
  void place_nm(const Job& job, MacGrid grid, const Operand& w, bool by_column);

  size_t kernels_;
  /// Those that have weights, numbered slave unit by slave unit.
  size_t multipliers_ = 0;
  Load once_;
  std::vector<Share> shares_;
};

}  // namespace lacuna::mac
