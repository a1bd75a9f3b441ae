// The encoder visits only the values that are not zero. Each stretch of zeros between two of them
// is coded from its length alone.
#include <algorithm>

#include "isa/formats/bit_stream.h"
#include "isa/formats/rle.h"
#include "isa/formats/sparse_tensor.h"

namespace lacuna {
namespace {

/// Stretches below this length are common enough to be tallied, and to have their code remembered.
constexpr uint32_t short_stretch = 128;

/// The fields for a stretch of zeros, in the order written.
struct Stretch {
  /// The run of the character before it, if there is one.
  uint32_t run;
  uint32_t second_presets;
  uint32_t first_presets;
  /// The zeros in a last pair that is not full.
  uint32_t left_over;

  Stretch(uint32_t zeros, unsigned run_bits, bool follows_character)
      : run(follows_character ? std::min<uint32_t>(zeros, low_bits(run_bits)) : 0),
        second_presets((zeros - run) >> run_bits >> 1),
        first_presets((zeros - run) >> run_bits & 1),
        left_over((zeros - run) & low_bits(run_bits)) {}

  /// Those of the fields after `run`.
  uint64_t overflow_bits(unsigned character_bits, unsigned run_bits) const {
    return uint64_t{second_presets + first_presets} * (character_bits + 1) +
           (left_over != 0 ? character_bits + run_bits : 0);
  }
};

/// The first pass, which chooses the parameters that a format leaves out.
class Survey {
 public:
  explicit Survey(const ImageHeader& tensor)
      : tensor_(tensor),
        character_bits_(bits_of(tensor.type)),
        // The top of the type's range is rare, and is NaN for floats.
        first_candidate_(low_bits(character_bits_ - (tensor.type == ElementType::u8 ? 0 : 1))) {}

  void add(Words places, Words values) {
    if (values_ == 0) {
      add_stretches(places[0], 1, false);
      next_place_ = places[0] + 1;
    }
    uint32_t next_place = next_place_;
    for (const uint32_t place : places.subspan(values_ == 0 ? 1 : 0)) {
      const uint32_t zeros = place - std::exchange(next_place, place + 1);
      if (zeros < short_stretch) [[likely]] {
        ++short_stretches_[zeros];
      } else {
        add_stretches(zeros, 1, true);
      }
    }
    next_place_ = next_place;
    values_ += values.size();
    const uint32_t first_candidate = first_candidate_;
    for (const uint32_t value : values) {
      const uint32_t candidate = value ^ first_candidate;
      if (candidate < candidate_uses_.size()) ++candidate_uses_[candidate];
    }
  }

  /// Call it once, after the last values.
  RleFormat complete(RleFormat format) {
    add_stretches(tensor_.shape.elements() - next_place_, 1, values_ != 0);
    for (uint32_t zeros = 0; zeros < std::min(short_stretch, next_place_); ++zeros) {
      if (short_stretches_[zeros] != 0) add_stretches(zeros, short_stretches_[zeros], true);
    }
    if (!format.run_bits) format.run_bits = best_run_bits();
    if (!format.first_preset) format.first_preset = rarest_candidate(format.second_preset);
    if (!format.second_preset) format.second_preset = rarest_candidate(format.first_preset);
    return format;
  }

  /// Without the check bits of values that equal a preset.
  uint64_t stream_bits(unsigned run_bits) const {
    return values_ * (character_bits_ + run_bits) + overflow_bits_[run_bits];
  }

 private:
  void add_stretches(uint32_t zeros, uint32_t count, bool follows_character) {
    for (unsigned run_bits = 1; run_bits <= max_run_bits; ++run_bits) {
      const Stretch stretch(zeros, run_bits, follows_character);
      if (stretch.run == zeros) break;
      overflow_bits_[run_bits] += count * stretch.overflow_bits(character_bits_, run_bits);
    }
  }

  unsigned best_run_bits() const {
    unsigned best = 1;
    for (unsigned bits = 2; bits <= max_run_bits; ++bits) {
      if (stream_bits(bits) < stream_bits(best)) best = bits;
    }
    return best;
  }

  uint32_t rarest_candidate(std::optional<uint32_t> taken) const {
    const ZeroTest is_zero(tensor_.type, tensor_.zero);
    uint32_t rarest = 0;
    uint32_t fewest_uses = UINT32_MAX;
    for (uint32_t index = 0; index < candidate_uses_.size() && fewest_uses != 0; ++index) {
      const uint32_t candidate = index ^ first_candidate_;
      if (candidate_uses_[index] < fewest_uses && !is_zero(candidate) && candidate != taken) {
        rarest = candidate;
        fewest_uses = candidate_uses_[index];
      }
    }
    return rarest;
  }

  const ImageHeader& tensor_;
  unsigned character_bits_;
  /// The candidates for presets are the patterns that differ from this only in the lowest byte.
  uint32_t first_candidate_;
  uint64_t values_ = 0;
  uint32_t next_place_ = 0;
  std::array<uint32_t, 256> candidate_uses_{};
  std::array<uint32_t, short_stretch> short_stretches_{};
  /// For each run width.
  std::array<uint64_t, max_run_bits + 1> overflow_bits_{};
};

/// The second pass, which writes the stream.
class Encoder {
 public:
  Encoder(const ImageHeader& tensor, const RleParameters& parameters, uint8_t* stream)
      : parameters_(parameters),
        character_bits_(bits_of(tensor.type)),
        zero_(ZeroTest(tensor.type, tensor.zero).pattern),
        writer_(stream) {}

