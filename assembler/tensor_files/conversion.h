// From the numbers in a file to the elements of a declared tensor. Floats round once, to nearest.
// A value that an integer type cannot hold raises an Error that names its place.
#pragma once

#include "assembler/tensor_files/host_tensor.h"

namespace lacuna {

/// Each column costs memory even if it is empty, so a short file may claim only so many.
inline constexpr uint32_t max_sparse_columns = 1U << 26;

/// Whether an integer type holds the value.
inline bool fits(double value, const ElementTraits& type) {
  return value >= type.lowest && value <= type.highest && static_cast<int32_t>(value) == value;
}

/// Entries in the order of a SparseTensor, with duplicates added up.
struct SummedEntries {
  Buffer<uint32_t> column_starts;
  Buffer<uint32_t> rows;
  Buffer<double> values;
};

/// `shape` is the entries' own, or another with as many elements.
SummedEntries sum_entries(const HostEntries& entries, const Shape& shape);

/// Whether the array's bytes are already the declared tensor's elements.
bool needs_no_conversion(const HostArray& array, const Descriptor& declared);

/// Fills the contiguous elements at `destination`.
void convert(const HostArray& array, const Descriptor& declared, uint8_t* destination);
void convert(const HostEntries& entries, const Descriptor& declared, uint8_t* destination);

/// The values of a `bit` tensor come as `u8`.
SparseTensor to_columns(const HostEntries& entries, const Descriptor& declared);

}  // namespace lacuna
