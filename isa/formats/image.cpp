// The choice among the formats, for each thing that can be done with an image.
#include "isa/formats/image.h"

#include "isa/formats/csc.h"
#include "isa/formats/nm.h"
#include "isa/formats/rle.h"
#include "isa/formats/sparse_tensor.h"

namespace lacuna {
namespace {

/// The body is the elements.
class DenseImage {
 public:
  explicit DenseImage(const Image& image) : image_(image) {
    image.expect_body_bytes(bytes_of(image.type, image.shape.elements()));
  }

  DenseFormat format() const { return {}; }
  DenseParts parts() const { return {}; }
  void expand(const View& destination) const {
    copy_elements(destination, image_.elements_at(0, image_.shape));
  }

 private:
  Image image_;
};

Bytes pack_dense(const View& source) {
  const ImageHeader header = header_for(FormatKind::dense, source);
  const uint64_t bytes = bytes_of(source.type, source.shape.elements());
  require_fits_image(header, bytes);
  ImageBuilder builder(header, bytes);
  // A `bit` tensor may leave part of its last byte unwritten.
  if (bytes != 0) builder.body()[bytes - 1] = 0;
  copy_elements(contiguous_view(builder.body(), source.type, source.shape, source.zero), source);
  return std::move(builder).finish(bytes);
}

/// Calls `function` with the reader of the image's format.
template <typename Function>
auto with_reader(const Image& image, Function function) {
  switch (image.format) {
    case FormatKind::rle: return function(RleImage(image));
    case FormatKind::csc: return function(CscImage(image));
    case FormatKind::nm: return function(NmImage(image));
    case FormatKind::dense: break;
  }
  return function(DenseImage(image));
}

NmImage open_nm(ByteSpan room) {
  const Image image = open_image(room);
  if (image.format != FormatKind::nm) fail("the image is {}, not nm", name_of(image.format));
  return NmImage(image);
}

}  // namespace

ImageHeader read_header(ByteSpan room) {
  const Image image = open_image(room);
  // The reader checks that the body is large enough for the shape, which callers go on to allocate.
  with_reader(image, [](const auto& /*reader*/) {});
  return image;
}

Bytes pack(const View& source, const Format& format, Pruning pruning) {
  validate(format, source.type, source.zero);
  require_fits_dense(source.type, source.shape);
  if (const auto* rle = std::get_if<RleFormat>(&format)) return pack_rle(source, *rle);
  if (const auto* csc = std::get_if<CscFormat>(&format)) return pack_csc(source, *csc);
  if (const auto* nm = std::get_if<NmFormat>(&format)) {
    Bytes image = pack_nm(source, *nm);
    if (pruning == Pruning::refuse && count_dropped(source, image) != 0) {
      refuse_to_prune(source, format, image);
    }
    return image;
  }
  return pack_dense(source);
}

Bytes pack(const SparseTensor& source, const Format& format, Pruning pruning) {
  validate(format, source.type, source.zero);
  if (const auto* rle = std::get_if<RleFormat>(&format)) return pack_rle(source, *rle);
  if (const auto* csc = std::get_if<CscFormat>(&format)) return pack_csc(source, *csc);
  return pack(expand(source).view(), format, pruning);
}

uint64_t worst_case_bytes(const Format& format, ElementType type, const Shape& shape) {
  uint64_t body_bytes = bytes_of(type, shape.elements());
  if (const auto* rle = std::get_if<RleFormat>(&format)) {
    body_bytes = most_rle_body_bytes(*rle, type, shape);
  } else if (const auto* csc = std::get_if<CscFormat>(&format)) {
    body_bytes = most_csc_body_bytes(*csc, type, shape);
  } else if (const auto* nm = std::get_if<NmFormat>(&format)) {
    body_bytes = NmLayout(*nm, type, shape).body_bytes;
  }
  return image_bytes(shape, body_bytes);
}

void expand(ByteSpan room, const View& destination) {
  const Image image = open_image(room);
  if (destination.type != image.type || destination.shape != image.shape) {
    fail("the image holds {}, not {}", to_string(image.type, image.shape),
         to_string(destination.type, destination.shape));
  }
  View elements = destination;
  elements.zero = image.zero;
  with_reader(image, [&](const auto& reader) { reader.expand(elements); });
}

DenseTensor expand(ByteSpan room) {
  const ImageHeader header = read_header(room);
  require_fits_dense(header.type, header.shape);
  DenseTensor result{header.type, header.shape, header.zero};
  expand(room, result.view());
  return result;
}

bool is_compressed_csc(ByteSpan room) {
  const Image image = open_image(room);
  return image.format == FormatKind::csc && CscImage(image).is_compressed();
}

SparseTensor read_columns(ByteSpan room) {
  if (is_compressed_csc(room)) return CscImage(open_image(room)).columns();
  const DenseTensor elements = expand(room);
  validate(CscFormat{}, elements.type, elements.zero);
  return to_sparse(elements.view(), count_nonzero(elements.view()));
}

std::array<uint64_t, 3> nm_stored_lengths(ByteSpan room) {
  return open_nm(room).layout().stored_lengths;
}

Buffer<uint32_t> nm_origins(ByteSpan room) { return open_nm(room).origins(); }

uint64_t count_nonzero(ByteSpan room) {
  const Image image = open_image(room);
  if (image.format == FormatKind::csc) return CscImage(image).count_nonzero();
  if (image.format == FormatKind::nm) {
    if (const NmImage nm(image); !nm.has_padding()) return count_nonzero(nm.values());
  }
  return count_nonzero(expand(room).view());
}

ImageParts read_parts(ByteSpan room) {
  return with_reader(open_image(room),
                     [](const auto& reader) { return ImageParts(reader.parts()); });
}

Format read_format(ByteSpan room) {
  return with_reader(open_image(room), [](const auto& reader) { return Format(reader.format()); });
}

}  // namespace lacuna
