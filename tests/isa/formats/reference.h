// The formats as docs/formats.md words them, in the plainest loops.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "isa/formats/format.h"
#include "isa/numeric.h"

namespace lacuna::reference {

using Words = std::vector<uint32_t>;

/// The bits of each element, in row-major order.
struct Tensor {
  ElementType type;
  Shape shape;
  int32_t zero;
  Words elements;

  uint32_t zero_bits() const { return element_bits(type, zero); }
  bool is_zero(uint32_t bits) const { return element_value(type, bits) == zero; }
  Words without_negative_zeros() const {
    Words result = elements;
    for (uint32_t& bits : result) bits = is_zero(bits) ? zero_bits() : bits;
    return result;
  }
};

struct BitString {
  uint64_t bits = 0;
  std::vector<uint8_t> bytes;

  void put(uint32_t field, unsigned width) {
    for (unsigned bit = 0; bit < width; ++bit, ++bits) {
      if (bits % 8 == 0) bytes.push_back(0);
      bytes.back() |= (field >> bit & 1) << bits % 8;
    }
  }
};

/// Presets that are left out equal no value.
inline BitString rle(const Tensor& tensor, const RleFormat& format) {
  using Pair = std::pair<uint32_t, uint32_t>;
  const unsigned width = bits_of(tensor.type);
  const Pair full{tensor.zero_bits(), (1U << *format.run_bits) - 1};
  std::vector<Pair> pairs;
  for (const uint32_t bits : tensor.without_negative_zeros()) {
    if (bits == full.first && !pairs.empty() && pairs.back().second < full.second) {
      ++pairs.back().second;
    } else {
      pairs.emplace_back(bits, 0);
    }
  }
  BitString stream;
  for (size_t index = 0; index < pairs.size(); ++index) {
    const auto [character, run] = pairs[index];
    if (pairs[index] == full) {
      const bool is_double = index + 1 < pairs.size() && pairs[index + 1] == full;
      stream.put((is_double ? format.second_preset : format.first_preset).value_or(0), width);
      stream.put(0, 1);
      index += is_double ? 1 : 0;
      continue;
    }
    stream.put(character, width);
    if (character == format.first_preset || character == format.second_preset) stream.put(1, 1);
    stream.put(run, *format.run_bits);
  }
  return stream;
}

struct Csc {
  bool compressed;
  Words data, row, address;
};

inline Csc csc(const Tensor& tensor, const CscFormat& format) {
  const uint64_t zeros =
      std::ranges::count_if(tensor.elements, [&](uint32_t bits) { return tensor.is_zero(bits); });
  if (zeros * 100 <= format.threshold_percent * tensor.elements.size()) {
    return {false, tensor.without_negative_zeros(), {0}, {0}};
  }
  const uint64_t values = tensor.elements.size() - zeros;
  const uint32_t empty = values < 0xFF ? 0xFF : values < 0xFFFF ? 0xFFFF : 0xFFFFFFFF;
  Csc result{true, {}, {}, {}};
  for (uint32_t column = 0; column < tensor.shape.columns(); ++column) {
    const size_t before = result.data.size();
    for (uint32_t row = 0; row < tensor.shape.rows(); ++row) {
      const uint32_t bits = tensor.elements[row * tensor.shape.columns() + column];
      if (tensor.is_zero(bits)) continue;
      result.data.push_back(bits);
      result.row.push_back(row);
    }
    result.address.push_back(result.data.size() == before ? empty : result.data.size());
  }
  result.data.push_back(tensor.zero_bits());
  result.row.push_back(0);
  result.address.push_back(0);
  return result;
}

inline Words positions_of(uint32_t mask) {
  Words positions;
  for (uint32_t position = 0; position < 16; ++position) {
    if ((mask >> position & 1) != 0) positions.push_back(position);
  }
  return positions;
}

inline std::vector<uint16_t> all_patterns(int kept, unsigned group) {
  std::map<Words, uint16_t> by_positions;
  for (uint32_t mask = 0; mask < 1U << group; ++mask) {
    if (std::popcount(mask) == kept) by_positions[positions_of(mask)] = mask;
  }
  std::vector<uint16_t> patterns;
  patterns.reserve(by_positions.size());
  for (const auto& [positions, mask] : by_positions) patterns.push_back(mask);
  return patterns;
}

/// Follows each element's place through the stages. Its sums must be exact as doubles.
class Nm {
 public:
  static constexpr uint32_t padding = UINT32_MAX;

