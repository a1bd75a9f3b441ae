// Loads and stores of whole and partial vectors, at any alignment. Highway includes this file once
// for each target, so its guard toggles.
#if defined(LACUNA_ISA_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef LACUNA_ISA_LANES_INL_H
#undef LACUNA_ISA_LANES_INL_H
#else
#define LACUNA_ISA_LANES_INL_H
#endif

#include <hwy/highway.h>

#include <cstring>

HWY_BEFORE_NAMESPACE();
namespace lacuna::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Stands for the lane count of a full vector, so that a loop's body needs no masks.
struct AllLanes {};

/// AVX2 can mask its loads and stores, but not in pieces of less than 32 bits.
template <class D>
inline constexpr bool has_word_masks = HWY_TARGET == HWY_AVX2 && sizeof(hn::TFromD<D>) >= 4;

template <class D>
HWY_INLINE hn::Vec<D> load_lanes(D d, const uint8_t* source, AllLanes /*count*/ = {}) {
  return hn::BitCast(d, hn::LoadU(hn::Repartition<uint8_t, D>(), source));
}

/// Reads `count` lanes and no further. The others are 0.
template <class D>
HWY_INLINE hn::Vec<D> load_lanes(D d, const uint8_t* source, size_t count) {
  const hn::Repartition<uint8_t, D> bytes;
  const size_t size = count * sizeof(hn::TFromD<D>);
#if HWY_TARGET == HWY_AVX3_DL
  return hn::BitCast(d, hn::MaskedLoad(hn::FirstN(bytes, size), bytes, source));
#else
  if (count == hn::Lanes(d)) return load_lanes(d, source);
  if constexpr (has_word_masks<D>) {
    const hn::Repartition<uint32_t, D> words;
    return hn::BitCast(d, hn::MaskedLoad(hn::FirstN(words, size / 4), words,
                                         reinterpret_cast<const uint32_t*>(source)));
  }
  uint8_t padded[hn::MaxLanes(bytes)] = {};
  std::memcpy(padded, source, size);
  return load_lanes(d, padded);
#endif
}

template <class V>
HWY_INLINE void store_lanes(V lanes, uint8_t* destination, AllLanes /*count*/ = {}) {
  const hn::Repartition<uint8_t, hn::DFromV<V>> bytes;
  hn::StoreU(hn::BitCast(bytes, lanes), bytes, destination);
}

template <class V>
HWY_INLINE void store_lanes(V lanes, uint8_t* destination, size_t count) {
  const hn::Repartition<uint8_t, hn::DFromV<V>> bytes;
  const size_t size = count * sizeof(hn::TFromV<V>);
#if HWY_TARGET == HWY_AVX3_DL
  hn::BlendedStore(hn::BitCast(bytes, lanes), hn::FirstN(bytes, size), bytes, destination);
#else
  if (size == hn::Lanes(bytes)) return store_lanes(lanes, destination);
  if constexpr (has_word_masks<hn::DFromV<V>>) {
    const hn::Repartition<uint32_t, hn::DFromV<V>> words;
    return hn::BlendedStore(hn::BitCast(words, lanes), hn::FirstN(words, size / 4), words,
                            reinterpret_cast<uint32_t*>(destination));
  }
  uint8_t padded[hn::MaxLanes(bytes)];
  store_lanes(lanes, padded);
  std::memcpy(destination, padded, size);
#endif
}

/// Calls `body(index, lanes)` for each vector of `count` elements. `lanes` is AllLanes, or for a
/// last, partial vector its length.
template <class D, typename Body>
HWY_INLINE void for_each_vector(D d, size_t count, Body body) {
  size_t index = 0;
  for (; index + hn::Lanes(d) <= count; index += hn::Lanes(d)) body(index, AllLanes{});
  if (index < count) body(index, count - index);
}

/// `a * b + c` on f32 lanes, rounded once. Without an instruction for it, Highway rounds twice.
template <class V>
HWY_INLINE V fused_multiply_add(V a, V b, V c) {
  if constexpr (HWY_NATIVE_FMA) return hn::MulAdd(a, b, c);
  const hn::DFromV<V> d;
  float lanes[3][hn::MaxLanes(d)];
  hn::StoreU(a, d, lanes[0]);
  hn::StoreU(b, d, lanes[1]);
  hn::StoreU(c, d, lanes[2]);
  for (size_t i = 0; i < hn::Lanes(d); ++i) {
    lanes[2][i] = __builtin_fmaf(lanes[0][i], lanes[1][i], lanes[2][i]);
  }
  return hn::LoadU(d, lanes[2]);
}

/// memcpy, without the cost of a call for a short run.
HWY_INLINE void copy_bytes(uint8_t* destination, const uint8_t* source, size_t count) {
  if (count >= 16 && count <= 32) {
    std::memcpy(destination, source, 16);
    std::memcpy(destination + count - 16, source + count - 16, 16);
    return;
  }
  if (HWY_TARGET != HWY_AVX3_DL || count > 512) {
    std::memcpy(destination, source, count);
    return;
  }
  const hn::ScalableTag<uint8_t> d;
  size_t at = 0;
  for (; at + hn::Lanes(d) < count; at += hn::Lanes(d)) {
    store_lanes(load_lanes(d, source + at), destination + at);
  }
  store_lanes(load_lanes(d, source + at, count - at), destination + at, count - at);
}

}  // namespace lacuna::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
