#include "simulator/units/mac/depthwise_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulator/units/mac/depthwise_kernel.cpp"
#include <hwy/foreach_target.h>

#include "simulator/units/mac/arithmetic-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lacuna::mac::HWY_NAMESPACE {
namespace {

template <class Math>
HWY_INLINE void convolve_tile(const DepthwiseLine& job, size_t first, size_t byte, size_t lanes) {
  const typename Math::Tag d;
  const size_t count = job.positions - first;
  hn::Vec<decltype(d)> sums[tile_positions];
#pragma unroll
  for (size_t i = 0; i < tile_positions; ++i) {
    const bool starts = job.start.data != nullptr && i < count;
    sums[i] = starts ? load_lanes(d, job.start[first + i] + byte, lanes) : hn::Zero(d);
  }

  size_t tap = 0;
  for (const uint8_t* pixel : job.lines) {
    pixel += first * job.position_step_bytes + byte;
#pragma clang loop unroll(disable)
    for (size_t across = 0; across < job.taps_across; ++across, pixel += job.tap_step_bytes) {
      const auto weights = load_lanes(d, job.weights[tap++] + byte);
#pragma unroll
      for (size_t i = 0; i < tile_positions; ++i) {
        const auto activations = load_lanes(d, pixel + i * job.position_step_bytes);
        sums[i] = Math::add_products(sums[i], activations, weights);
      }
    }
  }

  if constexpr (std::is_same_v<Math, FloatMath>) {
    auto total = sums[0];
    for (size_t i = 1; i < tile_positions; ++i) total = hn::Add(total, sums[i]);
    if (!hn::AllFalse(d, hn::IsNaN(total))) [[unlikely]] {
      return convolve_tile<SkippingFloatMath>(job, first, byte, lanes);
    }
  }
#pragma unroll
  for (size_t i = 0; i < tile_positions; ++i) {
    if (i < count) store_lanes(Math::finish(sums[i]), job.sums[first + i] + byte, lanes);
  }
}

template <class Math>
void convolve_line_with(const DepthwiseLine job) {
  for (size_t first = 0; first < job.positions; first += tile_positions) {
    for (size_t channel = 0; channel < job.channels; channel += word_lanes) {
      convolve_tile<Math>(job, first, channel * word_bytes,
                          std::min(word_lanes, job.channels - channel));
    }
  }
}

}  // namespace

void convolve_line(const DepthwiseLine& line, bool is_float) {
  (is_float ? convolve_line_with<FloatMath> : convolve_line_with<WordMath>)(line);
}

}  // namespace lacuna::mac::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lacuna::mac {

HWY_EXPORT(convolve_line);

void convolve_line(const DepthwiseLine& line, bool is_float) {
  HWY_DYNAMIC_DISPATCH(convolve_line)(line, is_float);
}

}  // namespace lacuna::mac
#endif
