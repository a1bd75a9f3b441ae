// A compressed operand's values, in one list for each column of the job's matrices, or for each
// row.
#pragma once

#include "simulator/units/mac/job.h"

namespace lacuna::mac {

struct SparseLists {
  /// List i is [starts[i], starts[i + 1]) of `indices` and `values`. One product's lists follow
  /// another's.
  Buffer<uint32_t> starts;
  /// A value's place along its list, counted within its product.
  Buffer<uint32_t> indices;
  /// In the job's wide encoding.
  Buffer<uint32_t> values;

  size_t lists() const { return starts.size() - 1; }
  Span list(size_t number) const { return {starts[number], starts[number + 1]}; }
  size_t bytes() const { return (starts.size() + 2 * indices.size()) * sizeof(uint32_t); }
};

SparseLists weight_columns(ByteSpan image, const Job& job);
SparseLists activation_columns(ByteSpan image, const Job& job);

/// The same values in `rows` lists for each product, each in the order of the columns.
SparseLists rows_from_columns(const SparseLists& columns, const Job& job, size_t rows);

}  // namespace lacuna::mac
