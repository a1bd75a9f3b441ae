// Each target defines `fuzz`. Any input may raise an Error; anything else that goes wrong is a
// fault.
#pragma once

#include <string_view>

#include "isa/bytes.h"
#include "isa/error.h"
#include "isa/shape.h"

namespace lacuna {

/// Keeps a small input from spending the fuzzer's time on a large, legal tensor.
inline constexpr uint64_t most_elements = 1 << 16;

inline bool is_small(const Shape& shape) {
  return shape.elements() <= most_elements && shape.columns() <= most_elements;
}

inline std::string_view as_text(ByteSpan input) {
  return {reinterpret_cast<const char*>(input.data()), input.size()};
}

template <typename Action>
void allowing_errors(Action action) {
  try {
    action();
  } catch (const Error&) {
    return;
  }
}

void fuzz(ByteSpan input);

}  // namespace lacuna

// NOLINTNEXTLINE(misc-definitions-in-headers): each target includes this once.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  lacuna::allowing_errors([&] { lacuna::fuzz({data, size}); });
  return 0;
}
