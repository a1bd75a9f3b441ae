#include "simulator/units/mac/column_counts.h"

#include <numeric>

#include "simulator/units/mac/staging.h"

namespace lacuna::mac {
namespace {

/// Counts each tap's and channel's values without forming the windows. First, for one line of the
/// kernel, the image's lines that it reads are tallied; then each tap sums the pixels that it
/// reads.
class WindowCounter {
 public:
  /// It adds to `counts`, which has a row of all channels for each tap.
  WindowCounter(uint32_t* counts, const Matrices& images)
      : counts_(counts), images_(images), windows_(*images.windows) {}

  void count() {
    constexpr size_t strip_elements = 16384;
    const size_t strip_pixels = std::max<size_t>(strip_elements / windows_.channels, 1);
    for_each_piece({0, windows_.horizontal.length}, strip_pixels,
                   [&](Span pixels) { count_strip(pixels); });
  }

 private:
  void count_strip(Span pixels) {
    const Slide& vertical = windows_.vertical;
    const size_t elements = pixels.size() * windows_.channels;
    uint32_t* const tallies = tallies_room_.room_for(elements);
    const auto tally = [&](Change change, size_t first_line, Span steps) {
      if (steps.empty()) return;
      for (size_t image = 0; image < windows_.images; ++image) {
        const size_t line = image * vertical.length + first_line + steps.begin * vertical.stride;
        Rows lines = images_.at(0, line * windows_.horizontal.length + pixels.begin);
        lines.stride_bytes *= vertical.stride * windows_.horizontal.length;
        tally_columns(tallies, change, lines, steps.size(), elements, images_);
      }
    };

    // Lines of the kernel that lie a multiple of the stride apart read nearly the same lines of the
    // image, so the tallies only need to move on.
    const size_t period = vertical.stride / std::gcd(vertical.stride, vertical.dilation);
    for (size_t first_tap = 0; first_tap < std::min(period, vertical.taps); ++first_tap) {
      std::fill_n(tallies, elements, 0);
      Span held;
      for (size_t tap = first_tap; tap < vertical.taps; tap += period) {
        const Span positions = vertical.positions_inside(tap);
        if (positions.empty()) continue;
        const size_t top = vertical.place(positions.begin, tap);
        const Span wanted{top / vertical.stride, top / vertical.stride + positions.size()};
        const size_t first_line = top % vertical.stride;
        tally(Change::subtract, first_line, held.within({0, wanted.begin}));
        tally(Change::add, first_line, wanted.within({held.end, SIZE_MAX}));
        held = wanted;
        add_taps(tap, tallies, pixels);
      }
    }
  }

  void add_taps(size_t tap_down, uint32_t* tallies, Span pixels) {
    const Slide& horizontal = windows_.horizontal;
    const size_t channels = windows_.channels;
    const size_t travel = (horizontal.positions - 1) * horizontal.stride;
    const Span taps = steps_inside(
        horizontal.place(horizontal.positions - 1, 0) - static_cast<int64_t>(pixels.begin),
        horizontal.dilation, horizontal.taps, pixels.size() + travel);
    for (size_t tap = taps.begin; tap < taps.end; ++tap) {
      const int64_t left = horizontal.place(0, tap) - static_cast<int64_t>(pixels.begin);
      const Span read = steps_inside(left, horizontal.stride, horizontal.positions, pixels.size());
      if (read.empty()) continue;
      const size_t first_pixel = left + read.begin * horizontal.stride;
      add_counts(
          counts_ + (tap_down * horizontal.taps + tap) * channels,
          rows_at(tallies + first_pixel * channels, horizontal.stride * channels * word_bytes),
          read.size(), channels);
    }
  }

  uint32_t* counts_;
  const Matrices& images_;
  const Convolution& windows_;
  Scratch<uint32_t, 16384> tallies_room_;
};

/// `counts` starts out as zeros.
void count_windows(uint32_t* counts, const Job& job, const Matrices& images) {
  if (job.products == 1) return WindowCounter(counts, images).count();
  Scratch<uint32_t, 8192> room;
  uint32_t* const by_tap = room.room_for(job.columns());
  std::fill_n(by_tap, job.columns(), 0);
  WindowCounter(by_tap, images).count();

  const Convolution& windows = *images.windows;
  const Rows groups = rows_at(counts, job.depth * word_bytes);
  const Rows taps = rows_at(by_tap, windows.channels * word_bytes);
  if (windows.group_channels == 1) {
    return transpose_words(groups, taps, windows.taps(), job.products);
  }
  const size_t bytes = windows.group_channels * word_bytes;
  for (size_t group = 0; group < job.products; ++group) {
    for (size_t tap = 0; tap < windows.taps(); ++tap) {
      std::memcpy(groups[group] + tap * bytes, taps[tap] + group * bytes, bytes);
    }
  }
}

}  // namespace

void count_columns(uint32_t* counts, const Job& job, Factor& factor) {
  if (const SparseLists* sparse = factor.sparse()) {
    const uint32_t* const starts = sparse->starts.data();
    std::transform(starts + 1, starts + 1 + job.columns(), starts, counts, std::minus());
    return;
  }
  std::fill_n(counts, job.columns(), 0);
  if (factor.operand().shape().elements() == 0) return;
  const Matrices& dense = factor.dense();
  if (dense.windows != nullptr) return count_windows(counts, job, dense);

  // The kernels of a depthwise convolution are short, and lie end to end like their counts.
  const bool is_one_row = factor.rows() == 1 && static_cast<size_t>(dense.product_stride_bytes) ==
                                                    job.depth * dense.element_bytes();
  if (is_one_row) return tally_columns(counts, Change::add, dense.first, 1, job.columns(), dense);
  for (size_t product = 0; product < job.products; ++product) {
    tally_columns(counts + product * job.depth, Change::add, dense.at(product), factor.rows(),
                  job.depth, dense);
  }
}

}  // namespace lacuna::mac
