// Pooling, in two steps that both work on whole rows, however few the channels: the window's rows
// are folded into one, and then that row's columns.
#include <optional>
#include <vector>

#include "simulator/units/checks.h"
#include "simulator/units/vector/folds.h"
#include "simulator/units/vector/tiles.h"
#include "simulator/units/vector/vector_unit.h"

namespace lacuna {
namespace {

using enum ElementType;

constexpr unsigned vertical = 0;
constexpr unsigned horizontal = 1;
constexpr uint64_t max_row_elements = 1 << 28;

/// The taps of a window that fall inside the source, along one axis.
struct Taps {
  int64_t first = 0;
  int64_t count = 0;
};

Taps taps_at(const Window& window, unsigned axis, int64_t length, int64_t place) {
  const int64_t start = place * window.stride[axis] - window.pad_before[axis];
  const int64_t dilation = window.dilation[axis];
  const int64_t before = start < 0 ? divide_up(-start, dilation) : 0;
  int64_t end = window.size[axis];
  if (start + (end - 1) * dilation >= length) {
    end = divide_up(std::max<int64_t>(length - start, 0), dilation);
  }
  return {start + before * dilation, std::max<int64_t>(end - before, 0)};
}

/// Folds the windows of [H, W, C] images of one shape, leaving out the padding.
class WindowFolder {
 public:
  WindowFolder(Reduction reduction, ElementType type, const Window& window, const Shape& image,
               const Shape& result)
      : kernels_(fold_kernels(reduction, type)),
        identity_(identity_of(reduction, type)),
        window_(window),
        image_(image),
        pixel_bytes_(bytes_of(kernels_.lanes, image[2])),
        line_(image[1] * pixel_bytes_),
        totals_{kernels_.lanes, result} {
    for (uint32_t x = 0; x < result[1]; ++x) {
      columns_.push_back(taps_at(window, horizontal, image[1], x));
    }
  }

  /// The result lasts until the next call.
  View fold(const View& image) {
    const View totals = totals_.view();
    for (uint32_t y = 0; y < totals.shape[0]; ++y) {
      const Taps rows = taps_at(window_, vertical, image_[0], y);
      if (rows.count == 0 || line_.empty()) {
        fill_elements(first_axis_at(totals, y), identity_);
      } else {
        fold_rows(image, rows);
        fold_columns(totals.data + y * columns_.size() * pixel_bytes_);
      }
    }
    return totals;
  }

 private:
  /// Folds `count` runs that lie `step_bytes` apart.
  void fold_runs(uint8_t* results, const uint8_t* first, int64_t step_bytes, int64_t count,
                 int64_t pixels) const {
    kernels_.across(results, first,
                    {count > 1 ? first + step_bytes : first, step_bytes,
                     static_cast<size_t>(count - 1), static_cast<size_t>(pixels * image_[2])});
  }

  void fold_rows(const View& image, Taps rows) {
    const int64_t dilation = window_.dilation[vertical];
    const View top = first_axis_at(image, rows.first);
    if (image.type == kernels_.lanes && top.is_contiguous()) {
      const int64_t step_bytes = dilation * image.strides[0] * (bits_of(image.type) / 8);
      fold_runs(line_.data(), top.data, step_bytes, rows.count, image_[1]);
      return;
    }
    convert_elements(contiguous_view(line_.data(), kernels_.lanes, top.shape), top);
    for (int64_t tap = 1; tap < rows.count; ++tap) {
      const uint8_t* row =
          as_run_of(kernels_.lanes, first_axis_at(image, rows.first + tap * dilation), spare_);
      kernels_.across(line_.data(), line_.data(), {row, 0, 1, top.shape.elements()});
    }
  }

  void fold_columns(uint8_t* results) {
    const int64_t stride = window_.stride[horizontal];
    const int64_t step_bytes = window_.dilation[horizontal] * pixel_bytes_;
    // For narrow pixels it is faster to fold at every column, and drop what the stride skips.
    const bool sweeps = stride == 1 || stride * pixel_bytes_ <= 256;
    for (size_t x = 0, places = 1; x < columns_.size(); x += places) {
      const Taps taps = columns_[x];
      const auto is_whole = [&](size_t at) {
        return at < columns_.size() && columns_[at].count == window_.size[horizontal];
      };
      places = 1;
      if (sweeps && is_whole(x)) {
        while (is_whole(x + places)) ++places;
      }
      uint8_t* const place = results + x * pixel_bytes_;
      if (taps.count == 0) {
        fill_elements(contiguous_view(place, kernels_.lanes, {image_[2]}), identity_);
      } else if (stride == 1 || places == 1) {
        fold_runs(place, &line_[taps.first * pixel_bytes_], step_bytes, taps.count, places);
      } else {
        spare_.resize(line_.size());
        fold_runs(spare_.data(), &line_[taps.first * pixel_bytes_], step_bytes, taps.count,
                  (places - 1) * stride + 1);
        copy_plane(kernels_.lanes, {place, 0, image_[2]}, {spare_.data(), 0, stride * image_[2]},
                   places, image_[2]);
      }
    }
  }

