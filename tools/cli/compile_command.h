#pragma once

#include "tools/cli/commands.h"
#include "tools/onnx/compiler.h"

namespace lacuna::cli {

/// Compiles a .onnx file as the flags -D, --in, --weights and --prune ask.
CompiledModel compile_model(const std::string& file, const AssemblyOptions& assembly,
                            const ModelOptions& model, const MachineConfig& machine);

}  // namespace lacuna::cli
