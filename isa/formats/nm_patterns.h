// The patterns of an `nm` stage, each a mask of the positions that a group keeps, and their
// codings.
#pragma once

#include "isa/formats/format.h"

namespace lacuna {

using Masks = std::span<const uint16_t>;

/// C(n, m).
uint32_t possible_patterns(const NmStage& stage);

/// The length of one group's index.
unsigned index_bits(const NmStage& stage);

/// The table of a `best(N)` stage, given what each group keeps when all patterns are allowed.
std::vector<uint16_t> most_common_patterns(const NmStage& stage, Masks chosen);

/// The first pattern of the stage's table that drops the least. `magnitudes` are those of a group's
/// elements (see nm_kernels.h), and `ideal` keeps the largest of them.
uint16_t cheapest_pattern(const NmStage& stage, ElementType type,
                          std::span<const uint32_t> magnitudes, uint16_t ideal);

/// These two take a stage whose coding is not `best`. Writing may clear 8 bytes past the index.
void write_index(const NmStage& stage, Masks masks, uint8_t* index);
Buffer<uint16_t> read_index(const NmStage& stage, ByteSpan index, size_t groups);

[[noreturn]] void refuse_nm_index(const NmStage& stage);

}  // namespace lacuna
