// Gives the graph's inputs their shapes, from the model, the user's tensors and -D.
#pragma once

#include "tools/onnx/compiler.h"
#include "tools/onnx/model/graph.h"

namespace lacuna::onnx {

class InputBinder {
 public:
  /// Raises an Error if the options name an input that the graph lacks, or contradict its shape.
  InputBinder(const Graph& graph, const OnnxOptions& options);

  /// A constant if `needs_values` and the user gave them.
  Tensor bind(size_t index, bool needs_values) const;

 private:
  void learn_dimensions(const GraphInput& input, const Dims& shape);
  Dims declared_shape(const GraphInput& input) const;

  const Graph& graph_;
  std::map<std::string, int64_t> dimensions_;
  /// For each input, the user's tensor if there is one.
  std::vector<const HostTensor*> given_;
};

}  // namespace lacuna::onnx
