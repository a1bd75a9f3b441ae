// Resize and Upsample. Every mode is separable: along one axis at a time, each result is a weighted
// sum of a few gathered positions.
#include <algorithm>

#include "isa/error.h"
#include "tools/onnx/operators/operator.h"

namespace lacuna::onnx {
namespace {

/// One axis. Coordinates are floats, as in ONNX Runtime, so that ties fall the same way.
struct Stretch {
  int axis = 0;
  int64_t from = 0;
  int64_t to = 0;
  float scale = 1;
  /// `to` is the scaled length rounded down.
  bool is_rounded = false;
  /// The region of interest, as fractions.
  float start = 0;
  float end = 1;

  bool is_whole() const { return start == 0 && end == 1; }
};

class Resizer {
 public:
  explicit Resizer(Call& call) : call_(call) {
    if (call.flag("antialias")) fail("antialiasing is not supported");
    call.choice("keep_aspect_ratio_policy", {"stretch"});
    if (call.opset() < 11) mapping_ = "asymmetric";
  }

  bool interpolates() const { return mode_ != "nearest"; }
  bool is_linear() const { return mode_ == "linear"; }
  bool crops() const { return mapping_ == "tf_crop_and_resize"; }

  Tensor resize(const Tensor& x, const Stretch& stretch) {
    check_undisputed(stretch);
    if (stretch.to == stretch.from && stretch.scale == 1) return x;
    if (stretch.from == 0) fail("axis {} is empty", stretch.axis);
    const int taps = !interpolates() ? 1 : is_linear() ? 2 : 4;
    call_.charge_folding(stretch.to * taps);
    std::vector<Dims> sources(taps);
    std::vector<std::vector<Number>> weights(taps);
    std::vector<Number> is_outside;
    for (int64_t position = 0; position < stretch.to; ++position) {
      const float coordinate = std::clamp(source_of(stretch, position), -0x1p31F, 0x1p31F);
      if (std::isnan(coordinate)) fail("its scales or its region are not numbers");
      is_outside.push_back(coordinate < 0 || coordinate > stretch.from - 1);
      const auto first = static_cast<int64_t>(taps == 1 ? nearest(stretch, coordinate)
                                                        : std::floor(coordinate) - (taps == 4));
      Number total = 0;
      for (int tap = 0; tap < taps; ++tap) {
        sources[tap].push_back(std::clamp<int64_t>(first + tap, 0, stretch.from - 1));
        const bool counts = !excludes_outside_ || sources[tap].back() == first + tap;
        total += weights[tap].emplace_back(counts ? weight_at(first + tap - coordinate) : 0);
      }
      for (std::vector<Number>& column : weights) column.back() /= total;
    }

    Dims along_axis(x.rank(), 1);
    along_axis[stretch.axis] = stretch.to;
    Tensor result;
    for (int tap = 0; tap < taps; ++tap) {
      Tensor term = call_.gather(x, make_integers(sources[tap]), stretch.axis);
      if (taps > 1) term = call_.multiply(term, make_constant(x.type(), along_axis, weights[tap]));
      result = tap == 0 ? term : call_.add(result, term);
    }
    if (!crops()) return result;
    return call_.select(make_constant(DataType::boolean, along_axis, is_outside),
                        call_.real("extrapolation_value", 0), result);
  }

 private:
  /// Refuses the cases whose right answer depends on who is asked.
  void check_undisputed(const Stretch& stretch) const {
    if (stretch.to == stretch.from && !stretch.is_whole()) {
      fail("it crops axis {} and keeps its length, where ONNX Runtime ignores the region",
           stretch.axis);
    }
    if (mapping_ == "align_corners" && interpolates() && stretch.is_rounded && stretch.scale < 1 &&
        stretch.to > 1) {
      fail(
          "it shrinks axis {} from {} by {}, and ONNX's versions disagree on where the corner of "
          "a fractional length lies; give it sizes in place of scales",
          stretch.axis, stretch.from, stretch.scale);
    }
  }

