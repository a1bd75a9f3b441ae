#include "isa/formats/elements.h"

#include <algorithm>
#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "isa/formats/elements.cpp"
#include <hwy/foreach_target.h>

#include "isa/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lacuna::HWY_NAMESPACE {
namespace {

using Tag = hn::ScalableTag<uint32_t>;
constexpr size_t lanes = hn::MaxLanes(Tag());

template <typename Word>
hn::Vec<Tag> load_widened(const uint8_t* source) {
  const hn::Rebind<Word, Tag> words;
  const auto loaded = load_lanes(words, source);
  if constexpr (sizeof(Word) == 4) {
    return loaded;
  } else {
    return PromoteTo(Tag(), loaded);
  }
}

constexpr size_t batch = 1024;

/// Calls `visit(values, is_kept)` for each vector of the elements in [first, end).
template <typename Word, typename Visitor>
HWY_INLINE void for_each_widened(const View& source, size_t first, size_t end, Visitor visit) {
  const Tag tag;
  const ZeroTest is_zero(source.type, source.zero);
  const auto zero_mask = Set(tag, is_zero.mask);
  const auto zero = Set(tag, is_zero.pattern);
  const uint8_t* const data = source.data;
  const auto take = [&](const uint8_t* words) HWY_ATTR {
    const auto values = load_widened<Word>(words);
    visit(values, Ne(And(values, zero_mask), zero));
  };
  for (; first + lanes <= end; first += lanes) take(data + first * sizeof(Word));
  if (first == end) return;
  std::array<Word, lanes> last;
  last.fill(is_zero.pattern);
  std::memcpy(last.data(), data + first * sizeof(Word), (end - first) * sizeof(Word));
  take(reinterpret_cast<const uint8_t*>(last.data()));
}

template <typename Word>
void scan_words(const View& source, NonzeroVisitor visit) {
  const Tag tag;
  const size_t elements = source.shape.elements();
  std::array<uint32_t, batch + lanes> places;
  std::array<uint32_t, batch + lanes> values;
  auto place = Iota(tag, 0);
  for (size_t first = 0; first < elements; first += batch) {
    size_t found = 0;
    for_each_widened<Word>(source, first, std::min(first + batch, elements),
                           [&](auto value, auto is_kept) HWY_ATTR {
                             StoreU(Compress(value, is_kept), tag, &values[found]);
                             StoreU(Compress(place, is_kept), tag, &places[found]);
                             found += CountTrue(tag, is_kept);
                             place = Add(place, Set(tag, lanes));
                           });
    if (found != 0) visit({places.data(), found}, {values.data(), found});
  }
}

void scan(const View& source, NonzeroVisitor visit) {
  with_word(width_of(source.type), [&]<typename Word>(Word) { scan_words<Word>(source, visit); });
}

/// Vectors run on from line to line, so short lines cost no more than long ones. Each vector's mask
/// is kept, and tells how many of its values come before a line's end.
template <typename Word>
void compress_words(const View& lines, CompressedLines& output, uint32_t* line_ends) {
  const Tag tag;
  const uint32_t length = lines.shape.columns();
  const size_t elements = lines.shape.elements();
  std::array<uint32_t, batch + lanes> values;
  std::array<uint32_t, batch / lanes> counts_before;
  std::array<std::array<uint8_t, 8>, batch / lanes> masks{};
  for (size_t lane = 0; lane < lanes; ++lane) values[lane] = lane % length;
  auto place = LoadU(tag, values.data());
  const auto step = Set(tag, lanes % length);
  const auto wrap = Set(tag, length);

  size_t line_end = length;
  for (size_t first = 0; first < elements; first += batch) {
    const size_t end = std::min(first + batch, elements);
    const uint32_t count = output.count;
    uint32_t* const places = output.places + count;
    size_t found = 0;
    size_t vector = 0;
    for_each_widened<Word>(lines, first, end, [&](auto value, auto is_kept) HWY_ATTR {
      StoreU(Compress(value, is_kept), tag, &values[found]);
      StoreU(Compress(place, is_kept), tag, places + found);
      StoreMaskBits(tag, is_kept, masks[vector].data());
      counts_before[vector++] = count + found;
      found += CountTrue(tag, is_kept);
      place = Min(Add(place, step), Add(place, Sub(step, wrap)));
    });
    narrow(output.values + size_t{count} * sizeof(Word), sizeof(Word), {values.data(), found});
    output.count += found;
    for (; line_end <= end; line_end += length) {
      const size_t last = line_end - 1 - first;
      const auto mask = load_unaligned<uint16_t>(masks[last / lanes].data());
      *line_ends++ = counts_before[last / lanes] + std::popcount(mask & ((2U << last % lanes) - 1));
    }
  }
}

void compress(const View& lines, CompressedLines& output, uint32_t* line_ends) {
  with_word(width_of(lines.type),
            [&]<typename Word>(Word) { compress_words<Word>(lines, output, line_ends); });
}

// The compiler vectorises the plain loops below for each target.

void widen_words(std::span<uint32_t> destination, const uint8_t* source, unsigned width) {
  with_word(width, [=]<typename Word>(Word) HWY_ATTR {
    const uint8_t* next = source;
    for (uint32_t& word : destination) {
      word = load_unaligned<Word>(next);
      next += sizeof(Word);
    }
  });
}

void narrow_words(uint8_t* destination, unsigned width, Words source) {
  with_word(width, [=]<typename Word>(Word) HWY_ATTR {
    uint8_t* next = destination;
    for (const uint32_t word : source) {
      store_unaligned<Word>(next, word);
      next += sizeof(Word);
    }
  });
}

template <typename Word>
void clear_zero_signs(uint8_t* data, size_t count, ZeroTest is_zero) {
  for (size_t index = 0; index < count; ++index) {
    const auto word = load_unaligned<Word>(data + index * sizeof(Word));
    store_unaligned<Word>(data + index * sizeof(Word), is_zero(word) ? 0 : word);
  }
}

void clear_signs(const View& floats) {
  const auto clear =
      floats.type == ElementType::f32 ? clear_zero_signs<uint32_t> : clear_zero_signs<uint16_t>;
  clear(floats.data, floats.shape.elements(), ZeroTest(floats.type, 0));
}

WordOrder measure_order(Words words) {
  if (words.empty()) return {};
  uint32_t highest = words[0];
  uint32_t descents = 0;
  for (size_t index = 1; index < words.size(); ++index) {
    highest = std::max(highest, words[index]);
    descents += words[index] <= words[index - 1] ? 1 : 0;
  }
  return {highest, descents};
}

}  // namespace
}  // namespace lacuna::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lacuna {

HWY_EXPORT(scan);
HWY_EXPORT(compress);
HWY_EXPORT(widen_words);
HWY_EXPORT(narrow_words);
HWY_EXPORT(clear_signs);
HWY_EXPORT(measure_order);

void for_each_nonzero(const View& source, NonzeroVisitor visit) {
  HWY_DYNAMIC_DISPATCH(scan)(source, visit);
}

void compress_lines(const View& lines, CompressedLines& output, uint32_t* line_ends) {
  HWY_DYNAMIC_DISPATCH(compress)(lines, output, line_ends);
}

void widen(std::span<uint32_t> destination, const uint8_t* source, unsigned width) {
  HWY_DYNAMIC_DISPATCH(widen_words)(destination, source, width);
}

void narrow(uint8_t* destination, unsigned width, Words source) {
  HWY_DYNAMIC_DISPATCH(narrow_words)(destination, width, source);
}

void clear_negative_zeros(const View& elements) {
  if (is_float(elements.type)) HWY_DYNAMIC_DISPATCH(clear_signs)(elements);
}

WordOrder order_of(Words words) { return HWY_DYNAMIC_DISPATCH(measure_order)(words); }

}  // namespace lacuna
#endif
