// The descriptor: what a tensor register holds. It lies in memory and in ELF files exactly as it is
// declared here, little-endian, so a change to it is a new ISA version.
#pragma once

#include <array>
#include <cstdint>

#include "isa/element_type.h"
#include "isa/shape.h"

namespace lacuna {

enum class FormatKind : uint8_t { dense, rle, csc, nm };

/// How convolution and pooling slide over a tensor. Each pair is {vertical, horizontal}.
struct Window {
  std::array<uint16_t, 2> size{1, 1};
  std::array<uint16_t, 2> stride{1, 1};
  std::array<uint16_t, 2> dilation{1, 1};
  std::array<uint16_t, 2> pad_before{0, 0};
  std::array<uint16_t, 2> pad_after{0, 0};

  /// How many places a kernel of `taps` takes along `length` elements; 0 if it does not fit.
  constexpr uint64_t positions(unsigned axis, uint32_t length, uint32_t taps) const {
    const int64_t padded = int64_t{length} + pad_before[axis] + pad_after[axis];
    const int64_t reach = (int64_t{taps} - 1) * dilation[axis] + 1;
    return padded < reach ? 0 : (padded - reach) / stride[axis] + 1;
  }

  bool operator==(const Window&) const = default;
};

struct Descriptor {
  enum Flag : uint8_t {
    /// A `csc` matrix seen transposed: `shape` is the image's with its two axes swapped.
    transposed = 1,
    /// It has no initialiser and no `at=`, so the loader sets a dense tensor's elements to its
    /// zero.
    blank = 2,
    /// The attributes of the same names, which also govern data that arrives after linking.
    prune = 4,
    pattern = 8,
    flatten = 16,
  };

  uint32_t address = 0;
  ElementType type = ElementType::u8;
  FormatKind format = FormatKind::dense;
  uint8_t flags = 0;
  /// Which bit of the byte at `address` the first element of a `bit` tensor is.
  uint8_t first_bit = 0;
  int32_t zero = 0;
  Shape shape;
  /// Of a dense tensor.
  Strides strides{};
  Window window;

  /// Of a packed tensor: the room for each image, a multiple of 4. Tiles lie this far apart.
  uint32_t room_bytes = 0;
  /// The first-axis length of each image but the last; 0 if there is just one.
  uint32_t tile_rows = 0;
  /// Where the format's parameters lie, as `encode_format` wrote them; 0 stands for the defaults.
  uint32_t format_address = 0;
  uint32_t format_bytes = 0;

  /// The C string that names the declared tensor, or 0. Views keep it.
  uint32_t name_address = 0;

  constexpr bool is_packed() const { return format != FormatKind::dense; }
  constexpr bool has(Flag flag) const { return (flags & flag) != 0; }
  constexpr uint32_t tiles() const { return tile_rows == 0 ? 1 : divide_up(shape[0], tile_rows); }
  /// The bytes that a declared tensor reserves.
  constexpr uint64_t storage_bytes() const {
    return is_packed() ? uint64_t{room_bytes} * tiles() : bytes_of(type, shape.elements());
  }

  bool operator==(const Descriptor&) const = default;
};
static_assert(sizeof(Descriptor) == 88);

/// Raises an Error if a descriptor that came from memory has a field that no tensor can have.
void validate(const Descriptor& descriptor);

}  // namespace lacuna
