#include "simulator/units/mac/sparse_lists.h"

#include <numeric>

#include "isa/abi.h"
#include "isa/error.h"
#include "simulator/units/mac/staging.h"

namespace lacuna::mac {
namespace {

/// The image's own columns, which are channels.
SparseLists read_channels(ByteSpan image, const Job& job) {
  SparseTensor tensor = read_columns(image);
  const size_t count = tensor.rows.size();
  SparseLists channels{std::move(tensor.column_starts), std::move(tensor.rows),
                       Buffer<uint32_t>(count)};
  channels.starts.resize(size_t{tensor.shape.columns()} + 1, 0);
  encode_rows(rows_at(channels.values.data(), 0), rows_at(tensor.values.data(), 0), 1, count,
              {.type = tensor.type, .zero = tensor.zero}, wide_encoding(job));
  return channels;
}

/// A counting sort into `lists` new lists. `place(index, list, put)` calls `put(new_index,
/// new_list)` for each place that a value goes to.
template <typename Place>
SparseLists rearrange(const SparseLists& source, size_t lists, Place place) {
  const auto for_each_place = [&](auto visit) {
    for (size_t list = 0; list < source.lists(); ++list) {
      const Span values = source.list(list);
      for (size_t at = values.begin; at < values.end; ++at) {
        place(source.indices[at], list, [&](size_t index, size_t to) { visit(index, to, at); });
      }
    }
  };
  SparseLists sorted{Buffer<uint32_t>(lists + 1, 0)};
  for_each_place([&](size_t, size_t list, size_t) { ++sorted.starts[list + 1]; });
  const uint64_t count = std::accumulate(sorted.starts.begin(), sorted.starts.end(), uint64_t{0});
  if (count > abi::max_tensor_bytes) {
    fail("the windows hold {} values that are not zero, but the limit is {}; convolve in parts",
         count, abi::max_tensor_bytes);
  }
  sorted.indices.resize(count);
  sorted.values.resize(count);
  // Each list's end starts out as its beginning, and moves on as the list fills.
  std::exclusive_scan(sorted.starts.begin(), sorted.starts.end(), sorted.starts.begin(), 0U);
  for_each_place([&](size_t index, size_t list, size_t from) {
    const size_t to = sorted.starts[list + 1]++;
    sorted.indices[to] = index;
    sorted.values[to] = source.values[from];
  });
  return sorted;
}

/// Calls `visit(position, tap)` for each pair that reads index `place`.
template <typename Visitor>
void for_each_reader(const Slide& slide, size_t place, Visitor visit) {
  const size_t padded = place + slide.pad;
  for (size_t tap = 0; tap < slide.taps && tap * slide.dilation <= padded; ++tap) {
    const size_t start = padded - tap * slide.dilation;
    if (start % slide.stride == 0 && start / slide.stride < slide.positions) {
      visit(start / slide.stride, tap);
    }
  }
}

}  // namespace

SparseLists weight_columns(ByteSpan image, const Job& job) {
  SparseLists channels = read_channels(image, job);
  if (!job.convolution) return channels;
  const size_t taps = job.convolution->taps();
  const size_t group_channels = job.convolution->group_channels;
  return rearrange(channels, job.columns(), [&](size_t row, size_t channel, auto put) {
    const size_t kernel = row / taps;
    put(kernel % job.kernels,
        kernel / job.kernels * job.depth + row % taps * group_channels + channel);
  });
}

SparseLists activation_columns(ByteSpan image, const Job& job) {
  SparseLists channels = read_channels(image, job);
  if (!job.convolution) return channels;
  const Slide& vertical = job.convolution->vertical;
  const Slide& horizontal = job.convolution->horizontal;
  const size_t group_channels = job.convolution->group_channels;
  return rearrange(channels, job.columns(), [&](size_t pixel, size_t channel, auto put) {
    const size_t line = pixel / horizontal.length;
    const size_t lines_before = line / vertical.length * vertical.positions;
    const size_t column = channel / group_channels * job.depth + channel % group_channels;
    for_each_reader(vertical, line % vertical.length, [&](size_t down, size_t tap_down) {
      for_each_reader(horizontal, pixel % horizontal.length, [&](size_t across, size_t tap_across) {
        put((lines_before + down) * horizontal.positions + across,
            column + (tap_down * horizontal.taps + tap_across) * group_channels);
      });
    });
  });
}

SparseLists rows_from_columns(const SparseLists& columns, const Job& job, size_t rows) {
  return rearrange(columns, job.products * rows,
                   [&, depth = job.depth](size_t row, size_t column, auto put) {
                     put(column % depth, column / depth * rows + row);
                   });
}

}  // namespace lacuna::mac
