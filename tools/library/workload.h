// A user's program, from whatever files it comes in, ready to run any number of times.
#pragma once

#include <map>

#include "assembler/assembler.h"
#include "assembler/tensor_files/host_tensor.h"
#include "simulator/core/machine.h"
#include "tools/onnx/compiler.h"

namespace lacuna {

struct WorkloadOptions {
  AssemblyOptions assembly;
  /// For a .onnx model: the machine to tile it for, a format to force on its weights, and whether
  /// that format may drop values.
  MachineConfig machine;
  std::optional<Format> weights;
  bool prune = false;
};

CompiledModel compile_model(const std::string& model_file, const WorkloadOptions& options);

class Workload {
 public:
  /// `files` are source and object files, or one linked ELF file, or one .onnx model.
  Workload(const std::vector<std::string>& files, const WorkloadOptions& options = {});

  const std::shared_ptr<const Program>& program() const { return program_; }
  /// Diagnostics that did not stop the build, ready to print.
  const std::string& warnings() const { return warnings_; }

  /// By its name in the program, or in the model. Raises an Error if there is none.
  const DeclaredTensor& tensor(const std::string& name) const;

  /// Gives a new machine those of the options' inputs that are not built into the program.
  void load_inputs(Machine& machine) const;

 private:
  void assemble(const std::vector<std::string>& files, AssemblyOptions options);
  void compile(const std::string& model_file, const WorkloadOptions& options);
  void open_linked(const std::string& file, const AssemblyOptions& options);

  std::shared_ptr<const Program> program_;
  std::string warnings_;
  /// The program's names for a model's inputs and outputs.
  std::map<std::string, std::string> tensor_names_;
  /// The file for each tensor that has yet to be loaded.
  std::map<std::string, std::string> inputs_;
};

/// Converts and packs `value` to suit the tensor.
void write_tensor(Machine& machine, const DeclaredTensor& tensor, const HostTensor& value);
/// A dense tensor's elements may refer to the machine's memory.
HostTensor read_tensor(const Machine& machine, const DeclaredTensor& tensor);

}  // namespace lacuna
