#include "simulator/timing/machine_config.h"
#include "tests/fuzz/fuzz.h"
#include "tools/onnx/compiler.h"

void lacuna::fuzz(ByteSpan input) { compile_onnx(input, LACUNA_FUZZ_FOLDER, MachineConfig{}, {}); }
