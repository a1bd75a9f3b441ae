// A tensor operand, as the core hands it to a unit. Its bounds, alignment and overlap are already
// checked. The unit checks types, shapes and formats, and raises its Error before it writes.
#pragma once

#include <span>
#include <string>

#include "isa/descriptor.h"
#include "isa/formats/image.h"
#include "isa/view.h"
#include "simulator/memory/address_range.h"

namespace lacuna {

struct Operand {
  /// For a packed source, the shape is the image's, and the image's header agrees with it.
  Descriptor descriptor;
  /// From its lowest to its highest byte.
  AddressRange range;
  /// The host's address of `descriptor.address`.
  uint8_t* data = nullptr;
  /// Of a packed source: its image. A blank one reads as an image of zeros.
  ByteSpan image;
  /// Of a packed destination: what `descriptor.format_address` points at.
  ByteSpan format_parameters;
  /// The declared tensor's name, or else the register's.
  std::string_view name;

  ElementType type() const { return descriptor.type; }
  const Shape& shape() const { return descriptor.shape; }
  int32_t zero() const { return descriptor.zero; }
  FormatKind format() const { return descriptor.format; }

  /// The elements of a dense operand. A packed one raises an Error.
  View view() const {
    if (descriptor.is_packed()) refuse_format("dense");
    return {data, type(), descriptor.first_bit, zero(), shape(), descriptor.strides};
  }

  /// Makes `packed` the contents of a packed destination, or raises an Error if it does not fit.
  void store_image(ByteSpan packed) const;

  [[noreturn]] void refuse_format(std::string_view expected) const;
};

/// For messages: "w (i8[64, 784], nm)".
std::string to_string(const Operand& operand);

}  // namespace lacuna
