// Compressed sparse columns, or all the elements where too few are zero.
#pragma once

#include "isa/formats/image_frame.h"
#include "isa/formats/image_parts.h"

namespace lacuna {

Bytes pack_csc(const View& source, const CscFormat& format);
Bytes pack_csc(const SparseTensor& source, const CscFormat& format);

/// For a tensor with this many elements that are not zero.
uint64_t csc_body_bytes(const CscFormat& format, ElementType type, const Shape& shape,
                        uint64_t values);
uint64_t most_csc_body_bytes(const CscFormat& format, ElementType type, const Shape& shape);

/// An image whose parts have the right sizes.
class CscImage {
 public:
  explicit CscImage(const Image& image);

  bool is_compressed() const { return stored_values_ < image_.shape.elements(); }
  CscFormat format() const { return format_; }
  CscParts parts() const;
  uint64_t count_nonzero() const;
  void expand(const View& destination) const;
  /// Of a compressed image.
  SparseTensor columns() const;

 private:
  View whole() const;

  Image image_;
  CscFormat format_;
  uint32_t stored_values_;
};

}  // namespace lacuna
