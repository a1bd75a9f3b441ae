#include "tools/onnx/operators/operator.h"

namespace lacuna::onnx {

const Operator* find_operator(std::string_view name) {
  for (const auto family :
       {activation_operators, arithmetic_operators, constant_operators, einsum_operators,
        movement_operators, normalisation_operators, pooling_operators, product_operators,
        quantised_operators, reduction_operators, resize_operators, view_operators}) {
    for (const Operator& known : family()) {
      if (known.name == name) return &known;
    }
  }
  return nullptr;
}

}  // namespace lacuna::onnx
