#include "tools/cli/workload_options.h"

namespace lacuna::cli {

void compile_command(const CompileOptions& options) {
  const WorkloadOptions build = workload_options(options);
  compile_onnx(options.file, build.machine, onnx_options(build)).save(options.output_folder);
}

}  // namespace lacuna::cli
