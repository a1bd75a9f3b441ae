#include "tools/onnx/schedule/weight_formats.h"

#include <algorithm>

#include "isa/error.h"
#include "isa/formats/image_parts.h"
#include "isa/numeric.h"

namespace lacuna::onnx {
namespace {

/// Keeps `kernels` of each group of kernels, then `channels` of each group of channels.
struct Pattern {
  struct Share {
    uint32_t kept = 1;
    uint32_t group = 1;
  };
  Share kernels;
  Share channels;
};

/// The sparsest first, and among equals the one with the shortest index.
constexpr Pattern patterns[] = {
    {{}, {1, 16}},    {{}, {1, 8}}, {{1, 2}, {1, 4}}, {{}, {2, 16}}, {{}, {1, 4}}, {{1, 4}, {}},
    {{1, 2}, {2, 4}}, {{}, {2, 8}}, {{}, {4, 16}},    {{}, {3, 8}},  {{}, {1, 2}}, {{}, {2, 4}},
    {{1, 2}, {}},     {{2, 4}, {}}, {{}, {4, 8}},     {{}, {8, 16}}, {{}, {3, 4}}, {{}, {6, 8}},
};

std::optional<NmFormat> sparsest_pattern(const View& weights, double zeros) {
  for (const auto& [kernels, channels] : patterns) {
    const double kept = 1.0 * kernels.kept * channels.kept / (kernels.group * channels.group);
    if (zeros + kept < 1) continue;
    NmFormat format;
    if (kernels.group != 1) format.stages.push_back({NmAxis::kernel, kernels.kept, kernels.group});
    if (channels.group != 1) {
      format.stages.push_back({NmAxis::channel, channels.kept, channels.group});
    }
    if (packed_bytes(weights, format)) return format;
  }
  return std::nullopt;
}

/// [kernel, tap, channel]
WeightFormat on_every_multiplier(const Format& format, std::array<uint64_t, 3> lengths,
                                 const MachineConfig::Mac& mac) {
  WeightFormat result{.format = format, .kernels_per_pass = mac.rows};
  if (const auto* nm = std::get_if<NmFormat>(&format)) {
    for (const NmStage& stage : nm->stages.empty() ? std::vector<NmStage>(1) : nm->stages) {
      uint64_t& length = lengths[static_cast<size_t>(stage.axis)];
      length = divide_up(length, stage.group) * stage.kept;
      if (stage.axis != NmAxis::kernel) continue;
      result.kernel_group = stage.group;
      result.kernels_per_pass = static_cast<int64_t>(divide_up(mac.rows, stage.kept)) * stage.group;
    }
  }
  result.busiest_macs =
      divide_up(lengths[0], mac.rows) * divide_up(lengths[1] * lengths[2], mac.columns);
  return result;
}

uint64_t busiest_without_zeros(const View& weights, const MachineConfig::Mac& mac) {
  const uint64_t kernels = weights.shape[0];
  const uint64_t depth = weights.shape.product(1, weights.shape.rank);
  const uint64_t columns = std::min<uint64_t>(depth, mac.columns);
  const ZeroTest is_zero(weights.type, weights.zero);
  std::vector<uint32_t> loads(std::min<uint64_t>(kernels, mac.rows) * columns);
  for (uint64_t kernel = 0; kernel < kernels; ++kernel) {
    uint32_t* row = &loads[kernel % mac.rows * columns];
    for (uint64_t k = 0, column = 0; k < depth;
         ++k, column = column + 1 == columns ? 0 : column + 1) {
      row[column] += is_zero(load_bits(weights.type, weights.data, kernel * depth + k)) ? 0 : 1;
    }
  }
  return std::ranges::max(loads);
}

std::vector<Format> formats_to_try(const Argument& weights, double zeros,
                                   const OnnxOptions& options) {
  const View view = view_of(weights.tensor, weights.zero);
  if (options.weights) {
    if (kind_of(*options.weights) == FormatKind::nm && !options.prune &&
        !packed_bytes(view, *options.weights)) {
      fail("{} would drop some of its weights; --prune allows that",
           lacuna::to_string(*options.weights));
    }
    return {*options.weights};
  }
  std::vector<Format> formats = {DenseFormat()};
  if (const auto pattern = sparsest_pattern(view, zeros)) formats.emplace_back(*pattern);
  if (100 * zeros > CscFormat().threshold_percent) formats.emplace_back(CscFormat());
  return formats;
}

}  // namespace

std::vector<WeightFormat> weight_formats(const Step& spmac, const MachineConfig::Mac& mac,
                                         const OnnxOptions& options) {
  const Argument& weights = spmac.arguments[weights_argument];
  const Shape shape = machine_shape(weights.tensor.shape);
  if (spmac.kind == Step::Kind::batched_product) {
    return {on_every_multiplier(DenseFormat(), {shape[1], 1, shape[2]}, mac)};
  }
  const std::array<uint64_t, 3> lengths = {shape[0], shape.product(1, shape.rank - 1),
                                           shape.columns()};
  if (!weights.tensor.is_constant() || shape.elements() == 0) {
    return {on_every_multiplier(DenseFormat(), lengths, mac)};
  }
  const double zeros = share_of_zeros(weights);
  std::vector<WeightFormat> results;
  for (const Format& format : formats_to_try(weights, zeros, options)) {
    results.push_back(on_every_multiplier(format, lengths, mac));
    const auto* csc = std::get_if<CscFormat>(&format);
    if (csc && 100 * zeros > csc->threshold_percent) {
      results.back().busiest_macs =
          busiest_without_zeros(view_of(weights.tensor, weights.zero), mac);
    }
  }
  return results;
}

uint64_t packed_tile_bytes(const Argument& weights, const Format& format, int64_t kernels) {
  const Tensor& all = weights.tensor;
  uint64_t bytes = 0;
  for (int64_t first = 0; first < all.shape[0]; first += kernels) {
    const View tile =
        view_of(slice(all, 0, first, std::min(kernels, all.shape[0] - first)), weights.zero);
    const uint64_t worst = worst_case_bytes(format, tile.type, tile.shape);
    // The size of an `nm` image does not depend on its values.
    if (kind_of(format) == FormatKind::nm) return worst;
    bytes = std::max(bytes, packed_bytes(tile, format).value_or(worst));
  }
  return bytes;
}

double share_of_zeros(const Argument& constant) {
  const int64_t elements = constant.tensor.elements();
  const auto nonzero = static_cast<int64_t>(count_nonzero(view_of(constant.tensor, constant.zero)));
  return elements == 0 ? 0 : static_cast<double>(elements - nonzero) / elements;
}

}  // namespace lacuna::onnx