  void add(Words places, Words values) {
    const uint32_t first_preset = parameters_.first_preset;
    const uint32_t second_preset = parameters_.second_preset;
    for (size_t index = 0; index < places.size(); ++index) {
      // Copies, which stay in registers although the stream's bytes could alias the members.
      BitWriter writer = writer_;
      uint32_t next_place = next_place_;
      for (; index < places.size(); ++index) {
        const uint64_t value = values[index];
        const Code code = codes_[std::min(places[index] - next_place, short_stretch)];
        if (code.bits == 0 || value == first_preset || value == second_preset) [[unlikely]]
          break;
        writer.put(code.fields | value << code.stretch_bits, code.bits);
        next_place = places[index] + 1;
      }
      writer_ = writer;
      next_place_ = next_place;
      if (index < places.size()) add_unusual(places[index], values[index]);
    }
  }

  /// Returns the length of the stream in bits.
  uint64_t finish(uint32_t elements) {
    put_stretch(writer_, stretch_before(elements));
    return writer_.bits();
  }

 private:
  /// A stretch and the character after it, as one field.
  struct Code {
    uint32_t fields;
    uint16_t stretch_bits;
    /// 0 if it is not known yet, or too long.
    uint16_t bits;
  };

  Stretch stretch_before(uint32_t place) const {
    return {place - next_place_, parameters_.run_bits, next_place_ != 0};
  }

  void put_stretch(BitWriter& writer, const Stretch& stretch) const {
    if (next_place_ != 0) writer.put(stretch.run, parameters_.run_bits);
    for (uint32_t count = 0; count < stretch.second_presets; ++count) {
      writer.put(parameters_.second_preset, character_bits_ + 1);
    }
    if (stretch.first_presets != 0) writer.put(parameters_.first_preset, character_bits_ + 1);
    if (stretch.left_over != 0) {
      writer.put(zero_ | uint64_t{stretch.left_over - 1} << character_bits_,
                 character_bits_ + parameters_.run_bits);
    }
  }

  [[gnu::noinline]] void add_unusual(uint32_t place, uint32_t value) {
    const Stretch stretch = stretch_before(place);
    put_stretch(writer_, stretch);
    writer_.put(value, character_bits_);
    if (value == parameters_.first_preset || value == parameters_.second_preset) writer_.put(1, 1);

    const uint32_t zeros = place - next_place_;
    const uint64_t stretch_bits =
        parameters_.run_bits + stretch.overflow_bits(character_bits_, parameters_.run_bits);
    if (next_place_ != 0 && zeros < short_stretch && stretch_bits <= 32 &&
        stretch_bits + character_bits_ <= max_field_bits) {
      std::array<uint8_t, 16> fields{};
      BitWriter writer(fields.data());
      put_stretch(writer, stretch);
      codes_[zeros] = {load_unaligned<uint32_t>(fields.data()), static_cast<uint16_t>(stretch_bits),
                       static_cast<uint16_t>(stretch_bits + character_bits_)};
    }
    next_place_ = place + 1;
  }

  RleParameters parameters_;
  unsigned character_bits_;
  uint32_t zero_;
  BitWriter writer_;
  /// The place after the last character; 0 before the first.
  uint32_t next_place_ = 0;
  /// By the stretch's length. The last stands for all longer ones.
  std::array<Code, short_stretch + 1> codes_{};
};

template <typename Tensor>
Bytes encode(const Tensor& source, RleFormat format) {
  const ImageHeader header = header_for(FormatKind::rle, source);
  if (!format.is_complete()) {
    Survey survey(header);
    for_each_nonzero(source, [&](Words places, Words values) { survey.add(places, values); });
    format = survey.complete(format);
  }
  RleParameters parameters{*format.first_preset, *format.second_preset,
                           static_cast<uint16_t>(*format.run_bits), 0};

  ImageBuilder builder(header, most_rle_body_bytes(format, source.type, source.shape));
  Encoder encoder(header, parameters, builder.body() + sizeof parameters);
  for_each_nonzero(source, [&](Words places, Words values) { encoder.add(places, values); });
  const uint64_t bits = encoder.finish(source.shape.elements());
  parameters.padding_bits = round_up(bits, 32) - bits;
  store_unaligned(builder.body(), parameters);
  return std::move(builder).finish(sizeof parameters + divide_up(bits, 8));
}

template <typename Tensor>
uint64_t measure(const Tensor& source, const RleFormat& partial_format) {
  const ImageHeader header = header_for(FormatKind::rle, source);
  Survey survey(header);
  for_each_nonzero(source, [&](Words places, Words values) { survey.add(places, values); });
  const RleFormat format = survey.complete(partial_format);
  uint64_t bits = survey.stream_bits(*format.run_bits);
  for_each_nonzero(source, [&](Words /*places*/, Words values) {
    bits += std::ranges::count(values, *format.first_preset) +
            std::ranges::count(values, *format.second_preset);
  });
  return sizeof(RleParameters) + divide_up(bits, 8);
}

}  // namespace

uint64_t rle_body_bytes(const View& source, const RleFormat& format) {
  return measure(source, format);
}

uint64_t rle_body_bytes(const SparseTensor& source, const RleFormat& format) {
  return measure(source, format);
}

Bytes pack_rle(const View& source, const RleFormat& format) {
  Bytes storage;
  return encode(as_contiguous(source, storage), format);
}

Bytes pack_rle(const SparseTensor& source, const RleFormat& format) {
  require_fits_dense(source.type, source.shape);
  return encode(source, format);
}

uint64_t most_rle_body_bytes(const RleFormat& format, ElementType type, const Shape& shape) {
  // Every element may need a pair and a check bit. A chosen run width does no worse than 1.
  const unsigned pair_bits = bits_of(type) + 1 + format.run_bits.value_or(1);
  if (shape.elements() > UINT64_MAX / pair_bits) return UINT64_MAX;
  return sizeof(RleParameters) + divide_up(shape.elements() * pair_bits, 8);
}

}  // namespace lacuna
