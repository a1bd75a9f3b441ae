// Vectorised passes over runs of elements, which the formats treat as unsigned words.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include "isa/view.h"

namespace lacuna {

/// The bytes of one element of any type but `bit`.
constexpr unsigned width_of(ElementType type) { return bits_of(type) / 8; }

/// Calls `function(Word{})` with the unsigned type that is `width` bytes wide.
template <typename Function>
decltype(auto) with_word(unsigned width, Function&& function) {
  if (width == 1) return function(uint8_t{});
  if (width == 2) return function(uint16_t{});
  return function(uint32_t{});
}

using Words = std::span<const uint32_t>;

/// Takes the next values that are not zero, never none, and their places in row-major order.
using NonzeroVisitor = llvm::function_ref<void(Words places, Words values)>;

/// `source` is contiguous.
void for_each_nonzero(const View& source, NonzeroVisitor visit);

/// Where `compress_lines` appends. `places` has room for `spare_places` more than it is given.
struct CompressedLines {
  static constexpr size_t spare_places = 16;

  uint8_t* values = nullptr;
  uint32_t* places = nullptr;
  /// The entries of `values` and of `places` so far.
  uint32_t count = 0;
};

/// Appends the values of a contiguous matrix that are not zero, each with its place in its line,
/// and gives each line the count at its end.
void compress_lines(const View& lines, CompressedLines& output, uint32_t* line_ends);

/// Between 32-bit words and words of `width` bytes, which need not be aligned.
void widen(std::span<uint32_t> destination, const uint8_t* source, unsigned width);
void narrow(uint8_t* destination, unsigned width, Words source);

/// Turns each -0.0 of a contiguous view into +0.0.
void clear_negative_zeros(const View& elements);

struct WordOrder {
  uint32_t highest = 0;
  /// The number of words that do not exceed the one before.
  size_t descents = 0;
};

WordOrder order_of(Words words);

}  // namespace lacuna
