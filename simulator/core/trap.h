#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "isa/descriptor.h"
#include "isa/error.h"

namespace lacuna {

struct Core;

/// The program did something that the ISA forbids. The machine stands before the instruction.
class Trap : public Diagnostics {
 public:
  enum class Kind : uint8_t { operands, memory, illegal_instruction, breakpoint, limit };

  Trap(Kind kind, const std::string& report) : Diagnostics(report), kind(kind) {}

  Kind kind;
};

/// If the next instruction is in the runtime for C: the program's own call that led there.
std::optional<uint32_t> call_into_runtime(const Core& core);

/// "file:line:column: SEVERITY: MESSAGE" for the next instruction, then its source line, and what
/// each register that it reads holds.
std::string report_at_instruction(const Core& core, std::string_view severity,
                                  std::string_view message);

/// "x, i8[4, 8] at 0x00012000" and whatever else sets the view apart.
std::string describe(const Core& core, const Descriptor& descriptor);

}  // namespace lacuna
