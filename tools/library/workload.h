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

/// Inputs that lie in memory, by name.
using Tensors = std::map<std::string, HostTensor>;

/// Reads the input files, whose shapes a model may need.
OnnxOptions onnx_options(const WorkloadOptions& options, const Tensors& given = {});

class Workload {
 public:
  /// `files` are source and object files, or one linked ELF file, or one .onnx model. `given`
  /// shapes the program as the options' inputs do. It is not kept, so pass it to `load_inputs` too.
  Workload(const std::vector<std::string>& files, const WorkloadOptions& options = {},
           const Tensors& given = {});

  /// Whether it was built for inputs like these, and for such a machine. Packed inputs may still
  /// turn out too dense for their room, or fail `has_true_sizes`.
  bool suits(const Tensors& given, const MachineConfig& machine) const;

  const std::shared_ptr<const Program>& program() const { return program_; }
  /// Diagnostics that did not stop the build, ready to print.
  const std::string& warnings() const { return warnings_; }

  /// By its name in the program, or in the model. Raises an Error if there is none.
  const DeclaredTensor& tensor(const std::string& name) const;

  /// Gives a new machine the inputs and weights that are not built into the program, and
  /// `given`.
  void load_inputs(Machine& machine, const Tensors& given = {}) const;

  /// Whether each `sizeof` in the source is what a new build for the loaded inputs would have.
  bool has_true_sizes(const Machine& machine) const;

 private:
  void assemble(const std::vector<std::string>& files, AssemblyOptions options,
                const Tensors& given);
  void compile(const std::string& model_file, const WorkloadOptions& options, const Tensors& given);
  void open_linked(const std::string& file, const AssemblyOptions& options);

  std::shared_ptr<const Program> program_;
  std::string warnings_;
  /// The program's names for a model's inputs and outputs.
  std::map<std::string, std::string> tensor_names_;
  /// The file for each tensor that has yet to be loaded.
  std::map<std::string, std::string> initialisers_;
  std::map<std::string, std::string> inputs_;
  std::vector<std::string> measured_inputs_;
  /// Of the given inputs; nothing for a linked program, whose shapes are its own.
  std::optional<std::map<std::string, Shape>> shapes_;
  /// For a model: the machine that it is tiled for, and the given inputs that became part of it.
  std::optional<MachineConfig> tiled_for_;
  std::map<std::string, std::string> compiled_in_;
  /// A model's dense weights, which need not pass through the assembler and the linker.
  std::vector<CompiledModel::Weights> weights_;
};

/// Converts and packs `value` to suit the tensor.
void write_tensor(Machine& machine, const DeclaredTensor& tensor, const HostTensor& value);
/// A dense tensor's elements may refer to the machine's memory.
HostTensor read_tensor(const Machine& machine, const DeclaredTensor& tensor);

}  // namespace lacuna
