// Brings blocks of dense operands into the form that a kernel computes in.
#pragma once

#include "simulator/units/mac/matrices.h"

namespace lacuna::mac {

/// What a kernel finds in a word: four, two or one integers, or one f32.
enum class Encoding : uint8_t { unsigned_bytes, signed_bytes, halves, words, floats };

constexpr size_t element_bytes_of(Encoding encoding) {
  if (encoding <= Encoding::signed_bytes) return 1;
  return encoding == Encoding::halves ? 2 : word_bytes;
}

constexpr size_t words_for(size_t elements, Encoding encoding) {
  return divide_up(elements * element_bytes_of(encoding), word_bytes);
}

/// One element a word, with 0 for zero.
constexpr Encoding wide_encoding(const Job& job) {
  return job.is_float ? Encoding::floats : Encoding::words;
}

/// What stands for an element that is zero. Widening subtracts the zero point; otherwise there is
/// no room to, and a byte that changes its signedness moves by 128.
constexpr int32_t encoded_zero(ElementType type, int32_t zero, Encoding encoding) {
  if (bits_of(type) / 8 < element_bytes_of(encoding)) return 0;
  if (type == ElementType::i8 && encoding == Encoding::unsigned_bytes) return zero + 128;
  if (type == ElementType::u8 && encoding == Encoding::signed_bytes) return zero - 128;
  return zero;
}

/// Encodes elements of `source`'s type and zero, which lie at `from`. Either the two do not
/// overlap, or they are the same and so is the elements' width.
void encode_rows(Rows to, Rows from, size_t rows, size_t columns, const Matrices& source,
                 Encoding encoding);

/// `to` gets `words` rows of `rows` words.
void transpose_words(Rows to, Rows from, size_t rows, size_t words);

/// Copies a block of the windows of `images`, with their zero for padding.
void gather_windows(Rows to, const Matrices& images, const Block& block);

class Stage {
 public:
  /// The block in rows of whole words, valid until the next call. What fills a last word is 0,
  /// except in windows. The result is the source itself if that already has this form.
  Rows operator()(const Matrices& source, const Block& block, Encoding encoding);

 private:
  Scratch<uint8_t, 16384> encoded_;
  Scratch<uint8_t> gathered_;
};

}  // namespace lacuna::mac
