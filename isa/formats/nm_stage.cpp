#include "isa/formats/nm_stage.h"

#include <algorithm>
#include <bit>

#include "isa/formats/bit_stream.h"
#include "isa/formats/elements.h"
#include "isa/formats/nm_kernels.h"
#include "isa/formats/nm_patterns.h"

namespace lacuna {
namespace {

struct Group {
  /// In the order of the index.
  size_t number;
  /// The place of its first element in the array, and of its first value among those kept. In
  /// both, the next lies `inner` further on.
  size_t first_element;
  size_t first_value;
  /// Its positions that are not padding.
  unsigned elements;
};

template <typename Visit>
void for_each_group(const NmStage& stage, const StageArray array, Visit visit) {
  if (array.elements() == 0) return;
  const size_t group = stage.group;
  const size_t kept = stage.kept;
  size_t number = 0;
  for (size_t outer = 0; outer < array.outer; ++outer) {
    for (size_t start = 0; start < array.length; start += group) {
      const auto elements = static_cast<unsigned>(std::min(group, array.length - start));
      const size_t first_element = (outer * array.length + start) * array.inner;
      const size_t first_value = number * kept;
      // The channel axis, the commonest, would spend most of its time entering the loop.
      if (array.inner == 1) {
        visit(Group{number++, first_element, first_value, elements});
        continue;
      }
      for (size_t inner = 0; inner < array.inner; ++inner) {
        visit(Group{number++, first_element + inner, first_value + inner, elements});
      }
    }
  }
}

void choose_in_batch(GroupBatch& batch, const NmStage& stage, const View& source, uint16_t* masks) {
  keep_largest(batch, stage, source.type, source.zero);
  std::copy_n(batch.masks.data(), batch.groups, masks);
  if (stage.coding != NmCoding::table) return;
  for (size_t group = 0; group < batch.groups; ++group) {
    std::array<uint32_t, max_nm_group> magnitudes;
    for (unsigned position = 0; position < stage.group; ++position) {
      magnitudes[position] = batch.words[position][group];
    }
    masks[group] =
        cheapest_pattern(stage, source.type, {magnitudes.data(), stage.group}, masks[group]);
  }
}

/// The pattern that each group takes. A `best` stage allows all of them.
template <typename Word>
Buffer<uint16_t> choose_patterns(const NmStage& stage, const StageArray& array,
                                 const View& source) {
  const auto* const elements = reinterpret_cast<const Word*>(source.data);
  const auto zero = static_cast<Word>(source.zero);
  const unsigned positions = stage.group;
  Buffer<uint16_t> masks(array.groups(stage));
  GroupBatch batch;
  for_each_group(stage, array, [&, step = array.inner, last = masks.size() - 1](Group group) {
    const size_t lane = group.number % GroupBatch::capacity;
    unsigned position = 0;
#pragma clang loop vectorize(disable) unroll(disable)
    for (; position < group.elements; ++position) {
      batch.words[position][lane] = elements[group.first_element + position * step];
    }
#pragma clang loop vectorize(disable) unroll(disable)
    for (; position < positions; ++position) batch.words[position][lane] = zero;
    if (lane + 1 == GroupBatch::capacity || group.number == last) {
      batch.groups = lane + 1;
      choose_in_batch(batch, stage, source, &masks[group.number - lane]);
    }
  });
  return masks;
}

/// `element_at(place)` gives an element of the array.
template <typename Word, typename ElementAt>
void gather_values(const NmStage& stage, const StageArray& array, const uint16_t* masks,
                   ElementAt element_at, Word padding, Word* values) {
  for_each_group(stage, array, [=, step = array.inner](Group group) {
    size_t value = group.first_value;
    for (unsigned rest = masks[group.number]; rest != 0; rest &= rest - 1, value += step) {
      const unsigned position = std::countr_zero(rest);
      values[value] =
          position < group.elements ? element_at(group.first_element + position * step) : padding;
    }
  });
}

template <typename Word>
void scatter_values(const NmStage& stage, const StageArray& array, const uint16_t* masks,
                    const Word* values, Word* elements) {
  for_each_group(stage, array, [=, step = array.inner](Group group) {
    size_t value = group.first_value;
    for (unsigned rest = masks[group.number] & low_bits(group.elements); rest != 0;
         rest &= rest - 1, value += step) {
      elements[group.first_element + std::countr_zero(rest) * step] = values[value];
    }
  });
}

template <typename Word>
void pack_words(NmStage& stage, const StageArray& array, const View& source, Word* values,
                uint8_t* index) {
  if (stage.coding == NmCoding::best) {
    stage.table = most_common_patterns(stage, choose_patterns<Word>(stage, array, source));
    stage.coding = NmCoding::table;
  }
  const Buffer<uint16_t> masks = choose_patterns<Word>(stage, array, source);
  write_index(stage, masks, index);
  const auto* const elements = reinterpret_cast<const Word*>(source.data);
  gather_values<Word>(
      stage, array, masks.data(), [=](size_t place) { return elements[place]; }, source.zero,
      values);
}

/// Whether the stage is the one that hardware commonly has, for which there are kernels.
bool is_two_of_four(const NmStage& stage, const StageArray& array) {
  return stage.kept == 2 && stage.group == 4 && stage.coding == NmCoding::positions &&
         array.inner == 1 && array.elements() != 0;
}

/// The rows of an array whose `inner` is 1, and a copy of them with room for whole groups of 4.
struct PaddedRows {
  View rows;
  DenseTensor padded;

