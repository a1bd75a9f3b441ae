// Packed images, whatever their format. A reader is given the image's room, of which the image
// fills the start. The room is aligned to 4 bytes. A reader trusts none of it: damage raises an
// Error before anything is written.
#pragma once

#include "isa/formats/format.h"
#include "isa/view.h"

namespace lacuna {

/// The values that are not zero, column by column and top down, of a tensor seen as a matrix.
struct SparseTensor {
  ElementType type = ElementType::u8;
  Shape shape;
  int32_t zero = 0;
  /// Column c is [column_starts[c], column_starts[c + 1]) of `rows` and of `values`.
  Buffer<uint32_t> column_starts;
  Buffer<uint32_t> rows;
  Bytes values;
};

struct ImageHeader {
  FormatKind format = FormatKind::dense;
  ElementType type = ElementType::u8;
  Shape shape;
  int32_t zero = 0;
  /// Of the whole image, this header included.
  uint32_t bytes = 0;
};

/// Whether nothing was ever written to this room. It then stands for a tensor of zeros.
bool is_blank(ByteSpan room);

ImageHeader read_header(ByteSpan room);

enum class Pruning : bool { refuse, allow };

/// A `dense` image is the header and the elements, of any type. Images are a multiple of 4 bytes.
Bytes pack(const View& source, const Format& format, Pruning pruning = Pruning::refuse);
/// For `csc`, takes time and memory in proportion to the values unless it stores them whole. An
/// empty `column_starts` means that there are no values.
Bytes pack(const SparseTensor& source, const Format& format, Pruning pruning = Pruning::refuse);

/// The most bytes that an image of such a tensor can take.
uint64_t worst_case_bytes(const Format& format, ElementType type, const Shape& shape);

/// `destination` has the image's type and shape.
void expand(ByteSpan room, const View& destination);
/// Raises an Error if the elements would exceed abi::max_tensor_bytes.
DenseTensor expand(ByteSpan room);

/// Whether a `csc` image is compressed, and not stored whole.
bool is_compressed_csc(ByteSpan room);

/// Does not expand a compressed `csc` image.
SparseTensor read_columns(ByteSpan room);

/// [kernel, tap, channel] of the values that an `nm` image stores, after all its stages.
std::array<uint64_t, 3> nm_stored_lengths(ByteSpan room);

inline constexpr uint32_t nm_padding = UINT32_MAX;
/// For each value that an `nm` image stores, the row-major place of its element, or `nm_padding`.
Buffer<uint32_t> nm_origins(ByteSpan room);

/// The number of elements that are not zero. It reads no indices, so it may overlook damage.
uint64_t count_nonzero(ByteSpan room);

}  // namespace lacuna
