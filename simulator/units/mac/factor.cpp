#include "simulator/units/mac/factor.h"

#include "isa/abi.h"
#include "isa/error.h"

namespace lacuna::mac {
namespace {

// The densities, as divisors, at which walking indices and a dense kernel take about as long.
constexpr uint64_t float_break_even = 4;
constexpr uint64_t integer_break_even = 16;
constexpr uint64_t both_sparse_break_even = 48;

/// Expanding is justified at any density if it takes no more than this, and is faster.
constexpr uint64_t harmless_expansion_bytes = uint64_t{32} << 20;
/// So few rows take about as much room as the indices of their columns would.
constexpr size_t least_sparse_positions = 16;

constexpr uint64_t never = UINT64_MAX;

uint64_t break_even(const Job& job) { return job.is_float ? float_break_even : integer_break_even; }

struct Expansion {
  DenseTensor tensor;

  size_t bytes() const { return tensor.bytes.size(); }
};

}  // namespace

template <typename Derive>
std::shared_ptr<const SparseLists> Factor::lists(uint32_t variant, Derive derive) const {
  // Windows depend on the kernel's size too, which the cache's key does not hold.
  if (job_.convolution && role_ == Role::activations)
    return std::make_shared<SparseLists>(derive());
  return cached<SparseLists>(variant, derive);
}

Factor Factor::weights(DerivedCache& cache, const Job& job, const Operand& w) {
  return {cache, job, w, Role::weights, job.kernels == 1 ? never : break_even(job)};
}

Factor Factor::activations(DerivedCache& cache, const Job& job, const Operand& x,
                           const Factor& weights) {
  // Activations seldom stay in the cache, so sorting them has to pay off at once.
  uint64_t sparse_below = 2 * break_even(job);
  if (bytes_of(x.type(), x.shape().elements()) <= harmless_expansion_bytes) {
    if (weights.sparse() != nullptr) sparse_below = both_sparse_break_even;
    if (job.positions < least_sparse_positions) sparse_below = never;
  }
  if (job.depth == 0) sparse_below = never;
  // A value appears in the window of each tap.
  if (job.convolution && sparse_below != never) sparse_below *= job.convolution->taps();
  return {cache, job, x, Role::activations, sparse_below};
}

Factor::Factor(DerivedCache& cache, const Job& job, const Operand& operand, Role role,
               uint64_t sparse_below)
    : cache_(cache),
      job_(job),
      operand_(operand),
      role_(role),
      is_compressed_(operand.format() == FormatKind::csc && is_compressed_csc(operand.image)) {
  if (!is_compressed_ ||
      count_nonzero(operand.image) >= operand.shape().elements() / sparse_below) {
    return;
  }
  sparse_ = lists(0, [&] {
    return (role == Role::weights ? weight_columns : activation_columns)(operand.image, job);
  });
}

std::shared_ptr<const SparseLists> Factor::sparse_rows() const {
  return lists(1, [&] { return rows_from_columns(*sparse_, job_, rows()); });
}

Matrices Factor::make_dense() {
  const bool is_packed = operand_.descriptor.is_packed();
  if (!is_packed) {
    if (const auto in_place = as_matrices(operand_.view(), job_, role_)) return *in_place;
  }
  const auto lay_out = [&] {
    const uint64_t bytes = bytes_of(operand_.type(), operand_.shape().elements());
    if (bytes > abi::max_program_bytes) {
      fail("spmac would need {} bytes to lay out {}, but the limit is {}; multiply it in parts",
           bytes, to_string(operand_), abi::max_program_bytes);
    }
    Expansion copy{{operand_.type(), operand_.shape(), operand_.zero()}};
    if (is_packed) {
      expand(operand_.image, copy.tensor.view());
    } else {
      copy_elements(copy.tensor.view(), operand_.view());
    }
    return copy;
  };
  // Weights are cached further on, as panels.
  const auto copy = is_packed && role_ == Role::activations
                        ? cached<Expansion>(0, lay_out)
                        : std::make_shared<const Expansion>(lay_out());
  dense_storage_ = copy;
  return *as_matrices(copy->tensor.view(), job_, role_);
}

}  // namespace lacuna::mac