  float source_of(const Stretch& stretch, int64_t position) const {
    const auto x = static_cast<float>(position);
    const auto last = static_cast<float>(stretch.from - 1);
    const float centred = (x + 0.5F) / stretch.scale - 0.5F;
    if (mapping_ == "asymmetric") return x / stretch.scale;
    if (mapping_ == "half_pixel") return centred;
    if (mapping_ == "tf_half_pixel_for_nn") return (x + 0.5F) / stretch.scale;
    if (mapping_ == "half_pixel_symmetric") {
      return centred + (stretch.from - stretch.to / stretch.scale) / 2;
    }
    if (stretch.to == 1) return crops() ? (stretch.start + stretch.end) * last / 2 : 0;
    if (mapping_ == "pytorch_half_pixel") return centred;
    return stretch.start * last + x * (stretch.end - stretch.start) * last / (stretch.to - 1);
  }

  float nearest(const Stretch& stretch, float coordinate) const {
    const std::string_view old_rounding = stretch.scale < 1 ? "ceil" : "floor";
    const std::string_view rounding = call_.opset() < 11 ? old_rounding : rounding_;
    if (rounding == "round_prefer_floor") return std::ceil(coordinate - 0.5F);
    if (rounding == "round_prefer_ceil") return std::floor(coordinate + 0.5F);
    return rounding == "floor" ? std::floor(coordinate) : std::ceil(coordinate);
  }

  /// A triangle, or Keys's cubic.
  float weight_at(float offset) const {
    const float d = std::abs(offset);
    if (mode_ != "cubic") return 1 - d;
    return d <= 1 ? ((cubic_ + 2) * d - (cubic_ + 3)) * d * d + 1
                  : (((d - 5) * d + 8) * d - 4) * cubic_;
  }

  Call& call_;
  std::string_view mode_ = call_.choice("mode", {"nearest", "linear", "cubic"});
  std::string_view mapping_ =
      call_.choice("coordinate_transformation_mode",
                   {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                    "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"});
  std::string_view rounding_ =
      call_.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
  float cubic_ = call_.real("cubic_coeff_a", -0.75F);
  bool excludes_outside_ = call_.flag("exclude_outside");
};

std::vector<Number> scales_of(Call& call) {
  if (const Attribute* old = call.attribute("scales")) {
    return {old->reals.begin(), old->reals.end()};
  }
  const size_t index = call.opset() < 11 ? 1 : 2;
  return call.has_input(index) ? call.input_numbers(index) : std::vector<Number>();
}

Value resize(Call& call) {
  Resizer resizer(call);
  const Tensor given = call.input(0);
  Tensor x = resizer.interpolates() ? call.convert(given, DataType::f32) : given;
  const Dims axes = call.integers("axes").value_or(first_integers(x.rank()));
  checked_axes(axes, x.rank());
  const std::vector<Number> scales = scales_of(call);
  const Dims sizes = call.integers("sizes", 3).value_or(Dims());
  const std::vector<Number> region =
      resizer.crops() ? call.input_numbers(1) : std::vector<Number>();
  if ((scales.empty() ? sizes.size() : scales.size()) != axes.size() ||
      (resizer.crops() && region.size() != 2 * axes.size())) {
    fail("its scales, sizes or region do not have a value for each of {} axes", axes.size());
  }
  for (size_t i = 0; i < axes.size(); ++i) {
    const int axis = checked_axis(axes[i], x.rank());
    const auto from = static_cast<float>(x.shape[axis]);
    const float scale = scales.empty() ? sizes[i] / from : static_cast<float>(scales[i]);
    if (!std::isnormal(scale) || scale < 0 || scale * from > max_elements) {
      fail("it scales axis {} by {}", axis, scale);
    }
    const float to = scales.empty() ? sizes[i] : scale * from;
    Stretch stretch{axis, x.shape[axis], static_cast<int64_t>(to), scale, to != std::floor(to)};
    if (resizer.crops()) {
      stretch.start = static_cast<float>(region[i]);
      stretch.end = static_cast<float>(region[i + axes.size()]);
    }
    x = resizer.resize(x, stretch);
  }
  // ONNX Runtime truncates. Rounding would add half a step on average, which later layers sum up.
  if (resizer.is_linear() && !is_real(given.type())) x = call.truncate(x);
  return call.convert(x, given.type());
}

constexpr Operator resize_table[] = {{"Resize", resize, 0b1110}, {"Upsample", resize, 0b10}};

}  // namespace

std::span<const Operator> resize_operators() { return resize_table; }

}  // namespace lacuna::onnx
