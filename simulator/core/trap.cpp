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

bool is_in_runtime(const Program& program, uint32_t address) {
  const std::string file = program.location_of(address).file;
  return llvm::StringRef(file).starts_with("runtime/");
}

bool returns_to_program(const Program& program, uint32_t address) {
  const uint32_t call = address - 4;
  if (call % 4 != 0 || !program.code_range().contains(call)) return false;
  const auto& instruction = program.code()[(call - program.code_range().begin) / 4];
  return instruction &&
         (instruction->opcode == Opcode::JAL || instruction->opcode == Opcode::JALR) &&
         instruction->operands[0] == Registers::ra && !is_in_runtime(program, call);
}

}  // namespace

std::optional<uint32_t> call_into_runtime(const Core& core) {
  if (!is_in_runtime(core.program, core.pc())) return std::nullopt;
  // The return address is still in `ra`, or else saved in one of the runtime's few, small frames.
  constexpr uint32_t searched_bytes = 4096;
  const uint32_t top = core.registers.x[Registers::sp];
  uint32_t candidate = core.registers.x[Registers::ra];
  for (int64_t place = top; !returns_to_program(core.program, candidate); place += 4) {
    if (place - top >= searched_bytes || !core.memory.allows(place, place + 4, Direction::read)) {
      return std::nullopt;
    }
    candidate = load_unaligned<uint32_t>(core.memory.host(place));
  }
  return candidate - 4;
}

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
  if (const auto address = call_into_runtime(core)) {
    const SourceLocation call = program.location_of(*address);
    text += fmt::format("{}: note: probably called from here\n{}",
                        call.file.empty() ? program.name_of_address(*address) : place_of(call),
                        excerpt(program, call));
  }
  text += fmt::format("note: `{}` at {}, after {} instructions\n", program.disassemble(pc),
                      program.name_of_address(pc), core.registers.retired);
  if (const auto& instruction = program.code()[position]) text += operand_notes(core, *instruction);
  return text;
}

}  // namespace lacuna
