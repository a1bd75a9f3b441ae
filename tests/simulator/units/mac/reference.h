// The definition of `spmac` and of its work, as plain loops over every product.
#pragma once

#include <cmath>
#include <map>
#include <vector>

#include "isa/descriptor.h"
#include "isa/formats/image.h"
#include "isa/numeric.h"
#include "simulator/units/work.h"

namespace lacuna::reference {

struct Problem {
  DenseTensor x;
  DenseTensor w;
  Window window;
  /// What each sum starts from, in the results' shape.
  DenseTensor start;
};

struct Answer {
  std::vector<uint32_t> sums;
  uint64_t dense_macs = 0;
  uint64_t effectual_macs = 0;
  uint64_t overflowed_sums = 0;
  /// For each weight, the activations that it meets, and those of them that are not zero.
  std::vector<uint64_t> activations;
  std::vector<uint64_t> nonzero_activations;
};

inline std::vector<double> values_of(const DenseTensor& tensor) {
  std::vector<double> values(tensor.shape.elements());
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = load_value(tensor.type, tensor.bytes.data(), i) - tensor.zero;
  }
  return values;
}

/// Calls `term(activation, weight)` with the indices of each term of one sum, in order. Padding has
/// the index -1.
template <typename Term>
void for_each_term(const Problem& problem, size_t position, size_t kernel, Term term) {
  const Shape& x = problem.x.shape;
  const Shape& w = problem.w.shape;
  const Shape& y = problem.start.shape;
  const size_t channels = w.columns();
  if (w.rank < 4) {
    const size_t batch = w.rank == 3 ? position / x[1] : 0;
    for (size_t k = 0; k < channels; ++k) {
      term(position * channels + k, (batch * y.columns() + kernel) * channels + k);
    }
    return;
  }
  if (channels == 0) return;
  const Window& window = problem.window;
  const int64_t height = x[x.rank - 3];
  const int64_t width = x[x.rank - 2];
  const int64_t across = position % y[y.rank - 2];
  const int64_t down = position / y[y.rank - 2] % y[y.rank - 3];
  const int64_t image = position / y[y.rank - 2] / y[y.rank - 3];
  const size_t group = kernel / (w[0] / (x.columns() / channels));
  size_t weight = kernel * w.product(1, 4);
  for (int64_t i = 0; i < w[1]; ++i) {
    for (int64_t j = 0; j < w[2]; ++j) {
      const int64_t line = down * window.stride[0] + i * window.dilation[0] - window.pad_before[0];
      const int64_t pixel =
          across * window.stride[1] + j * window.dilation[1] - window.pad_before[1];
      const bool inside = line >= 0 && line < height && pixel >= 0 && pixel < width;
      const int64_t first =
          ((image * height + line) * width + pixel) * x.columns() + group * channels;
      for (size_t c = 0; c < channels; ++c) term(inside ? first + c : -1, weight++);
    }
  }
}

inline Answer solve(const Problem& problem) {
  const std::vector<double> x = values_of(problem.x);
  const std::vector<double> w = values_of(problem.w);
  const std::vector<double> start = values_of(problem.start);
  const bool floats = is_float(problem.x.type);
  const size_t kernels = problem.start.shape.columns();
  Answer answer;
  answer.activations.resize(w.size());
  answer.nonzero_activations.resize(w.size());
  for (size_t result = 0; result < start.size(); ++result) {
    auto real = static_cast<float>(start[result]);
    int64_t whole = floats ? 0 : static_cast<int64_t>(start[result]);
    for_each_term(problem, result / kernels, result % kernels, [&](int64_t at, size_t weight) {
      ++answer.dense_macs;
      ++answer.activations[weight];
      if (at < 0 || x[at] == 0) return;
      ++answer.nonzero_activations[weight];
      if (w[weight] == 0) return;
      ++answer.effectual_macs;
      if (floats) {
        real = std::fma(static_cast<float>(x[at]), static_cast<float>(w[weight]), real);
      } else {
        whole += static_cast<int64_t>(x[at] * w[weight]);
      }
    });
    answer.sums.push_back(floats ? std::bit_cast<uint32_t>(real == 0 ? 0 : canonical(real))
                                 : static_cast<uint32_t>(whole));
    if (whole != static_cast<int32_t>(whole)) ++answer.overflowed_sums;
  }
  return answer;
}

/// The products issued to each multiplier that gets any. `w_image` is empty for dense weights.
inline std::map<std::pair<size_t, size_t>, uint64_t> multiplier_loads(const Problem& problem,
                                                                      const Answer& answer,
                                                                      MacGrid grid,
                                                                      bool x_is_compressed,
                                                                      ByteSpan w_image) {
  std::map<std::pair<size_t, size_t>, uint64_t> loads;
  if (answer.dense_macs == 0) return loads;
  const std::vector<uint64_t>& met =
      x_is_compressed ? answer.nonzero_activations : answer.activations;
  const Shape& shape = problem.w.shape;
  const FormatKind format = w_image.empty() ? FormatKind::dense : read_header(w_image).format;
  if (format == FormatKind::nm) {
    const auto stored = nm_stored_lengths(w_image);
    const Buffer<uint32_t> origins = nm_origins(w_image);
    const size_t taps = std::min(stored[1], shape.product(1, shape.rank - 1));
    const size_t channels = std::min<size_t>(stored[2], shape.columns());
    for (size_t n = 0; n < std::min<size_t>(stored[0], shape[0]); ++n) {
      for (size_t k = 0; k < taps * channels; ++k) {
        const uint32_t origin = origins[(n * stored[1] + k / channels) * stored[2] + k % channels];
        const uint64_t for_padding = x_is_compressed ? 0 : met[0];
        loads[{n % grid.rows, k % grid.columns}] +=
            origin == UINT32_MAX ? for_padding : met[origin];
      }
    }
    return loads;
  }
  const bool skips = format == FormatKind::csc && is_compressed_csc(w_image);
  const std::vector<double> w = values_of(problem.w);
  const size_t depth = shape.rank == 4 ? shape.product(1, 4) : shape.columns();
  const size_t kernels = problem.start.shape.columns();
  for (size_t i = 0; i < w.size(); ++i) {
    if (!skips || w[i] != 0) {
      loads[{i / depth % kernels % grid.rows, i % depth % grid.columns}] += met[i];
    }
  }
  return loads;
}

}  // namespace lacuna::reference
