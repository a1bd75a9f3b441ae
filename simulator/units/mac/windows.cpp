// Lays a block of a convolution's windows out as rows, so that the matrix kernels serve
// convolutions too. A block stays in the host's cache, and the whole matrix of windows never
// exists.
#include "simulator/units/mac/staging.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulator/units/mac/windows.cpp"
#include <hwy/foreach_target.h>

#include "isa/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace lacuna::mac::HWY_NAMESPACE {
namespace {

using namespace lacuna::HWY_NAMESPACE;
using ByteTag = hn::ScalableTag<uint8_t>;

/// Copies rows of `piece` bytes or more; each row's last piece overlaps the one before.
template <size_t piece>
HWY_INLINE void copy_in_pieces(Rows to, Rows from, size_t rows, size_t bytes) {
  for (size_t row = 0; row < rows; ++row) {
    // A library call, which the compiler would make of this loop, costs more than a short row.
#pragma clang loop unroll(disable)
    for (size_t at = 0; at + piece < bytes; at += piece) {
      std::memcpy(to[row] + at, from[row] + at, piece);
    }
    std::memcpy(to[row] + bytes - piece, from[row] + bytes - piece, piece);
  }
}

template <size_t piece = hn::MaxLanes(ByteTag())>
HWY_INLINE void copy_rows(Rows to, Rows from, size_t rows, size_t bytes) {
  if constexpr (HWY_TARGET == HWY_AVX3_DL) {
    if (bytes <= piece) {
      for (size_t row = 0; row < rows; ++row) {
        store_lanes(load_lanes(ByteTag(), from[row], bytes), to[row], bytes);
      }
      return;
    }
  } else if constexpr (piece > 1) {
    if (bytes < piece) return copy_rows<piece / 2>(to, from, rows, bytes);
  }
  copy_in_pieces<piece>(to, from, rows, bytes);
}

/// Writes the windows of neighbouring positions whose taps meet the padding alike.
class WindowWriter {
 public:
  WindowWriter(const Matrices& images, const Block& block)
      : images_(images),
        windows_(*images.windows),
        element_bytes_(images.element_bytes()),
        tap_bytes_(windows_.group_channels * element_bytes_),
        line_bytes_(windows_.horizontal.taps * tap_bytes_),
        wanted_{block.columns.begin * element_bytes_, block.columns.end * element_bytes_},
        lines_{wanted_.begin / line_bytes_, divide_up(wanted_.end, line_bytes_)},
        pixels_(images.at(block.product)) {}

  void write(Rows to, size_t image, size_t down, Span across) const {
    const Slide& vertical = windows_.vertical;
    const Slide& horizontal = windows_.horizontal;
    const Span taps = horizontal.taps_inside(across.begin);
    const Span lines = taps.empty() ? Span{} : vertical.taps_inside(down).within(lines_);
    const bool taps_adjoin =
        horizontal.dilation == 1 && windows_.group_channels == windows_.channels;
    const size_t run_taps = taps_adjoin ? taps.size() : 1;
    const ptrdiff_t step_bytes = horizontal.stride * pixels_.stride_bytes;

    size_t written = wanted_.begin;
    for (size_t line = lines.begin; line < lines.end; ++line) {
      const size_t line_start =
          (image * vertical.length + vertical.place(down, line)) * horizontal.length;
      const Span wanted = taps_adjoin ? taps : taps.within(taps_wanted_of(line));
      for (size_t tap = wanted.begin; tap < wanted.end; tap += run_taps) {
        const size_t first = line * line_bytes_ + tap * tap_bytes_;
        const Span run = Span{first, first + run_taps * tap_bytes_}.within(wanted_);
        if (run.empty()) continue;
        pad(to, across.size(), {written, run.begin});
        uint8_t* const pixel = pixels_[line_start + horizontal.place(across.begin, tap)];
        copy_rows(to.from(0, run.begin - wanted_.begin), {pixel + (run.begin - first), step_bytes},
                  across.size(), run.size());
        written = run.end;
      }
    }
    pad(to, across.size(), {written, wanted_.end});
  }

 private:
  Span taps_wanted_of(size_t line) const {
    const size_t first = line * line_bytes_;
    const Span bytes = wanted_.within({first, first + line_bytes_});
    if (bytes.size() == line_bytes_) return {0, windows_.horizontal.taps};
    return {(bytes.begin - first) / tap_bytes_, divide_up(bytes.end - first, tap_bytes_)};
  }

  HWY_INLINE void pad(Rows to, size_t rows, Span bytes) const {
    if (bytes.empty()) return;
    const ByteTag d;
    // Only types of 8 and 16 bits have a zero other than 0.
    const uint16_t pair = element_bytes_ == 1 ? (images_.zero & 0xFF) * 0x101 : images_.zero;
    const auto zeros = hn::BitCast(d, hn::Set(hn::ScalableTag<uint16_t>(), pair));
    for (size_t row = 0; row < rows; ++row) {
      uint8_t* const first = to[row] + (bytes.begin - wanted_.begin);
      for_each_vector(d, bytes.size(), [&](size_t at, auto lanes) HWY_ATTR {
        store_lanes(zeros, first + at, lanes);
      });
    }
  }

  const Matrices& images_;
  const Convolution& windows_;
  size_t element_bytes_;
  size_t tap_bytes_;
  size_t line_bytes_;
  /// The bytes of each window that the block takes, and the kernel's lines that hold them.
  Span wanted_;
  Span lines_;
  Rows pixels_;
};

}  // namespace

void gather_windows(Rows to, const Matrices& images, const Block& block) {
  const Slide& vertical = images.windows->vertical;
  const Slide& horizontal = images.windows->horizontal;
  const Span unpadded =
      horizontal.positions_inside(0).within(horizontal.positions_inside(horizontal.taps - 1));
  const WindowWriter writer(images, block);

  const size_t first_line = block.rows.begin / horizontal.positions;
  size_t image = first_line / vertical.positions;
  size_t down = first_line % vertical.positions;
  size_t across = block.rows.begin % horizontal.positions;
  for (size_t row = 0; row < block.rows.size();) {
    const size_t alike = unpadded.contains(across) ? unpadded.end - across : 1;
    const size_t count = std::min(alike, block.rows.size() - row);
    writer.write(to.from(row), image, down, {across, across + count});
    row += count;
    across += count;
    if (across < horizontal.positions) continue;
    across = 0;
    if (++down < vertical.positions) continue;
    down = 0;
    ++image;
  }
}

}  // namespace lacuna::mac::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace lacuna::mac {

HWY_EXPORT(gather_windows);

void gather_windows(Rows to, const Matrices& images, const Block& block) {
  HWY_DYNAMIC_DISPATCH(gather_windows)(to, images, block);
}

}  // namespace lacuna::mac
#endif
