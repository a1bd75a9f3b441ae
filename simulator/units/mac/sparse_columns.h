// A compressed operand's values, sorted by the reduction index that they take part in.
#pragma once

#include "simulator/units/mac/job.h"

namespace lacuna::mac {

struct SparseColumns {
  /// Column c, of Job::columns, is [starts[c], starts[c + 1]) of `rows` and `values`.
  Buffer<uint32_t> starts;
  /// Positions, or kernels counted within their product.
  Buffer<uint32_t> rows;
  /// In the job's wide encoding.
  Buffer<uint32_t> values;

  Span column(size_t index) const { return {starts[index], starts[index + 1]}; }
  size_t bytes() const { return (starts.size() + 2 * rows.size()) * sizeof(uint32_t); }
};

SparseColumns sparse_weights(ByteSpan image, const Job& job);
SparseColumns sparse_activations(ByteSpan image, const Job& job);

}  // namespace lacuna::mac
