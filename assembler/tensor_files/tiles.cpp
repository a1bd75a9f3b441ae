#include "assembler/tensor_files/tiles.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "isa/abi.h"
#include "isa/error.h"
#include "isa/formats/image_frame.h"

namespace lacuna {
namespace {

Shape tile_shape(const Descriptor& declared, uint32_t tile) {
  Shape shape = declared.shape;
  if (declared.tile_rows != 0) {
    shape[0] = std::min(declared.tile_rows, shape[0] - tile * declared.tile_rows);
  }
  return shape;
}

/// Packs what `next_tile` gives for each tile's shape in turn.
template <typename Function>
std::vector<Bytes> pack_each(const Descriptor& declared, const Format& format, Function next_tile) {
  const auto pruning = static_cast<Pruning>(declared.has(Descriptor::prune));
  std::vector<Bytes> images;
  for (uint32_t tile = 0; tile < declared.tiles(); ++tile) {
    try {
      images.push_back(pack(next_tile(tile_shape(declared, tile)), format, pruning));
    } catch (const Error& error) {
      if (declared.tiles() == 1) throw;
      fail("in tile {}, which starts at row {}: {}", tile, tile * declared.tile_rows, error.what());
    }
    // Every tile gets the room of the largest.
    if (images.back().size() > abi::max_tensor_bytes / declared.tiles()) {
      fail("{} tiles of {} bytes exceed a tensor's limit of {} bytes", declared.tiles(),
           images.back().size(), abi::max_tensor_bytes);
    }
  }
  return images;
}

void append_values(SparseTensor& to, const SparseTensor& from, uint32_t first, uint32_t last,
                   int64_t row_shift) {
  const size_t width = bytes_of(from.type, 1);
  for (uint32_t index = first; index < last; ++index) {
    to.rows.push_back(from.rows[index] + row_shift);
  }
  to.values.insert(to.values.end(), from.values.begin() + first * width,
                   from.values.begin() + last * width);
}

Bytes tile_image(const Descriptor& declared, const Format& format, ByteSpan storage,
                 uint32_t tile) {
  const ByteSpan room = storage.subspan(size_t{tile} * declared.room_bytes, declared.room_bytes);
  const Shape shape = tile_shape(declared, tile);
  if (is_blank(room)) return pack(SparseTensor{declared.type, shape, declared.zero}, format);
  const ImageHeader header = read_header(room);
  // An instruction may have written fewer rows than there is room for.
  Shape allowed = shape;
  allowed[0] = std::min(shape[0], header.shape[0]);
  if (header.type != declared.type || header.shape != allowed || header.zero != declared.zero) {
    fail("an image of {} with zero {} lies where one of {} with zero {} belongs",
         to_string(header.type, header.shape), header.zero, to_string(declared.type, shape),
         declared.zero);
  }
  return copy_of(room.first(header.bytes));
}

SparseTensor join_columns(const std::vector<Bytes>& images, SparseTensor whole) {
  std::vector<SparseTensor> tiles;
  tiles.reserve(images.size());
  for (const Bytes& image : images) tiles.push_back(read_columns(image));
  whole.column_starts.push_back(0);
  for (uint32_t column = 0; column < whole.shape.columns(); ++column) {
    int64_t first_row = 0;
    for (const SparseTensor& tile : tiles) {
      append_values(whole, tile, tile.column_starts[column], tile.column_starts[column + 1],
                    first_row);
      first_row += tile.shape.rows();
    }
    whole.column_starts.push_back(whole.rows.size());
  }
  return whole;
}

}  // namespace

std::vector<Bytes> split_into_tiles(const View& source, const Descriptor& declared,
                                    const Format& format) {
  uint8_t* next = source.data;
  return pack_each(declared, format, [&](const Shape& shape) {
    uint8_t* data = std::exchange(next, next + bytes_of(source.type, shape.elements()));
    return contiguous_view(data, source.type, shape, source.zero);
  });
}

std::vector<Bytes> split_into_tiles(const SparseTensor& source, const Descriptor& declared,
                                    const Format& format) {
  if (declared.tiles() == 1) {
    return pack_each(declared, format, [&](const Shape& /*shape*/) { return std::cref(source); });
  }
  Buffer<uint32_t> cursors = source.column_starts;
  int64_t first_row = 0;
  return pack_each(declared, format, [&](const Shape& shape) {
    const int64_t end_row = first_row + static_cast<int64_t>(shape.rows());
    SparseTensor tile{source.type, shape, source.zero, {0}};
    for (uint32_t column = 0; column < shape.columns(); ++column) {
      uint32_t end = cursors[column];
      while (end < source.column_starts[column + 1] && source.rows[end] < end_row) ++end;
      append_values(tile, source, std::exchange(cursors[column], end), end, -first_row);
      tile.column_starts.push_back(tile.rows.size());
    }
    first_row = end_row;
    return tile;
  });
}

Bytes join_tiles(const Descriptor& declared, const Format& format, ByteSpan storage) {
  if (declared.tiles() == 1) return tile_image(declared, format, storage, 0);
  std::vector<Bytes> images;
  Shape shape = declared.shape;
  shape[0] = 0;
  for (uint32_t tile = 0; tile < declared.tiles(); ++tile) {
    images.push_back(tile_image(declared, format, storage, tile));
    shape[0] += read_header(images.back()).shape[0];
  }
  if (declared.format == FormatKind::csc && shape.rank >= 2) {
    return pack(join_columns(images, {declared.type, shape, declared.zero}), format);
  }
  require_fits_dense(declared.type, shape);
  DenseTensor whole{declared.type, shape, declared.zero};
  uint8_t* next = whole.bytes.data();
  for (const Bytes& image : images) {
    const Shape part = read_header(image).shape;
    expand(image, contiguous_view(next, declared.type, part, declared.zero));
    next += bytes_of(declared.type, part.elements());
  }
  return pack(whole.view(), DenseFormat{});
}

}  // namespace lacuna
