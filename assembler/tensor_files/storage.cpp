// Filling a declared tensor's bytes from a HostTensor, and reading them back.
#include "assembler/tensor_files/storage.h"

#include <algorithm>

#include "assembler/tensor_files/conversion.h"
#include "assembler/tensor_files/tiles.h"
#include "isa/error.h"
#include "isa/formats/image_frame.h"
#include "isa/formats/image_parts.h"

namespace lacuna {
namespace {

void check_shape(const HostTensor& tensor, const Descriptor& declared) {
  const Shape shape = shape_of(tensor);
  const unsigned rank = declared.shape.rank;
  const std::optional<Shape> given = declared.has(Descriptor::flatten)
                                         ? flattened_shape(shape, rank, declared.shape.columns())
                                         : shape_with_rank(shape, rank);
  if (given != declared.shape) {
    fail("the data has shape {}, but the tensor is {}", to_string(shape),
         to_string(declared.type, declared.shape));
  }
}

/// Whether `stored`, in which nothing is left to be chosen, is one of the ways to pack as `wanted`.
bool satisfies(const NmStage& stored, const NmStage& wanted) {
  const bool same_coding =
      wanted.coding == NmCoding::best
          ? stored.coding == NmCoding::table && stored.table.size() <= wanted.best_patterns
          : stored.coding == wanted.coding && stored.table == wanted.table;
  return same_coding && stored.axis == wanted.axis && stored.kept == wanted.kept &&
         stored.group == wanted.group;
}

bool satisfies(const Format& stored, const Format& wanted) {
  if (kind_of(stored) != FormatKind::nm || kind_of(wanted) != FormatKind::nm) {
    return to_string(stored) == to_string(wanted);
  }
  return std::ranges::equal(
      std::get<NmFormat>(stored).stages, std::get<NmFormat>(wanted).stages,
      [](const NmStage& left, const NmStage& right) { return satisfies(left, right); });
}

/// Such an image is taken as it is. That matters for `nm`, which may not pack again without loss.
bool is_ready(ByteSpan image, const Descriptor& declared, const Format& format) {
  const ImageHeader header = read_header(image);
  return header.type == declared.type && header.zero == declared.zero &&
         header.shape == declared.shape && declared.tiles() == 1 &&
         !declared.has(Descriptor::pattern) && satisfies(read_format(image), format);
}

void write_dense(const HostTensor& tensor, const Descriptor& declared, uint8_t* destination) {
  if (const auto* entries = std::get_if<HostEntries>(&tensor)) {
    convert(*entries, declared, destination);
  } else {
    convert(to_array(tensor), declared, destination);
  }
}

std::optional<SparseTensor> as_sparse(const HostTensor& tensor, const Descriptor& declared) {
  // No packed format holds bits, and a vector's columns take more room than its elements.
  if (declared.type == ElementType::bit || declared.shape.rank < 2) return std::nullopt;
  if (const auto* entries = std::get_if<HostEntries>(&tensor)) {
    return to_columns(*entries, declared);
  }
  if (const auto* packed = std::get_if<HostImage>(&tensor)) {
    const ImageHeader header = read_header(packed->image);
    if (header.format == FormatKind::csc && header.zero == declared.zero &&
        is_compressed_csc(packed->image)) {
      return to_columns(to_entries(tensor), declared);
    }
  }
  return std::nullopt;
}

}  // namespace

Converted::Converted(const HostTensor& tensor, const Descriptor& declared) {
  check_shape(tensor, declared);
  sparse_ = as_sparse(tensor, declared);
  if (sparse_) return;
  require_fits_dense(declared.type, declared.shape);
  const auto* array = std::get_if<HostArray>(&tensor);
  if (array != nullptr && needs_no_conversion(*array, declared)) {
    elements_ = *array;
  } else {
    Bytes bytes(bytes_of(declared.type, declared.shape.elements()));
    write_dense(tensor, declared, bytes.data());
    elements_ = make_array(HostType::u8, {}, std::move(bytes));
  }
  view_ = contiguous_view(const_cast<uint8_t*>(elements_.elements.data()), declared.type,
                          declared.shape, declared.zero);
}

std::vector<Bytes> pack_tiles(const HostTensor& tensor, const Descriptor& declared,
                              const Format& format) {
  if (const auto* packed = std::get_if<HostImage>(&tensor)) {
    if (is_ready(packed->image, declared, format)) {
      std::vector<Bytes> images;
      images.push_back(copy_of(packed->image));
      return images;
    }
  }
  return Converted(tensor, declared).visit([&](const auto& source) {
    return split_into_tiles(source, declared, format);
  });
}

void write_storage(const HostTensor& tensor, const Descriptor& declared, const Format& format,
                   std::span<uint8_t> storage) {
  if (!declared.is_packed()) {
    check_shape(tensor, declared);
    write_dense(tensor, declared, storage.data());
    return;
  }
  const std::vector<Bytes> images = pack_tiles(tensor, declared, format);
  for (const Bytes& image : images) {
    if (image.size() > declared.room_bytes) {
      fail("the data packs to {} bytes, but the tensor has room for {}; give it more with bytes=",
           image.size(), declared.room_bytes);
    }
  }
  for (size_t tile = 0; tile < images.size(); ++tile) {
    uint8_t* const room = &storage[tile * declared.room_bytes];
    std::fill(std::copy_n(images[tile].data(), images[tile].size(), room),
              room + declared.room_bytes, 0);
  }
}

HostTensor read_storage(const Descriptor& declared, const Format& format, ByteSpan storage) {
  if (!declared.is_packed()) return to_array(declared.type, declared.shape, storage);
  return HostImage{join_tiles(declared, format, storage)};
}

}  // namespace lacuna
