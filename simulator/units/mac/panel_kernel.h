// The innermost loops of a dense product: rows of activations times one panel of weights, with the
// sums in the host's registers.
#pragma once

#include "simulator/units/mac/staging.h"

namespace lacuna::mac {

/// What the kernels of the host target in use can do.
struct HostShape {
  /// The words in a vector.
  size_t lanes = 0;
  /// The most kernels in a panel.
  size_t panel_kernels = 0;
  /// Whether it has an exact dot product of bytes. AVX2's saturates.
  bool multiplies_bytes = false;
};

HostShape host_shape();

/// A number of rows that every register tile divides.
inline constexpr size_t tile_rows_multiple = 24;

struct PanelProduct {
  /// That of the activations: `unsigned_bytes` (with signed weights), `halves` or `floats`.
  Encoding encoding = Encoding::floats;
  size_t rows = 0;
  size_t kernels = 0;
  size_t words = 0;
  Rows activations;
  /// A row for each of the `words`, with a word of each kernel. It is read in whole vectors.
  Rows panel;
  /// Each of these three is added if it is there. The offsets are for integers: a word for each
  /// kernel, read like the panel, and one for each row.
  Rows start;
  const uint8_t* kernel_offsets = nullptr;
  const uint32_t* row_offsets = nullptr;
  Rows sums;
};

void multiply_panel(const PanelProduct& product);

/// Fills the row that follows a panel's `words` with the kernels' offsets: `activation_zero` times
/// the amount by which a kernel's weights sum to less than `sum_of_zeros`.
void offset_kernels(Rows panel, size_t words, Encoding encoding, uint32_t activation_zero,
                    uint32_t sum_of_zeros);

/// The sum of each row's first `columns` activations, times `factor`, modulo 2^32.
void sum_rows(uint32_t* sums, Rows from, size_t rows, size_t columns, Encoding encoding,
              uint32_t factor);

}  // namespace lacuna::mac
