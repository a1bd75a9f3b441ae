#pragma once

#include <string>
#include <vector>

#include "isa/bytes.h"

namespace lacuna {

/// What decides how an object file is linked and run.
struct ObjectSymbols {
  /// Whether it has a global `main` or `_start`.
  bool has_entry = false;
  std::vector<std::string> tensors;
};

ObjectSymbols read_object_symbols(ByteSpan object);

}  // namespace lacuna
