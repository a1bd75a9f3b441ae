#include "simulator/units/mac/matrices.h"

namespace lacuna::mac {
namespace {

/// The stride of the axes in [first, last) seen as one, if they have one. A single element's is 1.
std::optional<int64_t> joint_stride(const View& view, unsigned first, unsigned last) {
  if (last == first + 1) return view.shape[first] == 1 ? 1 : view.strides[first];
  int64_t stride = 1;
  int64_t length = 1;
  for (unsigned axis = last; axis-- > first; length *= view.shape[axis]) {
    if (view.shape[axis] == 1) continue;
    if (length == 1) stride = view.strides[axis];
    if (view.strides[axis] != stride * length) return std::nullopt;
  }
  return stride;
}

}  // namespace

std::optional<Matrices> as_matrices(const View& view, const Job& job, Role role) {
  const int64_t element_bytes = bits_of(view.type) / 8;
  if (job.convolution && role == Role::activations) {
    if (!view.is_contiguous()) return std::nullopt;
    const Convolution& windows = *job.convolution;
    return Matrices{rows_at(view.data, windows.channels * element_bytes),
                    static_cast<ptrdiff_t>(windows.group_channels * element_bytes), view.type,
                    view.zero, &windows};
  }

  const bool holds_kernels = job.convolution && role == Role::weights;
  const unsigned first_column_axis = holds_kernels ? 1 : view.shape.rank - 1;
  const auto row_stride = joint_stride(view, job.is_batched ? 1 : 0, first_column_axis);
  if (!row_stride || joint_stride(view, first_column_axis, view.shape.rank) != 1) {
    return std::nullopt;
  }
  // The groups of a convolution follow one another down the weights, and along the results.
  const int64_t group_stride =
      static_cast<int64_t>(job.kernels) * (holds_kernels ? *row_stride : 1);
  return Matrices{{view.data, *row_stride * element_bytes},
                  (job.is_batched ? view.strides[0] : group_stride) * element_bytes,
                  view.type,
                  view.zero};
}

}  // namespace lacuna::mac
