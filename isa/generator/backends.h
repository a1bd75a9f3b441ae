// Each backend turns the description into the text of one generated file.
#pragma once

#include <string>

#include "isa/generator/records.h"

namespace lacuna::generator {

/// isa/opcode.h
std::string opcode_header(const Description& description);
/// The tables and the decoder behind isa/instruction.h.
std::string instruction_tables(const Description& description);

/// The scalar instructions as a list of types, for the interpreter.
std::string scalar_instructions(const Description& description);
/// Cases that call the semantics of the control core's other instructions.
std::string core_dispatch(const Description& description);
/// Cases that call the semantics of the units' instructions.
std::string unit_dispatch(const Description& description);

/// lacuna.h, for C.
std::string intrinsics_header(const Description& description);

/// docs/instructions.md
std::string reference_page(const Description& description);

}  // namespace lacuna::generator
