// The calls from the simulator to each instruction's semantics. A record whose function is missing,
// or takes other operands, fails to compile.

#include <fmt/format.h>

#include "isa/generator/backends.h"

namespace lacuna::generator {
namespace {

/// Turns "f" or "f(constant)" into a call, with the constant between `context` and `operands`.
std::string call(const std::string& semantics, std::vector<std::string> context,
                 const std::vector<std::string>& operands) {
  const size_t open = semantics.find('(');
  if (open != std::string::npos) {
    context.push_back(semantics.substr(open + 1, semantics.size() - open - 2));
  }
  context.insert(context.end(), operands.begin(), operands.end());
  return fmt::format("{}({})", semantics.substr(0, open), fmt::join(context, ", "));
}

/// `operands` has an accessor named after each kind of operand.
std::string access(const InstructionRecord& instruction, size_t index) {
  const std::string& kind = instruction.operands[index].kind;
  return fmt::format("operands.{}({})", kind.starts_with("tensor") ? "tensor" : kind, index);
}

}  // namespace

std::string scalar_instructions(const Description& description) {
  std::vector<std::string> entries;
  for (const InstructionRecord& instruction : description.instructions) {
    if (instruction.form.empty()) continue;
    entries.push_back(fmt::format("  ScalarInstruction<Opcode::{}, Form::{}, {}>", instruction.name,
                                  instruction.form, instruction.semantics));
  }
  return fmt::format("{}\n", fmt::join(entries, ",\n"));
}

std::string core_dispatch(const Description& description) {
  std::string text;
  for (const InstructionRecord& instruction : description.instructions) {
    if (instruction.unit != "core" || !instruction.form.empty()) continue;
    std::string result;
    std::vector<std::string> operands;
    for (size_t index = 0; index < instruction.operands.size(); ++index) {
      const std::string& kind = instruction.operands[index].kind;
      if (kind.ends_with("_out")) {
        result = fmt::format("operands.set_{}({}, ", kind, index);
      } else {
        operands.push_back(access(instruction, index));
      }
    }
    text += fmt::format("case Opcode::{}: return {}{}{};\n", instruction.name, result,
                        call(instruction.semantics, {}, operands), result.empty() ? "" : ")");
  }
  return text;
}

std::string unit_dispatch(const Description& description) {
  std::string text;
  for (const InstructionRecord& instruction : description.instructions) {
    if (instruction.unit == "core") continue;
    std::vector<std::string> operands;
    operands.reserve(instruction.operands.size());
    for (size_t index = 0; index < instruction.operands.size(); ++index) {
      operands.push_back(access(instruction, index));
    }
    text += fmt::format("case Opcode::{}: return {};\n", instruction.name,
                        call(instruction.semantics, {"context"}, operands));
  }
  return text;
}

}  // namespace lacuna::generator
