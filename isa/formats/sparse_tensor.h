// Between dense elements and lists of each column's values.
#pragma once

#include "isa/formats/elements.h"
#include "isa/formats/image.h"

namespace lacuna {

/// `values` is the number of elements that are not zero.
SparseTensor to_sparse(const View& source, uint64_t values);

/// `destination` has the source's type, shape and zero.
void expand(const SparseTensor& source, const View& destination);
DenseTensor expand(const SparseTensor& source);

/// The matrix with its rows and columns swapped.
SparseTensor transpose(const SparseTensor& source);
/// `matrix` has two axes.
View transpose(View matrix);

/// In row-major order. `source` is small enough to be expanded, though it seldom is.
void for_each_nonzero(const SparseTensor& source, NonzeroVisitor visit);

}  // namespace lacuna
