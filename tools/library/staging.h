// The assembler is another process, so what it needs from this one's memory goes by way of files.
#pragma once

#include <map>

#include "assembler/assembler.h"
#include "assembler/tensor_files/host_tensor.h"

namespace lacuna {

/// `build_program` with more inputs, which lie in memory. Messages call each one `<NAME>`.
Assembly build_program(const std::vector<std::string>& files, AssemblyOptions options,
                       const std::map<std::string, HostTensor>& given);

}  // namespace lacuna
