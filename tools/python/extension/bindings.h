// What the parts of the extension module share. lacuna/_core.pyi describes the module.
#pragma once

#include <nanobind/nanobind.h>

#include <string_view>

#include "assembler/tensor_files/host_tensor.h"

namespace lacuna::python {

namespace nb = nanobind;

/// Like nanobind's gil_scoped_release, which aborts if a daemon thread outlives the interpreter.
class ReleasedGil {
 public:
  ReleasedGil() = default;
  ReleasedGil(const ReleasedGil&) = delete;
  ~ReleasedGil();

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

using ReleasesGil = nb::call_guard<ReleasedGil>;

/// A class, since nanobind has its own idea of a variant.
struct Tensor {
  HostTensor value;
};

/// Sources and programs may hold any bytes, and those that are not UTF-8 become U+FFFD.
nb::str to_python(std::string_view text);

/// An array gets elements of its own, and so outlives the file or the machine that it came from.
HostTensor detached(HostTensor tensor);

/// LLVM takes over the process's signals when it writes a file. This gives them back to Python once
/// no thread is writing. Make and destroy it with the GIL held.
class KeepsSignals {
 public:
  KeepsSignals() { ++writers_; }
  KeepsSignals(const KeepsSignals&) = delete;
  ~KeepsSignals();

 private:
  static inline unsigned writers_ = 0;
};

using WritesFiles = nb::call_guard<KeepsSignals, ReleasedGil>;

void bind_tensors(nb::module_& module);
void bind_machines(nb::module_& module);
void bind_models(nb::module_& module);

}  // namespace lacuna::python
