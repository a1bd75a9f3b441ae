// What an image is made of, and how large one would be, for people who inspect a tensor.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "isa/formats/image.h"

namespace lacuna {

struct DenseParts {};

struct RleParts {
  uint32_t run = 0;
  uint32_t first = 0;
  uint32_t second = 0;
  uint64_t bits = 0;
  Bytes payload;
};

/// The three vectors, each with the end marker that the image gives it.
struct CscParts {
  bool compressed = false;
  DenseTensor data;
  Buffer<uint32_t> row;
  Buffer<uint32_t> address;
};

struct NmParts {
  struct Stage {
    NmAxis axis = NmAxis::channel;
    uint64_t bits = 0;
    Bytes index;
  };

  /// A vector.
  DenseTensor values;
  std::vector<Stage> stages;
};

/// In the order of FormatKind.
using ImageParts = std::variant<DenseParts, RleParts, CscParts, NmParts>;

ImageParts read_parts(ByteSpan room);

/// The format that packs the image's tensor to this very image: it leaves nothing to be chosen,
/// so `best(N)` comes back as the table that was chosen.
Format read_format(ByteSpan room);

/// The size of the image that `pack` would make, header included. Nothing if it would have to drop
/// a value, or would exceed abi::max_tensor_bytes.
std::optional<uint64_t> packed_bytes(const View& source, const Format& format);
/// Also nothing, and at once, for `rle` and `nm` if the tensor is too large to be expanded.
std::optional<uint64_t> packed_bytes(const SparseTensor& source, const Format& format);

}  // namespace lacuna
