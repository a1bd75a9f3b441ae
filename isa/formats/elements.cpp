#include "isa/formats/elements.h"

#include <algorithm>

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

template <typename Word>
void scan_words(const View& source, NonzeroVisitor visit) {
  constexpr size_t batch = 1024;
  const Tag tag;
  const ZeroTest is_zero(source.type, source.zero);
  const auto zero_mask = Set(tag, is_zero.mask);
  const auto zero = Set(tag, is_zero.pattern);
  const uint8_t* const data = source.data;
  const size_t elements = source.shape.elements();

  std::array<uint32_t, batch + lanes> places;
  std::array<uint32_t, batch + lanes> values;
  size_t found = 0;
  auto place = Iota(tag, 0);
  const auto collect = [&](const uint8_t* words) HWY_ATTR {
    const auto value = load_widened<Word>(words);
    const auto is_kept = Ne(And(value, zero_mask), zero);
    StoreU(Compress(value, is_kept), tag, &values[found]);
    StoreU(Compress(place, is_kept), tag, &places[found]);
    found += CountTrue(tag, is_kept);
    place = Add(place, Set(tag, lanes));
  };

  for (size_t next = 0; next < elements; found = 0) {
    const size_t end = std::min(next + batch, elements);
    for (; next + lanes <= end; next += lanes) collect(data + next * sizeof(Word));
    if (next < end) {
      std::array<Word, lanes> last;
      last.fill(is_zero.pattern);
      std::memcpy(last.data(), data + next * sizeof(Word), (end - next) * sizeof(Word));
      collect(reinterpret_cast<const uint8_t*>(last.data()));
      next = end;
    }
    if (found != 0) visit({places.data(), found}, {values.data(), found});
  }
}

void scan(const View& source, NonzeroVisitor visit) {
  with_word(width_of(source.type), [&]<typename Word>(Word) { scan_words<Word>(source, visit); });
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
HWY_EXPORT(widen_words);
HWY_EXPORT(narrow_words);
HWY_EXPORT(clear_signs);
HWY_EXPORT(measure_order);

void for_each_nonzero(const View& source, NonzeroVisitor visit) {
  HWY_DYNAMIC_DISPATCH(scan)(source, visit);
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