  FoldKernels kernels_;
  double identity_;
  Window window_;
  Shape image_;
  int64_t pixel_bytes_;
  std::vector<Taps> columns_;
  Bytes line_;
  Bytes spare_;
  DenseTensor totals_;
};

/// Turns the sums of windows into means.
class Averager {
 public:
  Averager(Pooling pooling, const Window& window, const View& image, const Shape& result)
      : counts_{f32, {result[0], result[1], 1}},
        padding_{i32, image.zero != 0 ? counts_.shape : Shape{0}} {
    const int64_t whole = int64_t{window.size[vertical]} * window.size[horizontal];
    for (uint32_t y = 0, place = 0; y < result[0]; ++y) {
      const int64_t rows = taps_at(window, vertical, image.shape[0], y).count;
      for (uint32_t x = 0; x < result[1]; ++x, ++place) {
        const int64_t inside = rows * taps_at(window, horizontal, image.shape[1], x).count;
        // A window wholly in the padding is taken to hold one zero.
        const int64_t count =
            pooling == Pooling::average_with_padding ? whole : std::max<int64_t>(inside, 1);
        store_unaligned(&counts_.bytes[place * sizeof(float)], static_cast<float>(count));
        if (image.zero == 0) continue;
        store_unaligned(&padding_.bytes[place * sizeof(int32_t)],
                        static_cast<int32_t>((count - inside) * image.zero));
      }
    }
  }

  void divide(const View& destination, const View& sums) const {
    if (!padding_.bytes.empty()) {
      map_elements(binary_kernel(BinaryOperation::add, i32), sums, {sums, padding_.view()});
    }
    map_elements(binary_kernel(BinaryOperation::divide, f32), destination, {sums, counts_.view()});
  }

 private:
  DenseTensor counts_;
  /// What the padding adds to each sum; empty if the zero is 0.
  DenseTensor padding_;
};

View as_batch(const View& images) {
  if (images.shape.rank == 4) return images;
  return broadcast(images, {1, images.shape[0], images.shape[1], images.shape[2]});
}

}  // namespace

VectorWork pool(UnitContext& /*context*/, Pooling pooling, const Operand& destination,
                const Operand& source) {
  const Window& window = source.descriptor.window;
  Shape shape = source.view().shape;
  if (shape.rank < 3) {
    fail("pooling takes [H, W, C] or [B, H, W, C], but the source is {}", to_string(source));
  }
  for (const unsigned axis : {vertical, horizontal}) {
    uint32_t& length = shape[shape.rank - 3 + axis];
    length = std::min<uint64_t>(window.positions(axis, length, window.size[axis]), UINT32_MAX);
  }
  if (destination.view().shape != shape) {
    fail("a {} x {} window with stride {} x {} over {} gives {}, but the destination is {}",
         window.size[vertical], window.size[horizontal], window.stride[vertical],
         window.stride[horizontal], to_string(source), to_string(shape), to_string(destination));
  }
  const VectorWork work{VectorWork::Kind::add, wide_lanes(source.type()),
                        shape.elements() * window.size[vertical] * window.size[horizontal]};
  if (shape.elements() == 0) return work;

  const View images = as_batch(source.view());
  const View results = as_batch(destination.view());
  const View first_image = first_axis_at(images, 0);
  if (first_image.shape.product(1, 3) > max_row_elements) {
    fail("a row of {} is longer than pooling's limit of {} elements", to_string(source),
         max_row_elements);
  }
  const Shape result = first_axis_at(results, 0).shape;
  const bool averages = pooling != Pooling::maximum;
  WindowFolder folder(averages ? Reduction::sum : Reduction::maximum, source.type(), window,
                      first_image.shape, result);
  const auto averager =
      averages ? std::make_optional<Averager>(pooling, window, first_image, result) : std::nullopt;
  for (uint32_t image = 0; image < images.shape[0]; ++image) {
    const View totals = folder.fold(first_axis_at(images, image));
    if (averager) {
      averager->divide(first_axis_at(results, image), totals);
    } else {
      convert_elements(first_axis_at(results, image), totals);
    }
  }
  return work;
}

}  // namespace lacuna
