// A HostTensor in a declared tensor's type, before it is given a format.
#pragma once

#include "assembler/tensor_files/host_tensor.h"

namespace lacuna {

/// Stays as sparse as it came: entries and compressed `csc` images are never expanded.
class Converted {
 public:
  /// Raises an Error if the shape or a value does not suit `declared`.
  Converted(const HostTensor& tensor, const Descriptor& declared);

  /// Calls `function` with a contiguous View or with a SparseTensor.
  template <typename Function>
  auto visit(Function function) const {
    return sparse_ ? function(*sparse_) : function(view_);
  }

 private:
  std::optional<SparseTensor> sparse_;
  View view_;
  /// What `view_` refers to.
  HostArray elements_;
};

}  // namespace lacuna
