#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <numeric>

#include "isa/error.h"
#include "isa/formats/image_parts.h"
#include "isa/formats/sparse_tensor.h"
#include "isa/host_target.h"
#include "tests/isa/formats/samples.h"

namespace lacuna {
namespace {

using reference::Tensor;
using enum ElementType;

constexpr size_t first_length_offset = 12;

/// Checks a property of `cases` x 100 samples on each of the host's targets.
void check(int cases, void (*property)(Samples&)) {
  for (const std::string& target : host_targets()) {
    use_host_target(target);
    EXPECT_TRUE(rc::check(target, [&] {
      Samples samples(*rc::gen::noShrink(rc::gen::resize(100, rc::gen::arbitrary<uint32_t>())));
      for (int done = 0; done < cases; ++done) property(samples);
    }));
  }
}

/// RC_ASSERT prints its operands, which costs much time to compile.
void require(bool holds, const char* what) {
  if (!holds) RC_FAIL(what);
}

std::string message_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

bool says(const std::string& message, std::string_view part) {
  return message.find(part) != std::string::npos;
}

Tensor tensor_of(ElementType type, const std::vector<double>& values) {
  Tensor tensor{type, {static_cast<uint32_t>(values.size())}, 0, {}};
  for (const double value : values) tensor.elements.push_back(element_bits(type, value));
  return tensor;
}

NmFormat nm(uint32_t kept, uint32_t group, NmCoding coding = NmCoding::positions,
            std::vector<uint16_t> table = {}) {
  return {{{NmAxis::channel, kept, group, coding, std::move(table)}}};
}

reference::Words round_trip(const Tensor& tensor, const Format& format, Pruning pruning) {
  return words_of(expand(pack(Stored(tensor).view, format, pruning)).view());
}

/// Packs the tensor, and checks all that every format promises of an image.
Bytes pack_checked(Samples& samples, const Tensor& tensor, const Format& format,
                   const reference::Words& decoded) {
  const Stored source(tensor, samples.between(0, 2));
  Bytes image = pack(source.view, format, Pruning::allow);
  require(image.size() % 4 == 0 && !is_blank(image), "an image is whole words, and not blank");
  require(image.size() <= worst_case_bytes(format, tensor.type, tensor.shape), "the worst case");
  const ImageHeader header = read_header(image);
  require(header.format == kind_of(format) && header.type == tensor.type &&
              header.shape == tensor.shape && header.zero == tensor.zero &&
              header.bytes == image.size(),
          "the header");

  Tensor other = tensor;
  std::ranges::fill(other.elements, 0x5A);
  const Stored destination(other, samples.between(0, 2));
  expand(image, destination.view);
  require(words_of(destination.view) == decoded, "the expanded elements");
  require(count_nonzero(image) == count_nonzero(destination.view), "the count");
  require(words_of(expand(read_columns(image)).view()) == decoded, "the columns");

  const SparseTensor sparse = to_sparse(source.view, count_nonzero(source.view));
  require(pack(sparse, format, Pruning::allow) == image, "a sparse source gives the same image");
  require(pack(source.view, read_format(image), Pruning::allow) == image, "the image's own format");
  require(to_string(decode_format(kind_of(format), encode_format(format))) == to_string(format),
          "the format survives being stored");

  const bool is_lossless = decoded == tensor.without_negative_zeros();
  const auto size = is_lossless ? std::optional(image.size()) : std::nullopt;
  require(packed_bytes(source.view, format) == size && packed_bytes(sparse, format) == size,
          "the size that inspection reports");
  require(message_of([&] { pack(source.view, format); }).empty() == is_lossless,
          "only dropping a value is refused");
  return image;
}

void rle_matches(Samples& samples) {
  const Tensor tensor = samples.tensor(samples.one_in(10) ? 5000 : 300, true);
  const RleFormat asked = samples.rle_format(tensor);
  const auto parts = std::get<RleParts>(
      read_parts(pack_checked(samples, tensor, asked, tensor.without_negative_zeros())));
  const reference::BitString stream =
      reference::rle(tensor, {parts.run, parts.first, parts.second});
  require(parts.bits == stream.bits && std::ranges::equal(parts.payload, stream.bytes),
          "the stream");
  require(asked.first_preset.value_or(parts.first) == parts.first &&
              asked.second_preset.value_or(parts.second) == parts.second,
          "given presets are used");
  std::pair<uint64_t, uint32_t> shortest{UINT64_MAX, 0};
  for (uint32_t run = asked.run_bits.value_or(1); run <= asked.run_bits.value_or(16); ++run) {
    shortest = std::min(shortest, {reference::rle(tensor, {run}).bits, run});
  }
  require(parts.run == shortest.second, "the run width gives the shortest stream");
}

void csc_matches(Samples& samples) {
  const Tensor tensor = samples.tensor(samples.one_in(100) ? 150000 : 1000, true);
  const CscFormat format = samples.csc_format();
  const Bytes image = pack_checked(samples, tensor, format, tensor.without_negative_zeros());
  const auto parts = std::get<CscParts>(read_parts(image));
  const reference::Csc expected = reference::csc(tensor, format);
  require(parts.compressed == expected.compressed && is_compressed_csc(image) == parts.compressed,
          "the threshold");
  require(words_of(parts.data.view()) == expected.data, "data");
  require(std::ranges::equal(parts.row, expected.row), "row");
  require(std::ranges::equal(parts.address, expected.address), "address");
  if (tensor.shape.rank == 2) {
    require(pack(transpose(read_columns(image)), format) ==
                pack(transpose(Stored(tensor).view), format),
            "the transpose");
  }
}

void nm_matches(Samples& samples) {
  const NmFormat format = samples.nm_format();
  const Tensor tensor = samples.tensor(format.stages.size() == 1 ? 2500 : 100, false);
  const reference::Nm expected(tensor, format);
  const Bytes image = pack_checked(samples, tensor, format, expected.decoded());
  const auto parts = std::get<NmParts>(read_parts(image));
  require(words_of(parts.values.view()) == expected.values(), "the values");
  require(nm_stored_lengths(image) == expected.lengths, "the stored lengths");
  require(std::ranges::equal(nm_origins(image), expected.places), "the origins");
  bool packs_again = true;
  for (size_t stage = 0; stage < format.stages.size(); ++stage) {
    require(parts.stages[stage].bits == expected.indices[stage].bits &&
                std::ranges::equal(parts.stages[stage].index, expected.indices[stage].bytes),
            "an index");
    packs_again &= stage + 1 == format.stages.size() || format.stages[stage].kept == 1;
  }
  if (packs_again) {
    require(packed_bytes(expand(image).view(), read_format(image)) == image.size(),
            "an expanded tensor packs again");
  }
}

void damage_is_contained(Samples& samples) {
  const Tensor tensor = samples.tensor(200, true);
  Bytes image = pack(Stored(tensor).view, samples.format(tensor), Pruning::allow);
  for (int64_t faults = samples.between(1, 3); faults > 0; --faults) {
    const size_t end = samples.one_in(2) ? image.size() : std::min<size_t>(image.size(), 48);
    image[samples.between(0, end - 1)] ^= 1 << samples.between(0, 7);
  }
  if (samples.one_in(10)) image = copy_of(ByteSpan(image).first(samples.between(0, image.size())));

  const Stored destination(tensor, samples.between(0, 2));
  const Bytes before = destination.storage;
  if (!message_of([&] { expand(image, destination.view); }).empty()) {
    require(destination.storage == before, "a failure writes nothing");
  }
  // Anything but an Error escapes from these, and fails the property.
  message_of([&] {
    if (read_header(image).shape.elements() > 100000) return;
    read_parts(image);
    count_nonzero(image);
    pack(read_columns(image), read_format(image), Pruning::allow);
    nm_origins(image);
  });
}

TEST(Rle, MatchesTheReference) { check(20, rle_matches); }
TEST(Csc, MatchesTheReference) { check(15, csc_matches); }
TEST(Nm, MatchesTheReference) { check(12, nm_matches); }
TEST(Images, DamageOnlyRaisesAnError) { check(60, damage_is_contained); }

TEST(Rle, ChoosesPresetsThatDoNotOccur) {
  std::vector<double> values(256);
  std::iota(values.begin(), values.end(), 0);
  values[9] = values[200] = 0;
  const auto parts =
      std::get<RleParts>(read_parts(pack(Stored(tensor_of(u8, values)).view, RleFormat{})));
  EXPECT_EQ(parts.first, 200U);
  EXPECT_EQ(parts.second, 9U);
}

TEST(Rle, ALargeStreamIsCheckedBeforeAnythingIsWritten) {
  Tensor tensor{i32, {600'000}, 0, reference::Words(600'000)};
  for (size_t place = 0; place < tensor.elements.size(); place += 1 + place % 11) {
    tensor.elements[place] = place;
  }
  Bytes image = pack(Stored(tensor).view, RleFormat{4});
  EXPECT_TRUE(words_of(expand(image).view()) == tensor.elements);

  tensor.elements.assign(--tensor.shape[0], 1);
  store_unaligned(&image[first_length_offset], tensor.shape[0]);
  const Stored destination(tensor);
  EXPECT_TRUE(says(message_of([&] { expand(image, destination.view); }), "damaged image"));
  EXPECT_TRUE(words_of(destination.view) == tensor.elements);
}

TEST(Nm, EveryMaskRoundTrips) {
  for (uint32_t group = 2; group <= max_nm_group; ++group) {
    std::vector<double> values;
    for (uint32_t kept = 0; kept < group; ++kept) {
      // The groups so far have fewer values, and must gain none.
      for (uint32_t mask = 0; mask < 1U << group; ++mask) {
        if (std::cmp_not_equal(std::popcount(mask), kept)) continue;
        for (uint32_t bit = 0; bit < group; ++bit) values.push_back((mask >> bit & 1) * (bit + 1));
      }
      if (kept == 0) continue;
      const Tensor tensor = tensor_of(i8, values);
      for (const NmCoding coding : {NmCoding::positions, NmCoding::rank}) {
        ASSERT_TRUE(round_trip(tensor, nm(kept, group, coding), Pruning::refuse) == tensor.elements)
            << kept << ":" << group;
      }
      // Large groups have too many masks to repeat for every m.
      if (group > 12) values.clear();
    }
  }
}

TEST(Nm, RanksExtremeFloatsExactly) {
  const double nan = std::nan("");
  const double infinity = INFINITY;
  for (const ElementType type : {f16, bf16, f32}) {
    const double huge = type == f16 ? 0x1p15 : 0x1p127;
    const double tiny = element_value(type, 1);
    const auto prunes = [&](const Format& format, const std::vector<double>& from,
                            const std::vector<double>& to) {
      return round_trip(tensor_of(type, from), format, Pruning::allow) ==
             tensor_of(type, to).elements;
    };
    for (const Format format : {nm(2, 4), nm(2, 4, NmCoding::rank),
                                nm(2, 4, NmCoding::table, reference::all_patterns(2, 4))}) {
      EXPECT_TRUE(prunes(format, {huge, -infinity, 1, nan}, {0, -infinity, 0, nan}));
      EXPECT_TRUE(prunes(format, {infinity, nan, nan, nan}, {0, nan, nan, 0}));
      EXPECT_TRUE(prunes(format, {-0.0, 0, -tiny, tiny}, {0, 0, -tiny, tiny}));
    }
    const Format halves = nm(2, 4, NmCoding::table, {0b0011, 0b1100});
    EXPECT_TRUE(prunes(halves, {huge, tiny, huge, 2 * tiny}, {0, 0, huge, 2 * tiny}));
    EXPECT_TRUE(prunes(halves, {huge, huge, infinity, 0}, {0, 0, infinity, 0}));
  }
}

TEST(Nm, NamesTheFirstValueThatItWouldDrop) {
  Tensor tensor = tensor_of(i8, {1, 2, 0, 0, 0, 0, 0, 0, 0, 0, 3, 4, 9, 1, 8, 2});
  tensor.shape = {2, 8};
  EXPECT_EQ(message_of([&] { pack(Stored(tensor).view, nm(2, 4)); }),
            "nm(channel=2:4) would drop 2 of the 8 non-zero values, first the one at [1, 5]; "
            "`prune` allows that");
}

TEST(Csc, AHugeMatrixIsNeverExpanded) {
  constexpr uint32_t side = 1'000'000;
  SparseTensor matrix{i8, {side, side}, 0, Buffer<uint32_t>(side + 1, 2), {7, side - 1}, {5, 6}};
  matrix.column_starts[0] = 0;
  const Bytes image = pack(matrix, CscFormat{});
  EXPECT_TRUE(transpose(transpose(read_columns(image))).rows == matrix.rows);
  EXPECT_TRUE(packed_bytes(matrix, CscFormat{}) == image.size());
  EXPECT_TRUE(says(message_of([&] { expand(image); }), "limit"));
  for (const Format& format :
       std::array<Format, 4>{DenseFormat{}, RleFormat{}, CscFormat{100}, NmFormat{}}) {
    EXPECT_FALSE(packed_bytes(matrix, format));
    EXPECT_TRUE(says(message_of([&] { pack(matrix, format); }), "limit"));
  }
}

TEST(Images, ATensorWithoutValuesPacksInEveryDefaultFormat) {
  for (const FormatKind kind : {FormatKind::rle, FormatKind::csc, FormatKind::nm}) {
    const Bytes image = pack(SparseTensor{i8, {3, 5}, -7}, decode_format(kind, {}));
    EXPECT_TRUE(words_of(expand(image).view()) == reference::Words(15, 0xF9));
  }
}

TEST(Images, ASmallOneCannotClaimAHugeShape) {
  const Stored zeros(tensor_of(u8, {0, 0, 0, 0}));
  for (const Format& format :
       std::array<Format, 4>{DenseFormat{}, RleFormat{}, CscFormat{}, NmFormat{}}) {
    Bytes image = pack(zeros.view, format);
    store_unaligned(&image[first_length_offset], uint32_t{1} << 29);
    EXPECT_TRUE(says(message_of([&] { read_header(image); }), "damaged image"));
  }
}

TEST(Formats, IllegalParametersAreRefused) {
  const auto refusal = [](const Format& format, ElementType type = i8, int32_t zero = 0) {
    return message_of([&] { validate(format, type, zero); });
  };
  const std::pair<std::string, std::string_view> cases[] = {
      {refusal(CscFormat{}, bit), "a bit tensor cannot be csc"},
      {refusal(RleFormat{0}), "1 to 16 bits, not 0"},
      {refusal(RleFormat{17}), "1 to 16 bits, not 17"},
      {refusal(RleFormat{2, 0x100}), "does not fit the 8 bits"},
      {refusal(RleFormat{2, 0x80}, i8, -128), "is the tensor's zero"},
      {refusal(RleFormat{2, 1, 0x8000}, f16), "is the tensor's zero"},
      {refusal(RleFormat{2, 5, 5}), "must differ"},
      {refusal(CscFormat{101}), "0 to 100"},
      {refusal(nm(0, 4)), "0 < m < n <= 16"},
      {refusal(nm(4, 4)), "0 < m < n <= 16"},
      {refusal(nm(1, 17)), "0 < m < n <= 16"},
      {refusal(NmFormat{{NmStage{}, NmStage{}}}), "two stages on the channel axis"},
      {refusal(nm(2, 4, NmCoding::table)), "at least one mask"},
      {refusal(nm(2, 4, NmCoding::table, {0b0111})), "not a 2:4 pattern"},
      {refusal(nm(2, 4, NmCoding::table, {0b10001})), "not a 2:4 pattern"},
      {refusal(nm(2, 4, NmCoding::table, {3, 3})), "twice"},
      {refusal(nm(2, 4, NmCoding::best)), "1 to 6 patterns"},
  };
  for (const auto& [message, part] : cases) EXPECT_TRUE(says(message, part)) << part;
}

}  // namespace
}  // namespace lacuna
