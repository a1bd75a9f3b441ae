// Tensors and data as source text, for the disassembler.
#pragma once

#include <string>

#include "isa/formats/format.h"

namespace lacuna {

/// The directive with every attribute but the initialiser and `at=`.
std::string tensor_directive(const std::string& name, const Descriptor& tensor,
                             const Format& format);

/// An initialiser that gives exactly these bytes: a list if that is short and can, or else `hex`.
std::string initialiser_of(const Descriptor& tensor, ByteSpan storage);

/// Lines of `.byte` and `.zero`.
std::string data_directives(ByteSpan bytes);

}  // namespace lacuna