  /// The places of the values that remain, as a [kernel, tap, channel] array.
  Words places;
  std::array<uint64_t, 3> lengths;
  std::vector<BitString> indices;

  Nm(const Tensor& tensor, const NmFormat& format) : tensor_(tensor) {
    const Shape& shape = tensor.shape;
    lengths = {shape.rank < 2 ? 1 : shape[0], shape.rank < 2 ? 1 : shape.product(1, shape.rank - 1),
               shape.columns()};
    for (uint32_t place = 0; place < tensor.elements.size(); ++place) places.push_back(place);
    for (const NmStage& stage : format.stages) apply(stage);
  }

  Words values() const {
    const Words elements = tensor_.without_negative_zeros();
    Words result = places;
    for (uint32_t& place : result) place = place == padding ? tensor_.zero_bits() : elements[place];
    return result;
  }

  Words decoded() const {
    Words result(tensor_.elements.size(), tensor_.zero_bits());
    const Words kept = values();
    for (size_t index = 0; index < places.size(); ++index) {
      if (places[index] != padding) result[places[index]] = kept[index];
    }
    return result;
  }

 private:
  using Index = std::array<uint64_t, 3>;

  static std::vector<Index> all_indices(const Index& lengths) {
    std::vector<Index> result(lengths[0] * lengths[1] * lengths[2]);
    for (uint64_t flat = 0; flat < result.size(); ++flat) {
      result[flat] = {flat / lengths[2] / lengths[1], flat / lengths[2] % lengths[1],
                      flat % lengths[2]};
    }
    return result;
  }

  static uint64_t flatten(const Index& index, const Index& lengths) {
    return (index[0] * lengths[1] + index[1]) * lengths[2] + index[2];
  }

  Words members(const NmStage& stage, Index index) const {
    const auto axis = static_cast<size_t>(stage.axis);
    Words result;
    for (index[axis] *= stage.group; result.size() < stage.group; ++index[axis]) {
      result.push_back(index[axis] < lengths[axis] ? places[flatten(index, lengths)] : padding);
    }
    return result;
  }

  uint32_t choose(const std::vector<uint16_t>& allowed, const Words& group) const {
    std::vector<double> losses(allowed.size());
    for (size_t position = 0; position < group.size(); ++position) {
      if (group[position] == padding) continue;
      const double value = element_value(tensor_.type, tensor_.elements[group[position]]);
      for (size_t number = 0; number < allowed.size(); ++number) {
        if ((allowed[number] >> position & 1) == 0) {
          losses[number] += std::abs(value - tensor_.zero);
        }
      }
    }
    return std::ranges::min_element(losses) - losses.begin();
  }

  std::vector<uint16_t> allowed_patterns(const NmStage& stage,
                                         const std::vector<Index>& groups) const {
    if (stage.coding == NmCoding::table) return stage.table;
    std::vector<uint16_t> all = all_patterns(stage.kept, stage.group);
    if (stage.coding != NmCoding::best) return all;
    std::vector<int> uses(all.size());
    for (const Index& group : groups) ++uses[choose(all, members(stage, group))];
    std::vector<uint16_t> best;
    while (best.size() < stage.best_patterns) {
      const auto most = std::ranges::max_element(uses);
      best.push_back(all[most - uses.begin()]);
      *most = -1;
    }
    return best;
  }

  void apply(const NmStage& stage) {
    const auto axis = static_cast<size_t>(stage.axis);
    const auto log2_up = [](size_t choices) { return std::ceil(std::log2(choices)); };
    Index shrunk = lengths;
    shrunk[axis] = divide_up(lengths[axis], stage.group);
    const std::vector<Index> groups = all_indices(shrunk);
    shrunk[axis] *= stage.kept;

    const std::vector<uint16_t> allowed = allowed_patterns(stage, groups);
    Words kept(groups.size() * stage.kept);
    BitString& index = indices.emplace_back();
    for (Index at : groups) {
      const Words group = members(stage, at);
      const uint32_t number = choose(allowed, group);
      if (stage.coding != NmCoding::positions) index.put(number, log2_up(allowed.size()));
      at[axis] *= stage.kept;
      for (const uint32_t position : positions_of(allowed[number])) {
        if (stage.coding == NmCoding::positions) index.put(position, log2_up(stage.group));
        kept[flatten(at, shrunk)] = group[position];
        ++at[axis];
      }
    }
    places = kept;
    lengths = shrunk;
  }

  const Tensor& tensor_;
};

}  // namespace lacuna::reference
