// How many values that are not zero take part at each reduction index. All counts of work follow
// from these, at the cost of one pass over each factor.
#pragma once

#include "simulator/units/mac/factor.h"

namespace lacuna::mac {

/// Sets a count for each of Job::columns. Padding is zero.
void count_columns(uint32_t* counts, const Job& job, Factor& factor);

enum class Change : int8_t { add = 1, subtract = -1 };

/// Changes each column's count by its elements in `from` that are not `source`'s zero.
void tally_columns(uint32_t* counts, Change change, Rows from, size_t rows, size_t columns,
                   const Matrices& source);

/// Adds some rows of counts to `totals`.
void add_counts(uint32_t* totals, Rows counts, size_t rows, size_t columns);

uint64_t dot_counts(const uint32_t* left, const uint32_t* right, size_t columns);

}  // namespace lacuna::mac
