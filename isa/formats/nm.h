// Structured sparsity: stages that each keep m of every n values along one axis.
#pragma once

#include "isa/formats/image_frame.h"
#include "isa/formats/image_parts.h"
#include "isa/formats/nm_stage.h"

namespace lacuna {

/// Drops the values that do not fit the format.
Bytes pack_nm(const View& source, const NmFormat& format);

/// The values of `source` that its image `pruned` lacks.
uint64_t count_dropped(const View& source, ByteSpan pruned);
/// Names the first of them.
[[noreturn]] void refuse_to_prune(const View& source, const Format& format, ByteSpan pruned);

/// Where the parts of an image lie in its body: the length of the format's parameters, those
/// parameters, the values, and each stage's index.
struct NmLayout {
  struct Stage {
    StageArray array;
    uint64_t index_offset = 0;
    uint64_t index_bits = 0;
  };

  std::array<Stage, max_nm_stages> stages;
  /// [kernel, tap, channel] after the last stage.
  std::array<uint64_t, 3> stored_lengths{};
  uint64_t values_offset = 0;
  /// UINT64_MAX if the array before or after any stage would be too large.
  uint64_t body_bytes = UINT64_MAX;

  NmLayout(const NmFormat& format, ElementType type, const Shape& shape);

  uint32_t values() const { return stored_lengths[0] * stored_lengths[1] * stored_lengths[2]; }
};

/// An image whose stages are legal, and whose parts have the right sizes.
class NmImage {
 public:
  explicit NmImage(const Image& image);

  const NmFormat& format() const { return format_; }
  const NmLayout& layout() const { return layout_; }
  View values() const;
  Buffer<uint32_t> origins() const;
  /// Whether some values may be padding, and no element of the tensor.
  bool has_padding() const;
  NmParts parts() const;
  void expand(const View& destination) const;

 private:
  ByteSpan index(size_t stage) const;

  Image image_;
  NmFormat format_;
  NmLayout layout_;
};

}  // namespace lacuna
