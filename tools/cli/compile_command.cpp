#include "tools/cli/workload_options.h"

namespace lacuna::cli {

void compile_command(const CompileOptions& options) {
  compile_model(options.file, workload_options(options)).save(options.output_folder);
}

}  // namespace lacuna::cli
