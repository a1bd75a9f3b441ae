#include "isa/formats/image_frame.h"

#include <algorithm>

#include "isa/abi.h"

namespace lacuna {
namespace {

/// The start of every image. A 32-bit length for each axis follows it.
struct StoredHeader {
  /// Never 0, which tells an image from a blank room.
  uint8_t version;
  FormatKind format;
  ElementType type;
  uint8_t rank;
  int32_t zero;
  uint32_t bytes;
};

constexpr size_t word_bytes = 4;

constexpr size_t header_bytes(unsigned rank) { return sizeof(StoredHeader) + rank * word_bytes; }

}  // namespace

bool is_blank(ByteSpan room) {
  return std::ranges::all_of(room.first(std::min(room.size(), word_bytes)),
                             [](uint8_t byte) { return byte == 0; });
}

Image open_image(ByteSpan room) {
  if (reinterpret_cast<uintptr_t>(room.data()) % word_bytes != 0) {
    fail("an image must start at a multiple of {} bytes", word_bytes);
  }
  if (room.size() < sizeof(StoredHeader)) {
    refuse_damage("{} bytes are too few for a header", room.size());
  }
  const auto stored = load_unaligned<StoredHeader>(room.data());
  if (stored.version != abi::isa_version) {
    refuse_damage("it claims ISA version {}, not {}", stored.version, abi::isa_version);
  }
  if (stored.format > FormatKind::nm || stored.type > ElementType::f32 || stored.rank > max_rank ||
      (stored.type == ElementType::bit && stored.format != FormatKind::dense) ||
      !is_legal_zero(stored.type, stored.zero)) {
    refuse_damage("no tensor has its header's format, type, rank and zero");
  }
  const size_t body_start = header_bytes(stored.rank);
  if (stored.bytes < body_start || stored.bytes > room.size()) {
    refuse_damage("it claims {} bytes, where its header takes {} and there is room for {}",
                  stored.bytes, body_start, room.size());
  }
  Image image{{stored.format, stored.type, {}, stored.zero, stored.bytes},
              room.subspan(body_start, stored.bytes - body_start)};
  for (unsigned axis = 0; axis < stored.rank; ++axis) {
    image.shape.push_back(load_unaligned<uint32_t>(&room[header_bytes(axis)]));
  }
  if (image.format != FormatKind::csc && !fits_dense(image.type, image.shape)) {
    refuse_damage("{} is too large for its format", to_string(image.type, image.shape));
  }
  return image;
}

void Image::expect_body_bytes(uint64_t expected) const {
  if (image_bytes(shape, expected) != bytes) {
    refuse_damage("it claims {} bytes, but its parts take {}", bytes, image_bytes(shape, expected));
  }
}

void Image::check_format(const Format& stated) const {
  try {
    validate(stated, type, zero);
  } catch (const Error& error) {
    refuse_damage("{}", error.what());
  }
}

View Image::elements_at(size_t offset, const Shape& lengths) const {
  return contiguous_view(const_cast<uint8_t*>(body.data() + offset), type, lengths, zero);
}

uint64_t image_bytes(const Shape& shape, uint64_t body_bytes) {
  if (body_bytes > UINT64_MAX / 2) return UINT64_MAX;
  return round_up(header_bytes(shape.rank) + body_bytes, word_bytes);
}

bool fits_dense(ElementType type, const Shape& shape) {
  return bytes_of(type, shape.elements()) <= abi::max_tensor_bytes;
}

void require_fits_dense(ElementType type, const Shape& shape) {
  if (!fits_dense(type, shape)) {
    fail(
        "{} would take more than the limit of {} bytes when expanded; only compressed csc holds it",
        to_string(type, shape), abi::max_tensor_bytes);
  }
}

void require_fits_image(const ImageHeader& header, uint64_t body_bytes) {
  if (image_bytes(header.shape, body_bytes) > abi::max_tensor_bytes) {
    fail("the {} image of {} would take more than the limit of {} bytes", name_of(header.format),
         to_string(header.type, header.shape), abi::max_tensor_bytes);
  }
}

ImageBuilder::ImageBuilder(const ImageHeader& header, uint64_t most_body_bytes)
    : header_(header), image_(image_bytes(header.shape, most_body_bytes) + sizeof(uint64_t)) {}

uint8_t* ImageBuilder::body() { return image_.data() + header_bytes(header_.shape.rank); }

Bytes ImageBuilder::finish(uint64_t body_bytes) && {
  require_fits_image(header_, body_bytes);
  const Shape& shape = header_.shape;
  store_unaligned(body() + body_bytes, uint32_t{0});
  image_.resize(image_bytes(shape, body_bytes));
  store_unaligned(image_.data(), StoredHeader{abi::isa_version, header_.format, header_.type,
                                              static_cast<uint8_t>(shape.rank), header_.zero,
                                              static_cast<uint32_t>(image_.size())});
  for (unsigned axis = 0; axis < shape.rank; ++axis) {
    store_unaligned(&image_[header_bytes(axis)], shape[axis]);
  }
  return std::move(image_);
}

}  // namespace lacuna
