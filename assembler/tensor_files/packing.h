// Packing a tensor that no program declares, as `lacuna pack` does.
#pragma once

#include "assembler/tensor_files/host_tensor.h"

namespace lacuna {

/// How to read a tensor's numbers. What is left out follows the tensor itself.
struct ElementChoice {
  std::optional<ElementType> type;
  std::optional<int64_t> zero;
};

/// The declaration that suits the tensor. Its own type is kept if Lacuna has it. Other integers
/// become i32, and so does f64 if it holds only integers and f32 would round one; else it is f32.
Descriptor declaration_for(const HostTensor& tensor, const ElementChoice& choice);

/// Booleans are packed as u8, unless the format is `dense`.
HostImage pack_tensor(const HostTensor& tensor, const Format& format, const ElementChoice& choice,
                      Pruning pruning);

}  // namespace lacuna
