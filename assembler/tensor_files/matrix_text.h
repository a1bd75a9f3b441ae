// Matrices as text: Matrix Market, and the .smtx files of the Deep Learning Matrix Collection.
#pragma once

#include "assembler/tensor_files/host_tensor.h"

namespace lacuna {

Shape parse_matrix_market_shape(const FileContents& file);
/// Entries from a `coordinate` file, with both halves of a symmetric matrix; else an array.
HostTensor parse_matrix_market(const FileContents& file);

/// Both see the tensor as a matrix, and a vector as one column.
void write_matrix_market(OutputFile& file, const HostArray& array);
void write_matrix_market(OutputFile& file, const HostEntries& entries);

Shape parse_smtx_shape(const FileContents& file);
/// The file has no values, so each entry is 1.
HostEntries parse_smtx(const FileContents& file);

}  // namespace lacuna
