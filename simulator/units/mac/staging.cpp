#include "simulator/units/mac/staging.h"

#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulator/units/mac/staging.cpp"
#include <hwy/foreach_target.h>

#include "simulator/units/mac/arithmetic-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lacuna::mac::HWY_NAMESPACE {
namespace {

/// Stores `encode(vector)` for each vector of From, which gives one of To.
template <typename To, typename From, typename Encode>
HWY_INLINE void map_rows(Rows to, Rows from, size_t rows, size_t columns, Encode encode) {
  const hn::ScalableTag<To> d;
  if (to.stride_bytes == static_cast<ptrdiff_t>(columns * sizeof(To)) &&
      from.stride_bytes == static_cast<ptrdiff_t>(columns * sizeof(From))) {
    columns *= std::exchange(rows, 1);
  }
  for (size_t row = 0; row < rows; ++row) {
    for_each_vector(d, columns, [&](size_t at, auto lanes) HWY_ATTR {
      const auto loaded =
          load_lanes(hn::Rebind<From, decltype(d)>(), from[row] + at * sizeof(From), lanes);
      store_lanes(encode(loaded), to[row] + at * sizeof(To), lanes);
    });
  }
}

template <typename To, typename From>
void widen_rows(Rows to, Rows from, size_t rows, size_t columns, int32_t zero) {
  const hn::ScalableTag<To> d;
  const auto zeros = hn::Set(d, zero);
  map_rows<To, From>(to, from, rows, columns, [&](auto narrow) HWY_ATTR {
    return hn::Sub(hn::PromoteTo(d, narrow), zeros);
  });
}

void widen_bf16_rows(Rows to, Rows from, size_t rows, size_t columns) {
  map_rows<float, uint16_t>(to, from, rows, columns, [](auto bits) HWY_ATTR {
    return hn::ShiftLeft<16>(hn::PromoteTo(WordTag(), bits));
  });
}

void widen_f16_rows(Rows to, Rows from, size_t rows, size_t columns) {
#if HWY_TARGET == HWY_EMU128
  // Highway's emulation knows neither infinity nor NaN.
  for (size_t row = 0; row < rows; ++row) {
    for (size_t i = 0; i < columns; ++i) {
      store_unaligned(to[row] + i * word_bytes, load_as_f32(ElementType::f16, from[row], i));
    }
  }
#else
  map_rows<float, hwy::float16_t>(to, from, rows, columns, [](auto halves) HWY_ATTR {
    return hn::PromoteTo(FloatMath::Tag(), halves);
  });
#endif
}

/// Four words from each of a vector's worth of rows, one row for each 128 bits.
template <class D>
HWY_INLINE hn::Vec<D> load_quartets(D d, const uint8_t* const* rows, size_t byte) {
  if constexpr (hn::MaxLanes(d) == 4) {
    return load_lanes(d, rows[0] + byte);
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_quartets(half, rows + hn::MaxLanes(half), byte),
                       load_quartets(half, rows, byte));
  }
}

/// Transposes four vectors within each 128 bits.
template <typename Count>
HWY_INLINE void store_transposed(Rows to, const Words (&lines)[4], Count lanes) {
  const WordTag d;
  const auto low_even = hn::InterleaveLower(d, lines[0], lines[2]);
  const auto low_odd = hn::InterleaveLower(d, lines[1], lines[3]);
  const auto high_even = hn::InterleaveUpper(d, lines[0], lines[2]);
  const auto high_odd = hn::InterleaveUpper(d, lines[1], lines[3]);
  store_lanes(hn::InterleaveLower(d, low_even, low_odd), to[0], lanes);
  store_lanes(hn::InterleaveUpper(d, low_even, low_odd), to[1], lanes);
  store_lanes(hn::InterleaveLower(d, high_even, high_odd), to[2], lanes);
  store_lanes(hn::InterleaveUpper(d, high_even, high_odd), to[3], lanes);
}

#if HWY_TARGET == HWY_AVX3_DL
/// Transposes 16 x 16 words. It reads each cache line once, because 16 rows that lie a multiple of
/// 4 KiB apart evict one another.
template <typename Count>
HWY_INLINE void transpose_square(Rows to, const uint8_t* const* rows, size_t byte, Count lanes) {
  Words lines[4][4];
  for (size_t i = 0; i < 4; ++i) {
    const auto row = [&](size_t block)
                         HWY_ATTR { return load_lanes(WordTag(), rows[i + 4 * block] + byte).raw; };
    const __m512i upper_even = _mm512_shuffle_i32x4(row(0), row(1), 0x88);
    const __m512i upper_odd = _mm512_shuffle_i32x4(row(0), row(1), 0xDD);
    const __m512i lower_even = _mm512_shuffle_i32x4(row(2), row(3), 0x88);
    const __m512i lower_odd = _mm512_shuffle_i32x4(row(2), row(3), 0xDD);
    lines[0][i].raw = _mm512_shuffle_i32x4(upper_even, lower_even, 0x88);
    lines[1][i].raw = _mm512_shuffle_i32x4(upper_odd, lower_odd, 0x88);
    lines[2][i].raw = _mm512_shuffle_i32x4(upper_even, lower_even, 0xDD);
    lines[3][i].raw = _mm512_shuffle_i32x4(upper_odd, lower_odd, 0xDD);
  }
  for (size_t quartet = 0; quartet < 4; ++quartet) {
    store_transposed(to.from(4 * quartet), lines[quartet], lanes);
  }
}
#endif

