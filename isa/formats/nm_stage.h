// One stage of `nm`: from an array to the values that its groups keep and their index, and back.
#pragma once

#include "isa/formats/image.h"

namespace lacuna {

/// The array that a stage takes, as [outer, length, inner] with its own axis in the middle.
struct StageArray {
  uint64_t outer = 0;
  uint64_t length = 0;
  uint64_t inner = 0;

  uint64_t elements() const { return outer * length * inner; }
  uint64_t groups(const NmStage& stage) const {
    return outer * divide_up(length, stage.group) * inner;
  }
};

/// `source` is contiguous. A `best` stage becomes the `table` stage that it chose. The 8 bytes
/// after the index may be cleared.
void pack_stage(NmStage& stage, const StageArray& array, const View& source, uint8_t* values,
                uint8_t* index);

/// For each value, its place in the array, or `nm_padding`.
Buffer<uint32_t> kept_places(const NmStage& stage, const StageArray& array, ByteSpan index);

/// `destination` is contiguous, and stays as it was if the index is damaged.
void expand_stage(const NmStage& stage, const StageArray& array, const uint8_t* values,
                  ByteSpan index, const View& destination);

}  // namespace lacuna
