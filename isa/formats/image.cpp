// The choice among the formats, for each thing that can be done with an image.
#include "isa/formats/image.h"

#include <algorithm>

#include "isa/abi.h"
#include "isa/formats/csc.h"
#include "isa/formats/nm.h"
#include "isa/formats/rle.h"
#include "isa/formats/sparse_tensor.h"
#include "isa/numeric.h"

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

uint64_t count_dropped(const View& source, ByteSpan nm_image) {
  return count_nonzero(source) - count_nonzero(open_nm(nm_image).values());
}

[[noreturn]] void refuse_to_prune(const View& source, const Format& format, ByteSpan pruned) {
  const DenseTensor kept = expand(pruned);
  const ZeroTest is_zero(source.type, source.zero);
  std::optional<uint32_t> first_dropped;
  Bytes storage;
  for_each_nonzero(as_contiguous(source, storage), [&](Words places, Words /*values*/) {
    for (size_t index = 0; index < places.size() && !first_dropped; ++index) {
      if (is_zero(load_bits(kept.type, kept.bytes.data(), places[index])))
        first_dropped = places[index];
    }
  });
  Shape place = source.shape;
  for (uint32_t axis = place.rank, rest = *first_dropped; axis-- > 0; rest /= source.shape[axis]) {
    place[axis] = rest % source.shape[axis];
  }
  fail("{} would drop {} of the {} non-zero values, first the one at {}; `prune` allows that",
       to_string(format), count_dropped(source, pruned), count_nonzero(source), to_string(place));
}

std::optional<uint64_t> if_within_limit(uint64_t bytes) {
  return bytes <= abi::max_tensor_bytes ? std::optional(bytes) : std::nullopt;
}

/// Whether no group along the last axis has more values than the stage keeps.
template <typename Tensor>
bool groups_fit(const Tensor& source, const NmStage& stage) {
  const uint32_t columns = source.shape.columns();
  uint32_t group_end = 0;
  uint32_t values = 0;
  bool fits = true;
  for_each_nonzero(source, [&](Words places, Words /*values*/) {
    for (size_t index = 0; index < places.size() && fits; ++index) {
      if (const uint32_t place = places[index]; place >= group_end) {
        const uint32_t column = place % columns;
        group_end = place + std::min(stage.group - column % stage.group, columns - column);
        values = 0;
      }
      fits = ++values <= stage.kept;
    }
  });
  return fits;
}

View view_of(const View& source, Bytes& /*storage*/) { return source; }

View view_of(const SparseTensor& source, Bytes& storage) {
  storage = expand(source).bytes;
  return contiguous_view(storage.data(), source.type, source.shape, source.zero);
}

uint64_t values_in(const View& source) { return count_nonzero(source); }
uint64_t values_in(const SparseTensor& source) { return source.rows.size(); }

/// `source` is a contiguous View or a SparseTensor.
template <typename Tensor>
std::optional<uint64_t> measure(const Tensor& source, const Format& format) {
  if (const auto* csc = std::get_if<CscFormat>(&format)) {
    return if_within_limit(image_bytes(
        source.shape, csc_body_bytes(*csc, source.type, source.shape, values_in(source))));
  }
  if (!fits_dense(source.type, source.shape)) return std::nullopt;
  if (const auto* rle = std::get_if<RleFormat>(&format)) {
    return if_within_limit(image_bytes(source.shape, rle_body_bytes(source, *rle)));
  }
  const auto bytes = if_within_limit(worst_case_bytes(format, source.type, source.shape));
  const auto* nm = std::get_if<NmFormat>(&format);
  if (!bytes || !nm) return bytes;

  const std::span<const NmStage> stages = stages_of(*nm);
  if (stages.size() == 1 && stages[0].axis == NmAxis::channel &&
      stages[0].coding <= NmCoding::rank) {
    return groups_fit(source, stages[0]) ? bytes : std::nullopt;
  }
  Bytes storage;
  const View elements = view_of(source, storage);
  return count_dropped(elements, pack_nm(elements, *nm)) == 0 ? bytes : std::nullopt;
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

std::optional<uint64_t> packed_bytes(const View& source, const Format& format) {
  validate(format, source.type, source.zero);
  if (!fits_dense(source.type, source.shape)) return std::nullopt;
  Bytes storage;
  return measure(as_contiguous(source, storage), format);
}

std::optional<uint64_t> packed_bytes(const SparseTensor& source, const Format& format) {
  validate(format, source.type, source.zero);
  return measure(source, format);
}

}  // namespace lacuna
