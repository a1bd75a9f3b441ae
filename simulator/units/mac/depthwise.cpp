// Depthwise convolutions. The image is cut into strips, and the lines of a strip that the kernel
// covers are held in a ring, widened and with their padding.
#include <functional>
#include <utility>

#include "simulator/units/mac/depthwise_kernel.h"
#include "simulator/units/mac/products.h"
#include "simulator/units/mac/staging.h"

namespace lacuna::mac {
namespace {

constexpr size_t most_strip_channels = 128;
constexpr size_t most_kernels_per_channel = 32;
constexpr size_t preferred_line_bytes = size_t{8} << 10;
constexpr size_t most_ring_bytes = size_t{16} << 20;

struct Ring {
  size_t pixel_bytes;
  size_t strip_positions;
  size_t line_bytes;
  size_t lines;

  explicit Ring(const Job& job) {
    const Convolution& windows = *job.convolution;
    const Slide& horizontal = windows.horizontal;
    pixel_bytes = round_up(std::min(job.products * job.kernels, most_strip_channels) * word_bytes,
                           widest_vector_bytes);
    // Strips overlap by the kernel's reach, so they should be no narrower than that.
    const size_t pixels = std::max(preferred_line_bytes / pixel_bytes, horizontal.reach(1));
    strip_positions = round_up(
        std::clamp<size_t>(pixels / horizontal.stride, 1, horizontal.positions), tile_positions);
    line_bytes = horizontal.reach(strip_positions) * pixel_bytes;
    lines = std::min(windows.vertical.reach(1), windows.vertical.length);
  }
};

/// Convolves some channels of some lines of results, the lines of all images counted in a row. The
/// groups follow one another, so the first product's matrices reach all kernels and results.
class Strips {
 public:
  Strips(const Job& job, const Matrices& x, const Matrices& w, const Results& y)
      : job_(job), windows_(*job.convolution), x_(x), w_(w), y_(y), ring_(job) {
    const bool fits_halves = x.element_bytes() == 1 && w.element_bytes() == 1;
    weight_encoding_ = fits_halves ? Encoding::halves : wide_encoding(job);
    ring_data_ = ring_room_.room_for(ring_.lines * ring_.line_bytes);
    // Lanes beyond the channels and positions are computed, though never stored.
    std::memset(ring_data_, 0, ring_.lines * ring_.line_bytes);
  }

  void convolve(Span result_lines, Span channels) {
    const size_t taps = windows_.taps();
    weights_ = rows_at(weights_room_.room_for(taps * ring_.pixel_bytes), ring_.pixel_bytes);
    std::memset(weights_.data, 0, taps * ring_.pixel_bytes);
    transpose_words(weights_, stage_(w_, {0, channels, {0, taps}}, wide_encoding(job_)),
                    channels.size(), taps);
    if (weight_encoding_ == Encoding::halves) {
      uint8_t* const end = weights_[taps];
      for (uint8_t* word = weights_.data; word != end; word += word_bytes) {
        store_unaligned(word, load_unaligned<uint32_t>(word) & UINT16_MAX);
      }
    }
    const auto through_ring = [&](Span across) {
      convolve_in_ring(result_lines, across, channels);
    };
    const Span in_place = positions_in_place(channels);
    for_each_piece({0, in_place.begin}, ring_.strip_positions, through_ring);
    if (!in_place.empty()) convolve_in_place(result_lines, in_place, channels);
    for_each_piece({in_place.end, windows_.horizontal.positions}, ring_.strip_positions,
                   through_ring);
  }

 private:
  /// The whole tiles that need neither widening nor padding, and so can read the image itself.
  Span positions_in_place(Span channels) const {
    if (x_.type != ElementType::f32 || job_.kernels != 1 ||
        channels.size() * word_bytes % widest_vector_bytes != 0) {
      return {};
    }
    const Slide& horizontal = windows_.horizontal;
    const size_t begin = round_up(horizontal.positions_inside(0).begin, tile_positions);
    const size_t end = horizontal.positions_inside(horizontal.taps - 1).end;
    if (end <= begin) return {};
    return {begin, end - (end - begin) % tile_positions};
  }

  void convolve_in_place(Span result_lines, Span across, Span channels) {
    const Slide& horizontal = windows_.horizontal;
    const Rows pixels = x_.at(channels.begin, horizontal.place(across.begin, 0));
    convolve_strip(result_lines, across, channels,
                   rows_at(pixels.data, horizontal.length * pixels.stride_bytes),
                   pixels.stride_bytes, std::identity());
  }

