// Random tensors and formats, and views that hold them.
#pragma once

#include <random>

#include "isa/view.h"
#include "tests/isa/formats/reference.h"

namespace lacuna {

class Samples {
 public:
  explicit Samples(uint32_t seed) : random_(seed) {}

  /// Both ends included.
  int64_t between(int64_t lowest, int64_t highest) {
    return lowest + static_cast<int64_t>(random_() % (highest - lowest + 1));
  }
  bool one_in(int64_t cases) { return between(1, cases) == 1; }

  /// Unless `any_bits` is set, floats are small multiples of 1/4, whose sums are exact.
  reference::Tensor tensor(uint32_t most_elements, bool any_bits) {
    const auto type = static_cast<ElementType>(between(1, 7));
    const ElementTraits& traits = traits_of(type);
    reference::Tensor result{type, shape(most_elements), 0, {}};
    if (one_in(2)) result.zero = between(traits.lowest, traits.highest);
    const int64_t rarity = std::array{1, 2, 3, 5, 20, 300, 100000}[between(0, 6)];
    const bool has_ties = one_in(3);
    while (result.elements.size() < result.shape.elements()) {
      uint32_t bits = element_bits(type, is_float(type) && one_in(4) ? -0.0 : result.zero);
      if (one_in(rarity)) {
        bits = has_ties                      ? element_bits(type, result.zero + between(-2, 2))
               : is_float(type) && !any_bits ? element_bits(type, 0.25 * between(-200, 200))
                                             : word(type);
      }
      result.elements.push_back(bits);
    }
    return result;
  }

  /// Its presets are likely to occur in the tensor.
  RleFormat rle_format(const reference::Tensor& tensor) {
    RleFormat format;
    if (!one_in(3)) format.run_bits = between(1, one_in(2) ? 4 : 16);
    for (auto* preset : {&format.first_preset, &format.second_preset}) {
      const uint32_t bits = tensor.elements.empty() || one_in(3)
                                ? word(tensor.type)
                                : tensor.elements[between(0, tensor.elements.size() - 1)];
      if (!tensor.is_zero(bits) && bits != format.first_preset && !one_in(4)) *preset = bits;
    }
    return format;
  }

  CscFormat csc_format() { return {static_cast<uint32_t>(one_in(2) ? 0 : between(0, 100))}; }

  NmFormat nm_format() {
    if (one_in(3)) return {{NmStage{}}};
    std::array axes = {NmAxis::kernel, NmAxis::tap, NmAxis::channel};
    std::ranges::shuffle(axes, random_);
    NmFormat format;
    for (const NmAxis axis : std::span(axes).first(between(1, 3))) {
      NmStage& stage = format.stages.emplace_back(NmStage{axis});
      if (one_in(4)) continue;
      stage.group = between(2, one_in(6) ? 16 : 6);
      stage.kept = between(1, stage.group - 1);
      // The reference tries every pattern, so large groups keep few values or nearly all.
      if (stage.group > 8) stage.kept = one_in(2) ? between(1, 2) : stage.group - between(1, 2);
      stage.coding = static_cast<NmCoding>(between(0, 3));
      std::vector<uint16_t> patterns = reference::all_patterns(stage.kept, stage.group);
      std::ranges::shuffle(patterns, random_);
      patterns.resize(between(1, patterns.size()));
      if (stage.coding == NmCoding::table) stage.table = patterns;
      if (stage.coding == NmCoding::best) stage.best_patterns = patterns.size();
    }
    return format;
  }

  Format format(const reference::Tensor& tensor) {
    return std::array<Format, 4>{DenseFormat{}, rle_format(tensor), csc_format(),
                                 nm_format()}[between(0, 3)];
  }

 private:
  uint32_t word(ElementType type) { return between(0, (int64_t{1} << bits_of(type)) - 1); }

  Shape shape(uint32_t most_elements) {
    Shape result;
    for (int64_t axes = between(0, 4); axes > 0; --axes) {
      const auto longest = static_cast<int64_t>(std::pow(most_elements, 1.0 / axes));
      const uint32_t length = one_in(40) ? 0 : between(1, one_in(3) ? most_elements : longest);
      result.push_back(length);
      most_elements /= std::max(length, 1U);
    }
    std::shuffle(result.lengths.begin(), result.lengths.begin() + result.rank, random_);
    return result;
  }

  std::mt19937_64 random_;
};

inline reference::Words words_of(const View& view) {
  Bytes storage;
  const View elements = as_contiguous(view, storage);
  reference::Words words(view.shape.elements());
  for (size_t index = 0; index < words.size(); ++index) {
    words[index] = load_bits(view.type, elements.data, index);
  }
  return words;
}

/// A tensor in storage of exactly its size, so that a sanitizer sees any access beyond it.
struct Stored {
  enum Layout { row_major, column_major, every_other_backwards };

  Bytes storage;
  View view;

  explicit Stored(const reference::Tensor& tensor, int64_t layout = row_major) {
    DenseTensor plain{tensor.type, tensor.shape, tensor.zero};
    const size_t elements = tensor.elements.size();
    for (size_t index = 0; index < elements; ++index) {
      store_bits(tensor.type, plain.bytes.data(), index, tensor.elements[index]);
    }
    storage.resize(plain.bytes.size() * (layout == every_other_backwards ? 2 : 1), 0xA5);
    view = contiguous_view(storage.data(), tensor.type, tensor.shape, tensor.zero);
    for (unsigned axis = 0; axis < view.shape.rank; ++axis) {
      if (layout == column_major) view.strides[axis] = view.shape.product(0, axis);
      if (layout == every_other_backwards) view.strides[axis] *= -2;
    }
    if (layout == every_other_backwards && elements != 0) {
      view.data += bytes_of(view.type, 2 * (elements - 1));
    }
    copy_elements(view, plain.view());
  }
};

}  // namespace lacuna
