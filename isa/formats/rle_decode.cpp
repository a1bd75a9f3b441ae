// Where a pair starts depends on all those before it, but most have the same length. So the decoder
// guesses where a whole vector of pairs start, cuts them out of the stream at once, and keeps them
// up to the first whose length proves the guess wrong.
#include <algorithm>
#include <bit>

#include "isa/formats/bit_stream.h"
#include "isa/formats/elements.h"
#include "isa/formats/rle.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/formats/rle_decode.cpp"
#include <hwy/foreach_target.h>

#include "isa/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lacuna::HWY_NAMESPACE {
namespace {

using Tag = hn::ScalableTag<uint32_t>;
using Vector = hn::Vec<Tag>;
using Mask = hn::Mask<Tag>;
constexpr Tag tag;
constexpr uint32_t lanes = hn::MaxLanes(tag);

Vector all(uint32_t value) { return Set(tag, value); }

uint32_t lanes_in(Mask mask) {
  uint64_t bits = 0;
  StoreMaskBits(tag, mask, reinterpret_cast<uint8_t*>(&bits));
  return bits;
}

Mask mask_of(uint64_t bits) { return LoadMaskBits(tag, reinterpret_cast<const uint8_t*>(&bits)); }

/// An image's body, from anywhere in which vectors can be cut.
class Stream {
 public:
  static constexpr uint64_t first_bit = 8 * sizeof(RleParameters);

  explicit Stream(ByteSpan body)
      : body_(body.data()), tail_start_(body.size() - std::min(body.size(), reach_bytes)) {
    std::memcpy(tail_.data(), body_ + tail_start_, body.size() - tail_start_);
  }

  /// The 32 bits that start at `position` plus each lane's offset, which is less than a vector.
  HWY_INLINE Vector cut(uint64_t position, Vector offsets) const {
    const size_t byte = position / 8;
    const uint8_t* const bytes = byte < tail_start_ ? body_ + byte : &tail_[byte - tail_start_];
    const Vector starts = Add(offsets, all(position % 8));
    const auto word = IndicesFromVec(tag, hn::ShiftRight<5>(starts));
    const Vector low = TableLookupLanes(load_lanes(tag, bytes), word);
    const Vector high = TableLookupLanes(load_lanes(tag, bytes + 4), word);
    return Or(Shr(low, And(starts, all(31))), Shl(Add(high, high), AndNot(starts, all(31))));
  }

 private:
  /// How far beyond a pair's start its fields are loaded.
  static constexpr size_t reach_bytes = sizeof(uint32_t) * (lanes + 2);

  const uint8_t* body_;
  size_t tail_start_;
  /// A copy of the end, with room after it.
  std::array<uint8_t, 2 * reach_bytes> tail_{};
};

/// Apart from the decoder, so that its members can stay in registers.
struct alignas(64) HeldPairs {
  std::array<uint32_t, lanes> characters{};
  std::array<uint32_t, lanes> lengths{};
};

template <typename Word>
class Decoder {
 public:
  Decoder(const Stream& stream, RleParameters parameters, const View& destination, HeldPairs& held)
      : stream_(stream),
        parameters_(parameters),
        pair_bits_(character_bits + parameters.run_bits),
        step_pairs_(std::min(lanes, (32 * lanes - 8) / pair_bits_ + 1)),
        plain_offsets_(
            IfThenElseZero(FirstN(tag, step_pairs_), Mul(Iota(tag, 0), all(pair_bits_)))),
        saving_(parameters.run_bits - 1),
        guesses_(saving_ == 0 ? 0 : std::min(lanes / 4 + 1, (32 - tested_bits) / saving_ + 1)),
        zero_(destination.zero),
        next_(reinterpret_cast<Word*>(destination.data)),
        missing_(destination.shape.elements()),
        held_(held) {}

