// What `lacuna inspect` says about a tensor.
#pragma once

#include "assembler/tensor_files/packing.h"

namespace lacuna {

struct FormatSize {
  std::string format;
  /// Of the image, its header included. Nothing if the format cannot hold the tensor whole.
  std::optional<uint64_t> bytes;
};

struct Inspection {
  Descriptor declared;
  uint64_t nonzero = 0;
  /// `dense` comes first, and has no header.
  std::vector<FormatSize> sizes;
  /// If the tensor is an image.
  std::optional<FormatSize> stored;

  const FormatSize& smallest() const;
};

Inspection inspect(const HostTensor& tensor, const ElementChoice& choice);

/// A few lines for a person.
std::string to_text(const Inspection& inspection);

/// With the parts of `tensor` too, if it is an image.
std::string to_json(const Inspection& inspection, const HostTensor& tensor);

}  // namespace lacuna
