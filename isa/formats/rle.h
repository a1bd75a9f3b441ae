// Zero run-length coding: pairs of a character and a run, with presets for runs of full pairs.
#pragma once

#include "isa/formats/image_frame.h"
#include "isa/formats/image_parts.h"

namespace lacuna {

/// The start of the body. The stream follows it.
struct RleParameters {
  uint32_t first_preset;
  uint32_t second_preset;
  uint16_t run_bits;
  /// Those between the end of the stream and the end of the image.
  uint16_t padding_bits;
};

Bytes pack_rle(const View& source, const RleFormat& format);
Bytes pack_rle(const SparseTensor& source, const RleFormat& format);

/// `source` is small enough to be expanded, and a View is contiguous.
uint64_t rle_body_bytes(const View& source, const RleFormat& format);
uint64_t rle_body_bytes(const SparseTensor& source, const RleFormat& format);
uint64_t most_rle_body_bytes(const RleFormat& format, ElementType type, const Shape& shape);

/// An image whose parameters are legal, and whose stream is long enough for its shape.
class RleImage {
 public:
  explicit RleImage(const Image& image);

  RleFormat format() const;
  RleParts parts() const;
  void expand(const View& destination) const;

 private:
  Image image_;
  RleParameters parameters_;
  ByteSpan stream_;
  uint64_t stream_bits_;
};

}  // namespace lacuna