  /// Whether the stream ends exactly with the last element.
  HWY_INLINE bool decode(uint64_t stream_bits) {
    const uint64_t end = Stream::first_bit + stream_bits;
    const uint32_t step_bits = step_pairs_ * pair_bits_;
    uint64_t position = Stream::first_bit;
    while (position < end && missing_ > 0) {
      const Fields plain = fields_at(position, plain_offsets_);
      if (AllFalse(tag, is_preset(plain.characters)) && position + step_bits <= end) {
        write(plain.characters, length_of_run(plain.rest), step_pairs_);
        position += step_bits;
      } else {
        position += decode_with_presets(position, std::min<uint64_t>(end - position, INT32_MAX));
      }
    }
    if (position != end || missing_ != 0) return false;
    for (uint32_t lane = 0; next_ != nullptr && lane < lanes && held_.lengths[lane] != 0; ++lane) {
      *std::exchange(next_, next_ + held_.lengths[lane]) = held_.characters[lane];
    }
    return true;
  }

 private:
  static constexpr unsigned character_bits = 8 * sizeof(Word);
  /// A guess looks at no more of a character than this.
  static constexpr unsigned tested_bits = std::min(character_bits, 16U);

  struct Fields {
    Vector characters;
    /// What follows: the run, or a check bit first.
    Vector rest;
  };

  struct Guess {
    Vector offsets;
    /// A bit for each lane.
    uint32_t presets;
  };

  HWY_INLINE Fields fields_at(uint64_t position, Vector offsets) const {
    const Vector words = stream_.cut(position, offsets);
    if constexpr (character_bits == 32) {
      return {words, stream_.cut(position + 32, offsets)};
    } else {
      return {And(words, all(low_bits(character_bits))), hn::ShiftRight<character_bits>(words)};
    }
  }

  HWY_INLINE Mask is_preset(Vector characters, uint32_t mask = UINT32_MAX) const {
    return Or(Eq(And(characters, all(mask)), all(parameters_.first_preset & mask)),
              Eq(And(characters, all(mask)), all(parameters_.second_preset & mask)));
  }

  HWY_INLINE Vector length_of_run(Vector runs) const {
    return Add(And(runs, all(low_bits(parameters_.run_bits))), all(1));
  }

  /// Each preset moves the pairs after it back by the same amount. So where the next one lies can
  /// be looked up, at every lane at once, before it is known where the last one was.
  HWY_INLINE Guess guess_presets(uint64_t position) const {
    Guess guess{plain_offsets_, 0};
    if (guesses_ == 0) return guess;
    const unsigned reach = (guesses_ - 1) * saving_;
    const Vector window = stream_.cut(position - reach, plain_offsets_);
    // The lanes up to the last preset found, or all once there is no other.
    uint32_t settled = 0;
    for (unsigned found = 0; found < guesses_; ++found) {
      const Vector moved = ShiftRightSame(window, reach - found * saving_);
      const Mask matches = And(is_preset(moved, low_bits(tested_bits)), FirstN(tag, step_pairs_));
      const uint32_t presets = lanes_in(matches) & ~settled;
      settled = presets ^ (presets - 1);
      guess.presets |= presets & settled;
      guess.offsets = Sub(guess.offsets,
                          IfThenElseZero(mask_of(~settled & low_bits(step_pairs_)), all(saving_)));
    }
    return guess;
  }

