#include "simulator/core/trap.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include "simulator/core/core.h"
#include "simulator/core/loader.h"

namespace lacuna {
namespace {

std::string place_of(const SourceLocation& location) {
  return fmt::format("{}:{}:{}", location.file, location.line, std::max(location.column, 1U));
}

/// The line, and a caret under its column.
std::string excerpt(const Program& program, const SourceLocation& location) {
  const std::optional<std::string> text = program.source_text(location.file);
  if (!text) return "";
  llvm::StringRef rest = *text;
  for (uint32_t line = 1; line < location.line && !rest.empty(); ++line) {
    rest = rest.split('\n').second;
  }
  const llvm::StringRef line = rest.split('\n').first.rtrim();
  if (line.empty()) return "";
  std::string margin =
      (location.column == 0 ? line.take_while(llvm::isSpace) : line.take_front(location.column - 1))
          .str();
  std::ranges::replace_if(margin, [](char character) { return character != '\t'; }, ' ');
  return fmt::format("{}\n{}^\n", line.str(), margin);
}

std::string describe_scalar(const Core& core, uint32_t value) {
  const AddressRange stack = stack_of(core.program);
  std::string text = fmt::format("{} ({:#010x})", static_cast<int32_t>(value), value);
  if (value < stack.begin && stack.begin - value <= stack_gap_bytes) {
    return fmt::format("{}, below the {} MiB stack", text, stack_bytes >> 20);
  }
  for (const DeclaredTensor& tensor : core.program.tensors()) {
    const uint32_t offset = value - tensor.descriptor.address;
    if (offset <= tensor.descriptor.storage_bytes()) {
      return fmt::format("{}, which is {}+{}", text, tensor.name, offset);
    }
  }
  return text;
}

std::string operand_notes(const Core& core, const Instruction& instruction) {
  std::vector<std::string> notes;
  const int32_t* field = instruction.operands.data();
  for (const OperandInfo& operand : info_of(instruction.opcode).operands) {
    const int32_t number = *field++;
    std::string note;
    switch (operand.kind) {
      case OperandKind::scalar_in:
        if (number == 0) break;
        note = fmt::format("  {} = {}\n", scalar_register_name(number),
                           describe_scalar(core, core.registers.x[number]));
        break;
      case OperandKind::descriptor_in:
      case OperandKind::tensor_in:
      case OperandKind::tensor_out:
      case OperandKind::tensor_in_place: {
        const std::optional<Descriptor>& held = core.tensors.contents()[number];
        note = fmt::format("  m{} = {}\n", number, held ? describe(core, *held) : "empty");
        break;
      }
      default: break;
    }
    if (!llvm::is_contained(notes, note)) notes.push_back(note);
  }
  return llvm::join(notes, "");
}

}  // namespace

std::string describe(const Core& core, const Descriptor& descriptor) {
  const DeclaredTensor* tensor = core.program.tensor_named_at(descriptor.name_address);
  std::string text;
  if (tensor != nullptr) {
    text =
        fmt::format("{}{}, ", descriptor == tensor->descriptor ? "" : "a view of ", tensor->name);
  }
  text += to_string(descriptor.type, descriptor.shape);
  if (descriptor.is_packed()) {
    text += fmt::format(", {}", name_of(descriptor.format));
  } else if (descriptor.strides != row_major_strides(descriptor.shape)) {
    const auto strides = std::span(descriptor.strides).first(descriptor.shape.rank);
    text += fmt::format(", strides [{}]", fmt::join(strides, ", "));
  }
  if (descriptor.zero != 0) text += fmt::format(", zero {}", descriptor.zero);
  return fmt::format(
      "{}, at {:#010x}{}", text, descriptor.address,
      core.program.scratchpad().contains(descriptor.address) ? " in the scratchpad" : "");
}

std::string report_at_instruction(const Core& core, std::string_view severity,
                                  std::string_view message) {
  const Program& program = core.program;
  // Past the end of the code, the last instruction is the place to look.
  const uint32_t position = std::min<size_t>(core.registers.position, program.code().size() - 1);
  const uint32_t pc = program.address_of(position);
  const SourceLocation location = program.location_of(pc);

  const std::string place =
      location.file.empty() ? fmt::format("{:#010x}", pc) : place_of(location);
  std::string text =
      fmt::format("{}: {}: {}\n{}", place, severity, message, excerpt(program, location));
  for (const SourceLocation& call : program.macro_calls_of(pc)) {
    text += fmt::format("{}: note: expanded from here\n{}", place_of(call), excerpt(program, call));
  }
  text += fmt::format("note: `{}` at {}, after {} instructions\n", program.disassemble(pc),
                      program.name_of_address(pc), core.registers.retired);
  if (const auto& instruction = program.code()[position]) text += operand_notes(core, *instruction);
  return text;
}

}  // namespace lacuna
