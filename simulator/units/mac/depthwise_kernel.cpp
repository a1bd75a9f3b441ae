#include "simulator/units/mac/depthwise_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulator/units/mac/depthwise_kernel.cpp"
#include <hwy/foreach_target.h>

#include "simulator/units/mac/arithmetic-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lacuna::mac::HWY_NAMESPACE {
namespace {

template <class Math>
using Sums = hn::Vec<typename Math::Tag>[tile_positions];

/// Adds the products of one line of the kernel, whatever its shape.
struct AnyTaps {
  template <class Math>
  static HWY_INLINE void add(Sums<Math>& sums, const DepthwiseLine& job, const uint8_t* pixel,
                             Rows weights) {
    const typename Math::Tag d;
#pragma clang loop unroll(disable)
    for (size_t tap = 0; tap < job.taps; ++tap, pixel += job.dilation * job.pixel_bytes) {
      const auto weight = load_lanes(d, weights[tap]);
#pragma unroll
      for (size_t i = 0; i < tile_positions; ++i) {
        const auto activation = load_lanes(d, pixel + i * job.stride * job.pixel_bytes);
        sums[i] = Math::add_products(sums[i], activation, weight);
      }
    }
  }
};

/// The same for the usual three neighbouring taps, loading each pixel once.
template <size_t stride>
struct ThreeTaps {
  template <class Math>
  static HWY_INLINE void add(Sums<Math>& sums, const DepthwiseLine& job, const uint8_t* pixel,
                             Rows weights) {
    const typename Math::Tag d;
    const hn::Vec<decltype(d)> weight[] = {load_lanes(d, weights[0]), load_lanes(d, weights[1]),
                                           load_lanes(d, weights[2])};
#pragma unroll
    for (size_t place = 0; place < (tile_positions - 1) * stride + 3; ++place) {
      const auto activation = load_lanes(d, pixel + place * job.pixel_bytes);
#pragma unroll
      for (size_t tap = 0; tap < 3; ++tap) {
        const size_t i = (place - tap) / stride;
        if (place >= tap && (place - tap) % stride == 0 && i < tile_positions) {
          sums[i] = Math::add_products(sums[i], activation, weight[tap]);
        }
      }
    }
  }
};

void convolve_skipping_zeros(const DepthwiseLine& job, size_t first, size_t byte, size_t lanes);

template <class Math, class Taps>
HWY_INLINE void convolve_tile(const DepthwiseLine& job, size_t first, size_t byte, size_t lanes) {
  const typename Math::Tag d;
  const size_t count = job.positions - first;
  Sums<Math> sums;
  for (auto& sum : sums) sum = hn::Zero(d);
  if (job.start.data != nullptr) {
#pragma unroll
    for (size_t i = 0; i < tile_positions; ++i) {
      if (i < count) sums[i] = load_lanes(d, job.start[first + i] + byte, lanes);
    }
  }

  Rows weights = job.weights.from(0, byte);
  for (const size_t line : job.lines) {
    Taps::template add<Math>(
        sums, job, job.source[line] + first * job.stride * job.pixel_bytes + byte, weights);
    weights = weights.from(job.taps);
  }

  if constexpr (std::is_same_v<Math, FloatMath>) {
    if (may_hold_nan(sums)) [[unlikely]]
      return convolve_skipping_zeros(job, first, byte, lanes);
  }
#pragma unroll
  for (size_t i = 0; i < tile_positions; ++i) {
    if (i < count) store_lanes(Math::finish(sums[i]), job.sums[first + i] + byte, lanes);
  }
}

HWY_NOINLINE void convolve_skipping_zeros(const DepthwiseLine& job, size_t first, size_t byte,
                                          size_t lanes) {
  convolve_tile<SkippingFloatMath, AnyTaps>(job, first, byte, lanes);
}

template <class Math, class Taps>
HWY_NOINLINE void convolve_tiles(const DepthwiseLine job) {
  for (size_t first = 0; first < job.positions; first += tile_positions) {
    for (size_t channel = 0; channel < job.channels; channel += word_lanes) {
      convolve_tile<Math, Taps>(job, first, channel * word_bytes,
                                std::min(word_lanes, job.channels - channel));
    }
  }
}

template <class Math>
void convolve_line_with(const DepthwiseLine& job) {
  if (job.taps == 3 && job.dilation == 1) {
    if (job.stride == 1) return convolve_tiles<Math, ThreeTaps<1>>(job);
    if (job.stride == 2) return convolve_tiles<Math, ThreeTaps<2>>(job);
  }
  convolve_tiles<Math, AnyTaps>(job);
}

}  // namespace

void convolve_line(const DepthwiseLine& line, Encoding weights) {
  if (weights == Encoding::floats) return convolve_line_with<FloatMath>(line);
  if (weights == Encoding::halves) return convolve_line_with<HalfMath>(line);
  convolve_tiles<WordMath, AnyTaps>(line);
}

}  // namespace lacuna::mac::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lacuna::mac {

HWY_EXPORT(convolve_line);

void convolve_line(const DepthwiseLine& line, Encoding weights) {
  HWY_DYNAMIC_DISPATCH(convolve_line)(line, weights);
}

}  // namespace lacuna::mac
#endif