  PaddedRows(const StageArray& array, const View& elements)
      : rows(contiguous_view(
            elements.data, elements.type,
            {static_cast<uint32_t>(array.outer), static_cast<uint32_t>(array.length)},
            elements.zero)),
        padded{rows.type,
               {rows.shape[0], static_cast<uint32_t>(round_up(array.length, 4))},
               rows.zero} {}

  View without_padding() const {
    View view = padded.view();
    view.shape = rows.shape;
    return view;
  }
};

/// Padding short rows would multiply the memory.
bool is_worth_padding(const StageArray& array) { return array.length > 16; }

}  // namespace

void pack_stage(NmStage& stage, const StageArray& array, const View& source, uint8_t* values,
                uint8_t* index) {
  if (is_two_of_four(stage, array) && array.length % 4 == 0) {
    pack_two_of_four(source, values, index);
  } else if (is_two_of_four(stage, array) && is_worth_padding(array)) {
    const PaddedRows copy(array, source);
    fill_with_zero(copy.padded.view());
    copy_elements(copy.without_padding(), copy.rows);
    pack_two_of_four(copy.padded.view(), values, index);
  } else {
    with_word(width_of(source.type), [&]<typename Word>(Word) {
      pack_words(stage, array, source, reinterpret_cast<Word*>(values), index);
    });
  }
}

Buffer<uint32_t> kept_places(const NmStage& stage, const StageArray& array, ByteSpan index) {
  const Buffer<uint16_t> masks = read_index(stage, index, array.groups(stage));
  Buffer<uint32_t> places(masks.size() * stage.kept);
  gather_values<uint32_t>(
      stage, array, masks.data(), [](size_t place) { return place; }, nm_padding, places.data());
  return places;
}

void expand_stage(const NmStage& stage, const StageArray& array, const uint8_t* values,
                  ByteSpan index, const View& destination) {
  if (is_two_of_four(stage, array) && array.length % 4 == 0) {
    if (!expand_two_of_four(values, index.data(), destination)) refuse_nm_index(stage);
  } else if (is_two_of_four(stage, array) && is_worth_padding(array)) {
    const PaddedRows copy(array, destination);
    if (!expand_two_of_four(values, index.data(), copy.padded.view())) refuse_nm_index(stage);
    copy_elements(copy.rows, copy.without_padding());
  } else {
    const Buffer<uint16_t> masks = read_index(stage, index, array.groups(stage));
    fill_with_zero(destination);
    with_word(width_of(destination.type), [&]<typename Word>(Word) {
      scatter_values(stage, array, masks.data(), reinterpret_cast<const Word*>(values),
                     reinterpret_cast<Word*>(destination.data));
    });
  }
}

}  // namespace lacuna
