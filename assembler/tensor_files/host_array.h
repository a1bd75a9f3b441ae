// Dense numbers as files and NumPy hold them.
#pragma once

#include <memory>
#include <string>

#include "isa/view.h"

namespace lacuna {

/// The number types that files and NumPy hold.
enum class HostType : uint8_t { boolean, i8, u8, i16, u16, i32, u32, i64, u64, f16, f32, f64 };

struct HostTraits {
  /// NumPy's letter: b, i, u or f.
  char kind;
  unsigned bytes;
};

/// Indexed by HostType.
inline constexpr std::array<HostTraits, 12> host_traits = {{
    {'b', 1},
    {'i', 1},
    {'u', 1},
    {'i', 2},
    {'u', 2},
    {'i', 4},
    {'u', 4},
    {'i', 8},
    {'u', 8},
    {'f', 2},
    {'f', 4},
    {'f', 8},
}};

constexpr const HostTraits& traits_of(HostType type) {
  return host_traits[static_cast<size_t>(type)];
}
constexpr bool is_float(HostType type) { return traits_of(type).kind == 'f'; }

/// The host type that holds every value of an element type.
constexpr HostType host_type_of(ElementType type) {
  using enum HostType;
  return std::array{boolean, i8, u8, i16, i32, f16, f32, f32}[static_cast<size_t>(type)];
}

/// Whether elements of this type are stored just as their host type's are.
constexpr bool has_host_layout(ElementType type) {
  return bits_of(type) == 8 * traits_of(host_type_of(type)).bytes;
}

/// Row-major, little-endian elements.
struct HostArray {
  HostType type = HostType::f64;
  Shape shape;
  ByteSpan elements;
  /// Keeps `elements` alive: a mapped file, a buffer or a NumPy array.
  std::shared_ptr<const void> owner;

  size_t size() const { return elements.size() / traits_of(type).bytes; }
};

template <typename T>
HostArray make_array(HostType type, const Shape& shape, Buffer<T> elements) {
  auto owner = std::make_shared<const Buffer<T>>(std::move(elements));
  const ByteSpan bytes(reinterpret_cast<const uint8_t*>(owner->data()), owner->size() * sizeof(T));
  return {type, shape, bytes, std::move(owner)};
}

/// Contiguous elements in their host type. The result may refer to `elements`.
HostArray to_array(ElementType type, const Shape& shape, ByteSpan elements);
HostArray to_array(DenseTensor tensor);

/// Fills `values` with the elements from `first` on. A 64-bit integer that no double holds is
/// rounded to odd, so narrowing the double still rounds only once.
void widen(const HostArray& array, size_t first, std::span<double> values);

/// The fewest digits that read back as this very element.
std::string element_text(const HostArray& array, size_t index);

}  // namespace lacuna
