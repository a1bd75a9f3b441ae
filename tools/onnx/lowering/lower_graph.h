#pragma once

#include "tools/onnx/compiler.h"
#include "tools/onnx/lowering/step.h"

namespace lacuna::onnx {

/// The steps refer to the graph's nodes. An Error lists everything that cannot be compiled.
LoweredGraph lower_graph(const Graph& graph, const OnnxOptions& options);

}  // namespace lacuna::onnx