  /// Decodes at least one pair, and none that starts `available` bits on. Returns the bits taken.
  HWY_INLINE uint32_t decode_with_presets(uint64_t position, uint32_t available) {
    const Guess guess = guess_presets(position);
    const auto [characters, rest] = fields_at(position, guess.offsets);
    const Mask is_escaped = And(is_preset(characters), TestBit(rest, all(1)));
    const Mask is_full = AndNot(is_escaped, is_preset(characters));
    const uint32_t full_length = 1U << parameters_.run_bits;
    const Vector lengths =
        IfThenElse(is_full,
                   IfThenElse(Eq(characters, all(parameters_.first_preset)), all(full_length),
                              all(2 * full_length)),
                   length_of_run(IfThenElse(is_escaped, hn::ShiftRight<1>(rest), rest)));
    const Vector elements = IfThenElse(is_full, all(zero_), characters);

    const auto bits_if = [&](Mask is_short) HWY_ATTR {
      return IfThenElse(is_short, all(character_bits + 1), all(pair_bits_));
    };
    const Vector bits = IfThenElse(is_escaped, all(pair_bits_ + 1), bits_if(is_full));
    const Vector ends = Add(guess.offsets, bits);
    const uint32_t last =
        lanes_in(Or(Ne(bits, bits_if(mask_of(guess.presets))), Gt(ends, all(available - 1)))) &
        low_bits(step_pairs_);
    // While the guess holds, the next step need not wait for this check of it.
    if (last == 0) {
      write(elements, lengths, step_pairs_);
      return step_pairs_ * pair_bits_ - std::popcount(guess.presets) * saving_;
    }
    write(elements, lengths, std::countr_zero(last) + 1);
    return ExtractLane(ends, std::countr_zero(last));
  }

  /// Holds the pairs back for a step, so that writing them overlaps the wait for the next ones.
  HWY_INLINE void write(Vector characters, Vector lengths, uint32_t pairs) {
    if (next_ != nullptr) write_held();
    const Vector steps = IfThenElseZero(FirstN(tag, pairs), lengths);
    missing_ -= GetLane(SumOfLanes(tag, steps));
    Store(characters, tag, held_.characters.data());
    Store(steps, tag, held_.lengths.data());
  }

  /// An unused lane writes the element after the last run, which a later pair puts right.
  HWY_INLINE void write_held() {
    // Volatile, since loading lanes from memory is much faster than extracting them one by one.
    const volatile uint32_t* const characters = held_.characters.data();
    const volatile uint32_t* const lengths = held_.lengths.data();
    for (uint32_t lane = 0; lane < lanes; ++lane) {
      *next_ = characters[lane];
      next_ += lengths[lane];
    }
  }

  const Stream& stream_;
  const RleParameters parameters_;
  const uint32_t pair_bits_;
  /// As many as start within one vector of the stream.
  const uint32_t step_pairs_;
  const Vector plain_offsets_;
  /// The bits by which a preset is shorter than a pair.
  const unsigned saving_;
  /// The most presets that one step looks for.
  const unsigned guesses_;
  const uint32_t zero_;
  Word* next_;
  int64_t missing_;
  HeldPairs& held_;
};

/// `destination` is contiguous and all zero. If it has no data, the stream is only checked.
bool decode_stream(ByteSpan body, uint64_t stream_bits, RleParameters parameters,
                   const View& destination) {
  return with_word(width_of(destination.type), [&]<typename Word>(Word) HWY_ATTR {
    const Stream stream(body);
    HeldPairs held;
    return Decoder<Word>(stream, parameters, destination, held).decode(stream_bits);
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
  const auto decode = [&](const View& elements) {
    if (elements.data != nullptr) fill_with_zero(elements);
    if (!HWY_DYNAMIC_DISPATCH(decode_stream)(image_.body, stream_bits_, parameters_, elements)) {
      refuse_damage("its stream does not end with the last of its {} elements",
                    image_.shape.elements());
    }
  };
  // Damage may show only at the end of the stream, and must leave the destination as it was. Going
  // through a copy is faster than reading the stream twice while that copy stays in the cache.
  constexpr uint64_t largest_copy_bytes = 2 << 20;
  if (destination.is_contiguous() &&
      bytes_of(image_.type, image_.shape.elements()) > largest_copy_bytes) {
    decode({.type = image_.type, .shape = image_.shape});
    decode(destination);
  } else {
    const DenseTensor copy{image_.type, image_.shape, image_.zero};
    decode(copy.view());
    copy_elements(destination, copy.view());
  }
}

}  // namespace lacuna
#endif
