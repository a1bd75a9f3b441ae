// Pairs have one length unless their character is a preset. So the decoder cuts a whole vector of
// them out of the stream at once, and keeps those before the first preset.
#include <algorithm>
#include <numeric>

#include "isa/formats/bit_stream.h"
#include "isa/formats/elements.h"
#include "isa/formats/rle.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/formats/rle_decode.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace lacuna::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::ScalableTag<uint32_t>;
constexpr uint32_t lanes = hn::MaxLanes(Tag());
constexpr size_t batch = 512;

struct Pairs {
  size_t count = 0;
  std::array<uint32_t, batch + lanes + 1> characters;
  /// The elements that each stands for: its character and its run.
  std::array<uint32_t, batch + lanes + 1> lengths;
};

/// In each lane, the 32 bits that start at that bit of `bytes`, which lies in their first vector.
hn::Vec<Tag> cut_words(const uint8_t* bytes, hn::Vec<Tag> starts) {
  const Tag tag;
  const hn::Repartition<uint8_t, Tag> byte_tag;
  const auto word = IndicesFromVec(tag, hn::ShiftRight<5>(starts));
  const auto low = TableLookupLanes(BitCast(tag, LoadU(byte_tag, bytes)), word);
  const auto high = TableLookupLanes(BitCast(tag, LoadU(byte_tag, bytes + 4)), word);
  const auto last_bit = Set(tag, 31);
  return Or(Shr(low, And(starts, last_bit)), Shl(Add(high, high), AndNot(starts, last_bit)));
}

/// Reads a batch of pairs from bit `position` on, and returns the bit after them.
template <unsigned character_bits>
uint64_t read_pairs(ByteSpan stream, uint64_t position, uint64_t end, RleParameters parameters,
                    uint32_t zero, Pairs& pairs) {
  const Tag tag;
  const unsigned run_bits = parameters.run_bits;
  const uint32_t pair_bits = character_bits + run_bits;
  const uint32_t used_lanes = std::min(lanes, (32 * lanes - 8) / pair_bits + 1);
  const auto is_used = FirstN(tag, used_lanes);
  const auto starts = IfThenElseZero(is_used, Mul(Iota(tag, 0), Set(tag, pair_bits)));

  size_t count = 0;
  while (count < batch && position < end) {
    const uint8_t* const bytes = &stream[position / 8];
    const auto lane_starts = Add(starts, Set(tag, position % 8));
    auto characters = cut_words(bytes, lane_starts);
    hn::Vec<Tag> runs;
    if constexpr (character_bits == 32) {
      runs = cut_words(bytes + 4, lane_starts);
    } else {
      runs = hn::ShiftRight<character_bits>(characters);
      characters = And(characters, Set(tag, low_bits(character_bits)));
    }
    StoreU(characters, tag, &pairs.characters[count]);
    StoreU(Add(And(runs, Set(tag, low_bits(run_bits))), Set(tag, 1)), tag, &pairs.lengths[count]);

    const intptr_t first_preset =
        FindFirstTrue(tag, Or(Eq(characters, Set(tag, parameters.first_preset)),
                              Eq(characters, Set(tag, parameters.second_preset))));
    if (first_preset < 0 && position + used_lanes * pair_bits <= end) {
      count += used_lanes;
      position += used_lanes * pair_bits;
      continue;
    }
    uint32_t plain = first_preset < 0 ? used_lanes : first_preset;
    if (position + plain * pair_bits >= end) [[unlikely]] {
      plain = divide_up(end - position, pair_bits);
      pairs.count = count + plain;
      return position + plain * pair_bits;
    }
    count += plain;
    position += plain * pair_bits + character_bits;

    const uint64_t check_and_run = read_field(stream, position++, 1 + run_bits);
    if ((check_and_run & 1) != 0) {
      pairs.lengths[count] = (check_and_run >> 1) + 1;
      position += run_bits;
    } else {
      const bool is_second =
          std::exchange(pairs.characters[count], zero) != parameters.first_preset;
      pairs.lengths[count] = (is_second ? 2 : 1) << run_bits;
    }
    ++count;
  }
  pairs.count = count;
  return position;
}

template <typename Word>
void decode_words(ByteSpan stream, uint64_t stream_bits, RleParameters parameters,
                  const View& destination) {
  // A copy with room after it, so that vectors can be loaded from anywhere in the stream.
  Bytes padded(stream.size() + sizeof(uint32_t) * (lanes + 2));
  std::fill(std::copy_n(stream.data(), stream.size(), padded.data()), padded.data() + padded.size(),
            0);

  const auto zero = static_cast<Word>(destination.zero);
  Word* next = reinterpret_cast<Word*>(destination.data);
  uint64_t decoded = 0;
  uint64_t position = 0;
  while (position < stream_bits) {
    Pairs pairs;
    position = read_pairs<8 * sizeof(Word)>(padded, position, stream_bits, parameters, zero, pairs);
    const size_t count = pairs.count;
    const uint32_t elements = std::accumulate(&pairs.lengths[0], &pairs.lengths[count], 0U);
    decoded += elements;
    if (decoded > destination.shape.elements()) break;
    std::fill_n(next, elements, zero);
    for (size_t pair = 0; pair < count; ++pair) {
      *next = pairs.characters[pair];
      next += pairs.lengths[pair];
    }
  }
  if (decoded != destination.shape.elements() || position != stream_bits) {
    refuse_damage("its stream does not end with the last of its {} elements",
                  destination.shape.elements());
  }
}

/// `destination` is contiguous, and holds rubbish if this fails.
void decode_stream(ByteSpan stream, uint64_t stream_bits, RleParameters parameters,
                   const View& destination) {
  with_word(width_of(destination.type), [&]<typename Word>(Word) {
    decode_words<Word>(stream, stream_bits, parameters, destination);
  });
}

}  // namespace
}  // namespace lacuna::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lacuna {

HWY_EXPORT(decode_stream);

RleImage::RleImage(const Image& image)
    : image_(image),
      parameters_(image.parameters<RleParameters>()),
      stream_(image.body.subspan(sizeof parameters_)),
      stream_bits_(8 * uint64_t{stream_.size()} - parameters_.padding_bits) {
  image.check_format(format());
  if (parameters_.padding_bits >= 32 || parameters_.padding_bits > 8 * stream_.size()) {
    refuse_damage("it claims {} bits of padding", parameters_.padding_bits);
  }
  image.expect_body_bytes(sizeof parameters_ + divide_up(stream_bits_, 8));
  const uint64_t most_presets = stream_bits_ / (bits_of(image.type) + 1);
  if (image.shape.elements() > most_presets << (parameters_.run_bits + 1)) {
    refuse_damage("a stream of {} bits cannot hold {} elements", stream_bits_,
                  image.shape.elements());
  }
}

RleFormat RleImage::format() const {
  return {parameters_.run_bits, parameters_.first_preset, parameters_.second_preset};
}

RleParts RleImage::parts() const {
  return {parameters_.run_bits, parameters_.first_preset, parameters_.second_preset, stream_bits_,
          copy_of(stream_.first(divide_up(stream_bits_, 8)))};
}

void RleImage::expand(const View& destination) const {
  // Damage shows only at the end of the stream, and must leave the destination as it was.
  const DenseTensor decoded{image_.type, image_.shape, image_.zero};
  HWY_DYNAMIC_DISPATCH(decode_stream)(stream_, stream_bits_, parameters_, decoded.view());
  copy_elements(destination, decoded.view());
}

}  // namespace lacuna
#endif
