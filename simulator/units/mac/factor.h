// The activations or the weights of a job, in the form that suits the host. That need not be the
// form that the chip sees: above a few percent density a dense kernel beats walking indices.
#pragma once

#include "simulator/memory/derived_cache.h"
#include "simulator/units/mac/matrices.h"
#include "simulator/units/mac/sparse_lists.h"

namespace lacuna::mac {

class Factor {
 public:
  Factor(DerivedCache& cache, const Job& job, const Operand& operand, Role role);

  const Operand& operand() const { return operand_; }
  /// Of each product's matrix.
  size_t rows() const { return role_ == Role::weights ? job_.kernels : job_.positions; }
  /// Whether it is a compressed `csc` image, whose zeros the chip skips.
  bool is_compressed() const { return is_compressed_; }

  /// Makes a compressed factor `sparse` if fewer than one in `divisor` elements are values, or
  /// if it is too large to expand.
  void keep_sparse_below(uint64_t divisor);
  /// Its columns, if the values are too few to justify `dense`, or else null.
  const SparseLists* sparse() const { return sparse_.get(); }
  std::shared_ptr<const SparseLists> sparse_rows() const;
  /// Expands or copies the operand on the first call, if it has to. Not for several threads.
  const Matrices& dense() {
    if (!dense_) dense_ = make_dense();
    return *dense_;
  }

  /// Whether deriving from it anew is cheaper than keeping what was derived.
  bool is_small() const {
    return !operand_.descriptor.is_packed() && rows() * job_.columns() <= small_elements;
  }

  /// What `derive()` makes of this operand in its present role, kept until the operand is written.
  /// `variant` has 32 bits to tell apart results of one type.
  template <typename T, typename Derive>
  std::shared_ptr<const T> cached(uint32_t variant, Derive&& derive) const {
    const uint64_t use = job_.products * 2 + (role_ == Role::weights ? 1 : 0);
    return cache_.find_or_derive<T>(operand_.descriptor, operand_.range, use << 32 | variant,
                                    derive);
  }

 private:
  static constexpr size_t small_elements = 4096;

  template <typename Derive>
  std::shared_ptr<const SparseLists> lists(uint32_t variant, Derive derive) const;
  Matrices make_dense();

  DerivedCache& cache_;
  const Job& job_;
  const Operand& operand_;
  Role role_;
  bool is_compressed_;
  std::shared_ptr<const SparseLists> sparse_;
  std::optional<Matrices> dense_;
  std::shared_ptr<const DenseTensor> storage_;
};

/// Decides for each factor whether it is `sparse` or `dense` on the host.
void choose_forms(const Job& job, Factor& x, Factor& w);

}  // namespace lacuna::mac
