// What all images share: the header, which the format's own body follows, and the limit on size.
#pragma once

#include "isa/error.h"
#include "isa/formats/image.h"

namespace lacuna {

template <typename... Arguments>
[[noreturn]] void refuse_damage(fmt::format_string<Arguments...> cause, Arguments&&... arguments) {
  fail("damaged image: {}", fmt::format(cause, std::forward<Arguments>(arguments)...));
}

/// An image whose header has been checked, and whose body has not.
struct Image : ImageHeader {
  ByteSpan body;

  /// The start of the body.
  template <typename Parameters>
  Parameters parameters() const {
    if (body.size() < sizeof(Parameters)) refuse_damage("it ends before its parameters");
    return load_unaligned<Parameters>(body.data());
  }

  /// Raises an Error unless the image's tensor can take the format that the body states.
  void check_format(const Format& stated) const;
  /// Raises an Error unless the body has this size, but for its padding.
  void expect_body_bytes(uint64_t expected) const;
  /// The elements that lie in row-major order at `offset` in the body. They are only to be read.
  View elements_at(size_t offset, const Shape& lengths) const;
};

Image open_image(ByteSpan room);

/// The size of a whole image. It saturates.
uint64_t image_bytes(const Shape& shape, uint64_t body_bytes);

bool fits_dense(ElementType type, const Shape& shape);
/// Raises an Error unless the tensor is small enough to be expanded.
void require_fits_dense(ElementType type, const Shape& shape);
/// Raises an Error if an image with a body of this size would be too large.
void require_fits_image(const ImageHeader& header, uint64_t body_bytes);

class ImageBuilder {
 public:
  /// The body starts out unset, and a BitWriter may fill it to its end.
  ImageBuilder(const ImageHeader& header, uint64_t most_body_bytes);

  uint8_t* body();
  Bytes finish(uint64_t body_bytes) &&;

 private:
  ImageHeader header_;
  Bytes image_;
};

/// `Tensor` is a View or a SparseTensor.
template <typename Tensor>
ImageHeader header_for(FormatKind format, const Tensor& tensor) {
  return {format, tensor.type, tensor.shape, tensor.zero};
}

}  // namespace lacuna
