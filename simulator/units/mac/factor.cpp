#include "simulator/units/mac/factor.h"

#include "isa/abi.h"
#include "isa/error.h"
#include "simulator/units/expansion.h"

namespace lacuna::mac {
namespace {

// The densities, as divisors, at which walking indices and a dense kernel take about as long.
constexpr uint64_t float_break_even = 4;
constexpr uint64_t integer_break_even = 16;
constexpr uint64_t both_sparse_break_even = 48;

/// Expanding is justified at any density if it takes no more than this, and is faster.
constexpr uint64_t harmless_expansion_bytes = uint64_t{32} << 20;
/// With fewer, laying out the weights for them would take longer than a dense product.
constexpr size_t least_sparse_positions = 16;

}  // namespace

template <typename Derive>
std::shared_ptr<const SparseLists> Factor::lists(uint32_t variant, Derive derive) const {
  // Windows depend on the kernel's size too, which the cache's key does not hold.
  if (job_.convolution && role_ == Role::activations) {
    return std::make_shared<SparseLists>(derive());
  }
  return cached<SparseLists>(variant, derive);
}

Factor::Factor(DerivedCache& cache, const Job& job, const Operand& operand, Role role)
    : cache_(cache),
      job_(job),
      operand_(operand),
      role_(role),
      is_compressed_(operand.format() == FormatKind::csc && is_compressed_csc(operand.image)),
      dense_(operand.descriptor.is_packed() || job.macs() == 0
                 ? std::nullopt
                 : as_matrices(operand.view(), job, role)) {}

void Factor::keep_sparse_below(uint64_t divisor) {
  const uint64_t elements = operand_.shape().elements();
  const bool can_expand = bytes_of(operand_.type(), elements) <= abi::max_tensor_bytes;
  if (can_expand && count_nonzero(operand_.image) >= elements / divisor) return;
  sparse_ = lists(0, [&] {
    return (role_ == Role::weights ? weight_columns : activation_columns)(operand_.image, job_);
  });
}

std::shared_ptr<const SparseLists> Factor::sparse_rows() const {
  return lists(1, [&] { return rows_from_columns(*sparse_, job_, rows()); });
}

Matrices Factor::make_dense() {
  if (operand_.format() == FormatKind::csc) {
    storage_ = cached_expansion(cache_, operand_);
  } else if (operand_.format() == FormatKind::nm) {
    storage_ = std::make_shared<DenseTensor>(expand(operand_.image));
  } else {
    // Only a view that repeats elements can be this large.
    if (bytes_of(operand_.type(), operand_.shape().elements()) > abi::max_program_bytes) {
      fail(
          "spmac has to copy {} to make it contiguous, but the limit is {} bytes; multiply it in "
          "parts",
          to_string(operand_), abi::max_program_bytes);
    }
    storage_ = std::make_shared<DenseTensor>(
        DenseTensor{operand_.type(), operand_.shape(), operand_.zero()});
    copy_elements(storage_->view(), operand_.view());
  }
  return *as_matrices(storage_->view(), job_, role_);
}

void choose_forms(const Job& job, Factor& x, Factor& w) {
  if (job.macs() == 0) return;
  const uint64_t break_even = job.is_float ? float_break_even : integer_break_even;
  // A single kernel takes about as much room as the starts of its columns would.
  if (w.is_compressed() && job.kernels > 1) w.keep_sparse_below(break_even);
  if (!x.is_compressed()) return;

  // Activations seldom stay in the cache, so sorting them has to pay off at once.
  uint64_t divisor = 2 * break_even;
  if (bytes_of(x.operand().type(), x.operand().shape().elements()) <= harmless_expansion_bytes) {
    if (job.positions < least_sparse_positions) return;
    if (w.sparse() != nullptr) divisor = both_sparse_break_even;
  }
  // A value appears in the window of each tap.
  x.keep_sparse_below(job.convolution ? divisor * job.convolution->taps() : divisor);
}

}  // namespace lacuna::mac
