#include "assembler/mc/random_tensor.h"

#include <cmath>

#include "isa/abi.h"
#include "isa/error.h"

namespace lacuna::mc {
namespace {

/// SplitMix64.
class Generator {
 public:
  explicit Generator(uint64_t seed) : state_(seed) {}

  uint64_t bits() {
    uint64_t mixed = state_ += 0x9E3779B97F4A7C15;
    mixed = (mixed ^ (mixed >> 30)) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EB;
    return mixed ^ (mixed >> 31);
  }
  /// From 0 up to, but without, `count`.
  uint64_t below(uint64_t count) { return (static_cast<__uint128_t>(bits()) * count) >> 64; }
  double fraction() { return static_cast<double>(bits() >> 11) * 0x1p-53; }

 private:
  uint64_t state_;
};

/// Draws the number of zeros before the next value. It inverts the geometric distribution by a
/// binary search, since logarithms differ between hosts and products do not.
class Gaps {
 public:
  explicit Gaps(double density) {
    for (double chance = 1 - density; chance >= 0x1p-53 && chances_.size() < 63; chance *= chance) {
      chances_.push_back(chance);
    }
  }

  uint64_t draw(Generator& generator) const {
    if (chances_.empty()) return 0;
    const double drawn = generator.fraction();
    uint64_t gap = 0;
    double reached = 1;
    for (size_t bit = chances_.size(); bit-- > 0;) {
      const bool longer = reached * chances_[bit] > drawn;
      reached = std::array{reached, reached * chances_[bit]}[longer];
      gap |= uint64_t{longer} << bit;
    }
    return gap;
  }

 private:
  /// The chance of 2^i zeros in a row.
  std::vector<double> chances_;
};

template <typename Element>
Element draw_value(Generator& generator, const RandomSettings& settings, int32_t zero) {
  if constexpr (std::is_floating_point_v<Element>) {
    // The middles of 2^22 steps: between -1 and 1 none of them rounds to zero, even in f16.
    const double step = (static_cast<double>(generator.below(1 << 22)) + 0.5) * 0x1p-22;
    return static_cast<Element>(settings.lowest + step * (settings.highest - settings.lowest));
  } else {
    const auto lowest = static_cast<int64_t>(settings.lowest);
    const auto highest = static_cast<int64_t>(settings.highest);
    const bool skips_zero = lowest <= zero && zero <= highest;
    const int64_t value = lowest + generator.below(highest - lowest + (skips_zero ? 0 : 1));
    return static_cast<Element>(value + (skips_zero && value >= zero ? 1 : 0));
  }
}

template <typename Element>
HostTensor generate(const Descriptor& declared, const RandomSettings& settings, HostType type) {
  const uint64_t elements = declared.shape.elements();
  const bool as_entries = declared.format == FormatKind::csc && declared.shape.rank == 2;
  const double held = static_cast<double>(elements) * (as_entries ? settings.density : 1);
  const size_t bytes_each = sizeof(Element) + (as_entries ? sizeof(uint32_t) : 0);
  if (held * bytes_each > abi::max_tensor_bytes) {
    fail("random(...) would make {:.0f} elements, and may make {} of this type", held,
         abi::max_tensor_bytes / bytes_each);
  }

  HostEntries entries{declared.shape};
  const auto values = std::make_shared<std::vector<Element>>(as_entries ? 0 : elements,
                                                             static_cast<Element>(declared.zero));
  Generator generator(Generator(settings.seed).bits());
  const Gaps gaps(settings.density);
  for (uint64_t next = 0;; ++next) {
    const uint64_t gap = gaps.draw(generator);
    if (gap >= elements - next || settings.density == 0) break;
    next += gap;
    const auto value = draw_value<Element>(generator, settings, declared.zero);
    if (as_entries) {
      entries.rows.push_back(next / declared.shape[1]);
      entries.columns.push_back(next % declared.shape[1]);
      values->push_back(value);
    } else {
      (*values)[next] = value;
    }
  }

  const ByteSpan bytes(reinterpret_cast<const uint8_t*>(values->data()),
                       values->size() * sizeof(Element));
  if (!as_entries) return HostArray{type, declared.shape, bytes, values};
  entries.values = {type, {static_cast<uint32_t>(values->size())}, bytes, values};
  return entries;
}

}  // namespace

HostTensor random_tensor(const Descriptor& declared, const RandomSettings& settings) {
  switch (declared.type) {
    case ElementType::bit:
    case ElementType::u8: return generate<uint8_t>(declared, settings, HostType::u8);
    case ElementType::i8: return generate<int8_t>(declared, settings, HostType::i8);
    case ElementType::i16: return generate<int16_t>(declared, settings, HostType::i16);
    case ElementType::i32: return generate<int32_t>(declared, settings, HostType::i32);
    default: return generate<float>(declared, settings, HostType::f32);
  }
}

}  // namespace lacuna::mc
