#pragma once

#include "tools/onnx/emit/declarations.h"
#include "tools/onnx/emit/listing.h"

namespace lacuna::onnx {

/// Writes a nest's loops and instructions. The names of its tensors and labels start with `prefix`.
void write_nest(const Nest& nest, const std::string& prefix, Declarations& declarations,
                Listing& code);

/// The definitions of the macros that `code` uses.
std::string macros_for(std::string_view code);

}  // namespace lacuna::onnx