  void convolve_in_ring(Span result_lines, Span across, Span channels) {
    const Slide& horizontal = windows_.horizontal;
    const int64_t left = horizontal.place(across.begin, 0);
    const size_t reach = horizontal.reach(across.size());
    const Span inside = steps_inside(left, 1, reach, horizontal.length);
    for (size_t slot = 0; slot < ring_.lines; ++slot) {
      std::memset(ring_line(slot)[0], 0, inside.begin * ring_.pixel_bytes);
      std::memset(ring_line(slot)[inside.end], 0, (reach - inside.end) * ring_.pixel_bytes);
    }
    size_t* const held = held_room_.room_for(ring_.lines);
    std::fill_n(held, ring_.lines, SIZE_MAX);
    const auto hold = [&](size_t line) {
      const size_t slot = line % ring_.lines;
      if (std::exchange(held[slot], line) != line && !inside.empty()) {
        const size_t pixel = line * horizontal.length + left + inside.begin;
        widen_pixels(ring_line(slot).from(inside.begin), pixel, inside.size(), channels);
      }
      return slot;
    };
    convolve_strip(result_lines, across, channels, rows_at(ring_data_, ring_.line_bytes),
                   ring_.pixel_bytes, hold);
  }

  /// `hold(line)` says where in `source` a line of the images is.
  template <typename Hold>
  void convolve_strip(Span result_lines, Span across, Span channels, Rows source,
                      size_t pixel_bytes, Hold hold) {
    const Slide& vertical = windows_.vertical;
    const Slide& horizontal = windows_.horizontal;
    size_t* const lines = lines_room_.room_for(vertical.taps);
    for (size_t result_line = result_lines.begin; result_line < result_lines.end; ++result_line) {
      const size_t image_top = result_line / vertical.positions * vertical.length;
      const size_t down = result_line % vertical.positions;
      const Span taps = vertical.taps_inside(down);
      for (size_t tap = taps.begin; tap < taps.end; ++tap) {
        lines[tap] = hold(image_top + vertical.place(down, tap));
      }
      const size_t position = result_line * horizontal.positions + across.begin;
      const DepthwiseLine line{.positions = across.size(),
                               .channels = channels.size(),
                               .source = source,
                               .lines = {lines + taps.begin, taps.size()},
                               .pixel_bytes = pixel_bytes,
                               .taps = horizontal.taps,
                               .dilation = horizontal.dilation,
                               .stride = horizontal.stride,
                               .weights = weights_.from(taps.begin * horizontal.taps),
                               .start = y_.start_at(0, position, channels.begin),
                               .sums = y_.sums.at(0, position, channels.begin)};
      convolve_line(line, weight_encoding_);
    }
  }

  /// Gives each of the results' channels its own copy of the image's channel that it reads.
  void widen_pixels(Rows to, size_t first_pixel, size_t pixels, Span channels) {
    const size_t copies = job_.kernels;
    if (copies == 1) {
      return encode_rows(to, x_.at(channels.begin, first_pixel), pixels, channels.size(), x_,
                         wide_encoding(job_));
    }
    const Span read{channels.begin / copies, divide_up(channels.end, copies)};
    encode_rows(to, x_.at(read.begin, first_pixel), pixels, read.size(), x_, wide_encoding(job_));
    // From the last back, so that no channel is overwritten before it is read.
    for (size_t channel = channels.end; channel-- > channels.begin;) {
      const size_t to_byte = (channel - channels.begin) * word_bytes;
      const size_t from_byte = (channel / copies - read.begin) * word_bytes;
      for (size_t pixel = 0; pixel < pixels; ++pixel) {
        std::memmove(to[pixel] + to_byte, to[pixel] + from_byte, word_bytes);
      }
    }
  }

  Rows ring_line(size_t slot) const {
    return rows_at(ring_data_ + slot * ring_.line_bytes, ring_.pixel_bytes);
  }

  const Job& job_;
  const Convolution& windows_;
  const Matrices& x_;
  const Matrices& w_;
  const Results& y_;
  Ring ring_;
  uint8_t* ring_data_;
  Rows weights_;
  Encoding weight_encoding_;
  Stage stage_;
  Scratch<uint8_t, 16384> ring_room_;
  Scratch<uint8_t, 8192> weights_room_;
  Scratch<size_t, 256> held_room_;
  Scratch<size_t, 256> lines_room_;
};

}  // namespace

bool suits_depthwise(const Job& job) {
  if (!job.convolution || job.convolution->group_channels != 1) return false;
  if (job.products == 1 || job.kernels > most_kernels_per_channel) return false;
  // A kernel that is dilated far into the padding would make the ring far larger than the image.
  const Ring ring(job);
  return ring.line_bytes <= most_ring_bytes / ring.lines &&
         job.depth <= most_ring_bytes / ring.pixel_bytes;
}

void convolve_depthwise(HostThreads& threads, const Job& job, Factor& x, Factor& w,
                        const Results& y) {
  const Matrices& images = x.dense();
  const Matrices& weights = w.dense();
  const Span result_lines{0, job.convolution->images * job.convolution->vertical.positions};
  for_each_share(threads, tasks_for(threads, job.macs() / 8), result_lines, 4, [&](Span lines) {
    Strips strips(job, images, weights, y);
    for_each_piece({0, job.products * job.kernels}, most_strip_channels,
                   [&](Span channels) { strips.convolve(lines, channels); });
  });
}

}  // namespace lacuna::mac
