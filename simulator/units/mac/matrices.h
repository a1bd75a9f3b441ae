// Dense operands as the host's kernels take them: one matrix for each product of the job.
#pragma once

#include <optional>

#include "isa/view.h"
#include "simulator/units/mac/job.h"

namespace lacuna::mac {

/// Sums, and the lanes that kernels compute in, are words of 32 bits.
inline constexpr size_t word_bytes = 4;
inline constexpr size_t widest_vector_bytes = 64;

/// Evenly spaced rows of contiguous elements.
struct Rows {
  uint8_t* data = nullptr;
  ptrdiff_t stride_bytes = 0;

  uint8_t* operator[](size_t row) const {
    return data + static_cast<ptrdiff_t>(row) * stride_bytes;
  }
  Rows from(size_t row, size_t byte = 0) const { return {(*this)[row] + byte, stride_bytes}; }
};

inline Rows rows_at(void* data, size_t stride_bytes) {
  return {static_cast<uint8_t*>(data), static_cast<ptrdiff_t>(stride_bytes)};
}

/// A rectangle of one product's matrix.
struct Block {
  size_t product = 0;
  Span rows;
  Span columns;
};

struct Matrices {
  Rows first;
  ptrdiff_t product_stride_bytes = 0;
  ElementType type = ElementType::u8;
  int32_t zero = 0;
  /// If set, the data are contiguous images, and a matrix's rows are their windows, which `stage`
  /// gathers a block at a time.
  const Convolution* windows = nullptr;

  size_t element_bytes() const { return bits_of(type) / 8; }
  Rows at(size_t product, size_t row = 0, size_t column = 0) const {
    const Rows matrix{first.data + static_cast<ptrdiff_t>(product) * product_stride_bytes,
                      first.stride_bytes};
    return matrix.from(row, column * element_bytes());
  }
};

/// Where the sums go, and what they start from, which may be the same place. No start means 0.
struct Results {
  const Matrices& sums;
  const Matrices* start;

  /// Its data is null if there is no start.
  Rows start_at(size_t product, size_t position = 0, size_t kernel = 0) const {
    return start != nullptr ? start->at(product, position, kernel) : Rows{};
  }
};

enum class Role : uint8_t { activations, weights, results };

/// Nothing if the view's strides do not allow it. Those of a contiguous view always do.
std::optional<Matrices> as_matrices(const View& view, const Job& job, Role role);

/// Working memory that starts out unset. A small job takes it from the stack.
template <typename T, size_t local_bytes = 4096>
class Scratch {
 public:
  /// Room for `count` elements, in place of what an earlier call gave.
  T* room_for(size_t count) {
    if (count <= local_.size()) return local_.data();
    if (count > heap_.size()) heap_ = Buffer<T>(count);
    return heap_.data();
  }

 private:
  alignas(64) std::array<T, local_bytes / sizeof(T)> local_;
  Buffer<T> heap_;
};

}  // namespace lacuna::mac