/// Transposes up to a vector's worth of rows, of four words or more.
template <typename Count>
HWY_INLINE void transpose_band(Rows to, Rows from, Count lanes, size_t words) {
  const uint8_t* rows[word_lanes];
  for (size_t row = 0; row < word_lanes; ++row) {
    rows[row] = from[std::min(row, lane_count(lanes) - 1)];
  }
  size_t word = 0;
#if HWY_TARGET == HWY_AVX3_DL
  for (; word + word_lanes <= words; word += word_lanes) {
    transpose_square(to.from(word), rows, word * word_bytes, lanes);
  }
#endif
  for (; word < words; word += 4) {
    // The last four overlap those before.
    word = std::min(word, words - 4);
    Words lines[4];
    for (size_t i = 0; i < 4; ++i) lines[i] = load_quartets(WordTag(), rows + i, word * word_bytes);
    store_transposed(to.from(word), lines, lanes);
  }
}

}  // namespace

void encode_rows(Rows to, Rows from, size_t rows, size_t columns, const Matrices& source,
                 Encoding encoding) {
  if (source.element_bytes() == element_bytes_of(encoding)) {
    const bool moves = encoded_zero(source.type, 0, encoding) != 0;
    const auto sign = hn::Set(hn::ScalableTag<uint8_t>(), moves ? 0x80 : 0);
    map_rows<uint8_t, uint8_t>(to, from, rows, columns * source.element_bytes(),
                               [&](auto bytes) HWY_ATTR { return hn::Xor(bytes, sign); });
    return;
  }
  const bool to_halves = encoding == Encoding::halves;
  switch (source.type) {
    case ElementType::i8:
      return (to_halves ? widen_rows<int16_t, int8_t>
                        : widen_rows<int32_t, int8_t>)(to, from, rows, columns, source.zero);
    case ElementType::u8:
      return (to_halves ? widen_rows<int16_t, uint8_t>
                        : widen_rows<int32_t, uint8_t>)(to, from, rows, columns, source.zero);
    case ElementType::i16:
      return widen_rows<int32_t, int16_t>(to, from, rows, columns, source.zero);
    case ElementType::f16: return widen_f16_rows(to, from, rows, columns);
    default: return widen_bf16_rows(to, from, rows, columns);
  }
}

void transpose_words(Rows to, Rows from, size_t rows, size_t words) {
  if (words < 4) {
    for (size_t word = 0; word < words; ++word) {
      for (size_t row = 0; row < rows; ++row) {
        std::memcpy(to[word] + row * word_bytes, from[row] + word * word_bytes, word_bytes);
      }
    }
    return;
  }
  for_each_vector(WordTag(), rows, [&](size_t row, auto lanes) HWY_ATTR {
    transpose_band(to.from(0, row * word_bytes), from.from(row), lanes, words);
  });
}

}  // namespace lacuna::mac::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lacuna::mac {

HWY_EXPORT(encode_rows);
HWY_EXPORT(transpose_words);

void encode_rows(Rows to, Rows from, size_t rows, size_t columns, const Matrices& source,
                 Encoding encoding) {
  HWY_DYNAMIC_DISPATCH(encode_rows)(to, from, rows, columns, source, encoding);
}

void transpose_words(Rows to, Rows from, size_t rows, size_t words) {
  HWY_DYNAMIC_DISPATCH(transpose_words)(to, from, rows, words);
}

Rows Stage::operator()(const Matrices& source, const Block& block, Encoding encoding) {
  const size_t rows = block.rows.size();
  size_t columns = block.columns.size();
  const size_t row_bytes = words_for(columns, encoding) * word_bytes;
  const size_t padded_columns = row_bytes / element_bytes_of(encoding);
  const bool keeps_width = source.element_bytes() == element_bytes_of(encoding);
  const bool is_encoded = keeps_width && encoded_zero(source.type, 0, encoding) == 0;
  if (source.windows == nullptr && is_encoded && columns == padded_columns) {
    return source.at(block.product, block.rows.begin, block.columns.begin);
  }

  const auto clear_padding = [&](Rows padded, size_t element_bytes) {
    if (columns == padded_columns) return;
    for (size_t row = 0; row < rows; ++row) {
      uint8_t* const end = padded[row] + padded_columns * element_bytes;
      if (element_bytes == 1 && encoding == Encoding::halves) {
        end[-1] = 0;
      } else {
        store_unaligned<uint32_t>(end - word_bytes, 0);
      }
    }
  };
  const Rows encoded = rows_at(encoded_.room_for(rows * row_bytes), row_bytes);
  if (source.windows == nullptr) {
    clear_padding(encoded, element_bytes_of(encoding));
    encode_rows(encoded, source.at(block.product, block.rows.begin, block.columns.begin), rows,
                columns, source, encoding);
    return encoded;
  }
  const size_t gathered_bytes = padded_columns * source.element_bytes();
  const Rows gathered =
      keeps_width ? encoded : rows_at(gathered_.room_for(rows * gathered_bytes), gathered_bytes);
  clear_padding(gathered, source.element_bytes());
  gather_windows(gathered, source, block);
  // With their padding the rows are contiguous, which spares short ones a partial vector each.
  if (!is_encoded) encode_rows(encoded, gathered, rows, padded_columns, source, encoding);
  return encoded;
}

}  // namespace lacuna::mac
#endif
