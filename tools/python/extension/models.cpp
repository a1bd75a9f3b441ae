// What Python needs to know of an ONNX model before it is compiled.

#include <llvm/Support/Path.h>

#include "isa/error.h"
#include "isa/files.h"
#include "tools/onnx/model/graph.h"
#include "tools/python/extension/bindings.h"

namespace lacuna::python {
namespace {

std::vector<onnx::GraphInput> read_inputs(const std::string& path) {
  const ReleasedGil released;
  const FileContents contents = read_file(path);
  try {
    return onnx::read_graph(contents.bytes, llvm::sys::path::parent_path(path).str()).inputs;
  } catch (const Error& error) {
    fail("{}: {}", path, error.what());
  }
}

nb::list model_inputs(const nb::bytes& path) {
  nb::list inputs;
  for (const onnx::GraphInput& input : read_inputs(path.c_str())) {
    nb::list symbols;
    for (const onnx::Dimension& dimension : input.shape.value_or(std::vector<onnx::Dimension>())) {
      if (!dimension.symbol.empty()) symbols.append(to_python(dimension.symbol));
    }
    inputs.append(nb::make_tuple(to_python(input.name), symbols));
  }
  return inputs;
}

}  // namespace

void bind_models(nb::module_& module) { module.def("model_inputs", model_inputs); }

}  // namespace lacuna::python
