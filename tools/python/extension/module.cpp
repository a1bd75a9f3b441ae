// The module itself, with its exceptions, machine parameters and profiles.

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Signals.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>
#include <unistd.h>

#include "simulator/core/trap.h"
#include "simulator/profile/reports.h"
#include "tools/python/extension/bindings.h"

namespace lacuna::python {
namespace {

void raise(const char* type, const Error& error) {
  PyErr_SetObject(nb::module_::import_("lacuna.errors").attr(type).ptr(),
                  to_python(llvm::StringRef(error.what()).rtrim()).ptr());
}

void translate(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const Trap& trap) {
    raise("Trap", trap);
  } catch (const Diagnostics& diagnostics) {
    raise("SourceError", diagnostics);
  } catch (const Error& error) {
    raise("Error", error);
  }
}

void bind_config(nb::module_& module) {
  nb::class_<MachineConfig>(module, "MachineConfig")
      .def_static("load",
                  [](const nb::bytes& name, const std::vector<std::string>& settings) {
                    return load_machine(name.c_str(), settings);
                  })
      .def_static("parse", parse_machine, ReleasesGil())
      .def("items", keys_of)
      .def("to_toml", to_toml);
  module.def("preset_names", preset_names);
}

/// A sweep's threads make a report for each point, and must not queue for the GIL meanwhile.
template <typename... Options>
auto without_gil(std::string (*report)(const Profile&, Options...)) {
  return [=](const Profile& profile, Options... options) {
    return to_python([&] {
      const ReleasedGil released;
      return report(profile, options...);
    }());
  };
}

void bind_profile(nb::module_& module) {
  nb::class_<Profile>(module, "Profile")
      .def_static("empty", [] { return Profile(); })
      .def("to_text", without_gil(to_text))
      .def("to_json", without_gil(to_json))
      .def("to_html", without_gil(to_html))
      .def("to_callgrind", without_gil(to_callgrind));
}

}  // namespace

nb::str to_python(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), text.size(), "replace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

ReleasedGil::~ReleasedGil() {
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {
    // Python is exiting, and unwinds this thread to end it. C++ does not allow that, so it waits.
    while (true) pause();
  }
}

KeepsSignals::~KeepsSignals() {
  if (--writers_ == 0) llvm::sys::unregisterHandlers();
}

}  // namespace lacuna::python

NB_MODULE(_core, module) {
  using namespace lacuna::python;
  // Threads that Python leaves running at exit still hold objects, which is no leak.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate);
  module.attr("version") = LACUNA_VERSION;
  bind_config(module);
  bind_profile(module);
  bind_tensors(module);
  bind_machines(module);
  bind_models(module);
}
