// A packed tensor with `tile=` is a series of images, each of some places along its first axis.
#pragma once

#include "isa/formats/image.h"

namespace lacuna {

/// `source` is contiguous, and has the declared type and shape.
std::vector<Bytes> split_into_tiles(const View& source, const Descriptor& declared,
                                    const Format& format);
std::vector<Bytes> split_into_tiles(const SparseTensor& source, const Descriptor& declared,
                                    const Format& format);

/// One image of all that `storage` holds, with zeros for a tile that nothing wrote. Several tiles
/// of `rle` or `nm` join to a `dense` image, since `nm` may not pack them together without loss.
Bytes join_tiles(const Descriptor& declared, const Format& format, ByteSpan storage);

}  // namespace lacuna
