#pragma once

#include "tools/onnx/schedule/schedule.h"

namespace lacuna::onnx {

CompiledModel write_program(const LoweredGraph& graph, const Schedule& schedule,
                            const MachineConfig& machine, const OnnxOptions& options);

}  // namespace lacuna::onnx
