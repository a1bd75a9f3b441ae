// The ONNX compiler's whole interface: a model goes in, and assembly and weights come out.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "assembler/tensor_files/host_tensor.h"

namespace lacuna {

struct MachineConfig;

struct OnnxOptions {
  /// The lengths of symbolic dimensions.
  std::map<std::string, int64_t> definitions;
  /// Inputs, by ONNX name or as `input0`, `input1`, ... Their shapes give symbolic dimensions. One
  /// that decides a shape, an axis or a scale becomes part of the program.
  std::map<std::string, HostTensor> inputs;
  /// One format for all weights; nothing to choose for each layer.
  std::optional<Format> weights;
  /// Lets an `nm` format in `weights` drop values.
  bool prune = false;
  /// Declares weights without their files, for a caller that supplies them from memory.
  bool defer_weights = false;
};

struct CompiledModel {
  static constexpr std::string_view source_file = "model.s";

  /// An input or output of the graph.
  struct Port {
    std::string onnx_name;
    /// `input0`, `output0` and so on: the name of the program's tensor.
    std::string tensor;
    /// The program was compiled for this input's values, and has no tensor for it.
    bool compiled_in = false;
  };

  struct Weights {
    std::string tensor;
    /// Whether the program packs them; `elements` are dense either way.
    bool is_packed = false;
    ElementType type = ElementType::f32;
    Shape shape;
    ByteSpan elements;
    /// Keeps `elements` alive.
    std::shared_ptr<const void> owner;

    /// Relative to the source file.
    std::string file() const { return tensor + ".npy"; }
    HostTensor values() const;
  };

  std::string source;
  std::vector<Weights> weights;
  std::vector<Port> inputs;
  std::vector<Port> outputs;

  /// The program's name for the input or output with this ONNX name. Any other name, such as
  /// `output0` or a register's, is returned as it is.
  std::string tensor_for(const std::string& name) const;
  /// The same for an input to be loaded; nothing if it is compiled in.
  std::optional<std::string> input_tensor_for(const std::string& name) const;

  /// Writes the source and the weights, all or none, and returns the source file's path.
  std::string save(const std::string& folder) const;
};

/// An Error lists every node that cannot be compiled.
CompiledModel compile_onnx(const std::string& path, const MachineConfig& machine,
                           const OnnxOptions& options);

/// Compiles the bytes of a model, whose external data lies in `folder`.
CompiledModel compile_onnx(ByteSpan model, const std::string& folder, const MachineConfig& machine,
                           const OnnxOptions& options);

}  // namespace lacuna
