#include "assembler/mc/instruction_writer.h"

#include <llvm/BinaryFormat/ELF.h>
#include <llvm/MC/MCAssembler.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCObjectFileInfo.h>

#include "assembler/conventions.h"
#include "assembler/mc/expressions.h"
#include "assembler/mc/source_error.h"
#include "assembler/mc/target.h"

namespace lacuna::mc {
namespace {

using llvm::MCConstantExpr;
using llvm::MCExpr;
using llvm::MCInst;
using llvm::MCOperand;
using llvm::MCSymbolRefExpr;

constexpr int exit_system_call = 93;

MCOperand scalar(unsigned number) { return MCOperand::createReg(number); }
MCOperand immediate(int64_t value) { return MCOperand::createImm(value); }

Value with_part(Value value, Part part) {
  if (value.part != Part::whole) {
    fail_at(location_of(value.text), "expected a whole value, without a % operator");
  }
  value.part = part;
  return value;
}

void check_part(const OperandInfo& operand, const Value& value) {
  if (value.part == Part::whole) return;
  const bool is_low = value.part == Part::lo || value.part == Part::pcrel_lo;
  if (operand.kind == OperandKind::immediate &&
      (is_low ? operand.lowest < 0 : operand.highest == (1 << 20) - 1)) {
    return;
  }
  fail_at(location_of(value.text), "{}",
          is_low ? "a low part fits only a 12-bit immediate or offset"
                 : "a high part fits only lui and auipc");
}

/// The value of a word such as `cycle`. It comes before any symbol of the same name.
std::optional<int32_t> named_value(const OperandInfo& operand, const Value& value) {
  std::string words;
  for (const NamedValue& word : operand.words) {
    if (value.text.equals_insensitive(word.name)) return word.value;
    words += fmt::format("{}{}", words.empty() ? "" : ", ", word.name);
  }
  if (!words.empty() && find_undefined(*value.expression) != nullptr) {
    fail_at(location_of(value.text), "{} must be one of {}", operand.name, words);
  }
  return std::nullopt;
}

/// `tload m0, x + 4` would take x's elements for a descriptor.
void refuse_offset_from_tensor(const llvm::MCContext& context, const MCExpr& operand) {
  const auto* sum = llvm::dyn_cast<llvm::MCBinaryExpr>(&operand);
  const auto* base = sum != nullptr ? llvm::dyn_cast<MCSymbolRefExpr>(sum->getLHS()) : nullptr;
  if (base == nullptr) return;
  const llvm::StringRef name = base->getSymbol().getName();
  if (context.lookupSymbol(name + llvm::StringRef(descriptor_suffix)) == nullptr) return;
  fail_at(base->getLoc(), "tload takes all of '{}'; tslice and tindex then make a view of a part",
          name.str());
}

}  // namespace

const MCExpr* InstructionWriter::descriptor_of(const MCExpr* tensor) {
  const auto* reference = llvm::dyn_cast<MCSymbolRefExpr>(tensor);
  if (reference == nullptr) {
    refuse_offset_from_tensor(context_, *tensor);
    return tensor;
  }
  const llvm::MCSymbol& symbol = reference->getSymbol();
  if (symbol.isTemporary() && context_.lookupSymbol(symbol.getName()) != &symbol) return tensor;
  if (symbol.getName().ends_with(descriptor_suffix)) return tensor;
  const std::string name = symbol.getName().str() + std::string(descriptor_suffix);
  // `.equ` can give a tensor a second name.
  if (symbol.isVariable() && context_.lookupSymbol(name) == nullptr) {
    return descriptor_of(symbol.getVariableValue(false));
  }
  return MCSymbolRefExpr::create(context_.getOrCreateSymbol(name), MCSymbolRefExpr::VK_None,
                                 context_, reference->getLoc());
}

MCOperand InstructionWriter::resolve(unsigned opcode, unsigned index, Value value) {
  const InstructionInfo& info = encoder_.info_of(opcode);
  const llvm::SMLoc location = location_of(value.text);
  check_part(info.operands[index], value);
  if (const auto named = named_value(info.operands[index], value)) return immediate(*named);
  if (opcode == Lacuna::TLOAD) value.expression = descriptor_of(value.expression);

  const auto* constant = llvm::dyn_cast<MCConstantExpr>(value.expression);
  if (constant == nullptr || value.part >= Part::pcrel_hi) {
    return MCOperand::createExpr(
        new (context_) LateOperand(value.expression, value.part, opcode, index, location));
  }
  try {
    return immediate(operand_value(info, index, value.part, constant->getValue()));
  } catch (const Error& error) {
    throw SourceError(location, error.what());
  }
}

void InstructionWriter::emit(unsigned opcode, std::initializer_list<MCOperand> operands,
                             const Value& last) {
  MCInst instruction;
  instruction.setOpcode(opcode);
  for (const MCOperand& operand : operands) instruction.addOperand(operand);
  if (last.expression != nullptr) instruction.addOperand(resolve(opcode, operands.size(), last));
  streamer_.emitInstruction(instruction, *context_.getSubtargetInfo());
}

void InstructionWriter::load_integer(MCOperand destination, const Value& value) {
  const MCOperand zero = scalar(Lacuna::X0);
  if (value.part != Part::whole) return emit(Lacuna::ADDI, {destination, zero}, value);
  const MCOperand high = resolve(Lacuna::LUI, 1, with_part(value, Part::hi));
  const MCOperand low = resolve(Lacuna::ADDI, 2, with_part(value, Part::lo));
  // A value that comes later gets two instructions, whatever it turns out to be.
  if (high.isImm()) {
    if (high.getImm() == 0) return emit(Lacuna::ADDI, {destination, zero, low});
    if (low.getImm() == 0) return emit(Lacuna::LUI, {destination, high});
    // Of the two pairs that give such a value, this is the one that LLVM's assembler picks.
    const auto word = static_cast<int32_t>((high.getImm() << 12) + low.getImm());
    const int shift = llvm::countr_zero<uint32_t>(word);
    if (llvm::isInt<6>(word >> shift)) {
      emit(Lacuna::ADDI, {destination, zero, immediate(word >> shift)});
      return emit(Lacuna::SLLI, {destination, destination, immediate(shift)});
    }
  }
  emit(Lacuna::LUI, {destination, high});
  emit(Lacuna::ADDI, {destination, destination, low});
}

void InstructionWriter::access_symbol(unsigned opcode, MCOperand first, MCOperand second,
                                      MCOperand base, const Value& symbol) {
  if (llvm::isa<MCConstantExpr>(symbol.expression) || symbol.part != Part::whole) {
    fail_at(location_of(symbol.text), "expected a symbol, or an address such as {}(a0)",
            symbol.text.str());
  }
  llvm::MCSymbol* label = context_.createNamedTempSymbol("pcrel_hi");
  streamer_.emitLabel(label);
  emit(Lacuna::AUIPC, {base}, with_part(symbol, Part::pcrel_hi));
  emit(opcode, {first, second},
       {MCSymbolRefExpr::create(label, context_), Part::pcrel_lo, symbol.text});
}

void InstructionWriter::jump_far(MCOperand link, MCOperand base, const Value& symbol) {
  emit(Lacuna::AUIPC, {base}, with_part(symbol, Part::call));
  emit(Lacuna::JALR, {link, base, immediate(0)});
}

bool InstructionWriter::write_sequence(const MCInst& instruction, const Value& value) {
  const auto operand = [&](unsigned index) { return instruction.getOperand(index); };
  const auto extend = [&](unsigned shift_right, int bits) {
    emit(Lacuna::SLLI, {operand(0), operand(1), immediate(32 - bits)});
    emit(shift_right, {operand(0), operand(0), immediate(32 - bits)});
  };
  const auto load = [&](unsigned opcode) {
    access_symbol(opcode, operand(0), operand(0), operand(0), value);
  };
  const auto store = [&](unsigned opcode) {
    access_symbol(opcode, operand(2), operand(0), operand(2), value);
  };
  switch (instruction.getOpcode()) {
    case Lacuna::HALT:
      emit(Lacuna::ADDI, {scalar(Lacuna::X10), scalar(Lacuna::X0), immediate(0)});
      emit(Lacuna::ADDI, {scalar(Lacuna::X17), scalar(Lacuna::X0), immediate(exit_system_call)});
      emit(Lacuna::ECALL, {});
      break;
    case Lacuna::LOAD_INTEGER:
    case Lacuna::LOAD_FLOAT: load_integer(operand(0), value); break;
    case Lacuna::LOAD_ADDRESS:
      llvm::isa<MCConstantExpr>(value.expression) ? load_integer(operand(0), value)
                                                  : load(Lacuna::ADDI);
      break;
    case Lacuna::SEXT_B: extend(Lacuna::SRAI, 8); break;
    case Lacuna::SEXT_H: extend(Lacuna::SRAI, 16); break;
    case Lacuna::ZEXT_H: extend(Lacuna::SRLI, 16); break;
    case Lacuna::CALL: jump_far(operand(0), operand(0), value); break;
    case Lacuna::FAR_JUMP: jump_far(scalar(Lacuna::X0), operand(0), value); break;
    case Lacuna::LB_SYMBOL: load(Lacuna::LB); break;
    case Lacuna::LH_SYMBOL: load(Lacuna::LH); break;
    case Lacuna::LW_SYMBOL: load(Lacuna::LW); break;
    case Lacuna::LBU_SYMBOL: load(Lacuna::LBU); break;
    case Lacuna::LHU_SYMBOL: load(Lacuna::LHU); break;
    case Lacuna::SB_SYMBOL: store(Lacuna::SB); break;
    case Lacuna::SH_SYMBOL: store(Lacuna::SH); break;
    case Lacuna::SW_SYMBOL: store(Lacuna::SW); break;
    default: return false;
  }
  return true;
}

void InstructionWriter::check_section(llvm::SMLoc location) {
  const auto* section = static_cast<const llvm::MCSectionELF*>(streamer_.getCurrentSectionOnly());
  if (section == checked_section_) return;
  if ((section->getFlags() & llvm::ELF::SHF_EXECINSTR) == 0) {
    const std::string message = fmt::format(
        "instructions in section {} cannot run; put .text before them", section->getName().str());
    if (section->isVirtualSection()) {
      streamer_.switchSection(context_.getObjectFileInfo()->getTextSection());
      throw SourceError(location, message);
    }
    context_.reportWarning(location, message);
  }
  streamer_.getCurrentSectionOnly()->ensureMinAlignment(llvm::Align(4));
  checked_section_ = section;
}

void InstructionWriter::write_real(MCInst& instruction, llvm::ArrayRef<Value> values) {
  for (unsigned index = 0; index < instruction.size(); ++index) {
    MCOperand& operand = instruction.getOperand(index);
    if (!operand.isExpr()) continue;
    operand = resolve(instruction.getOpcode(), index, values.front());
    values = values.drop_front();
  }
  streamer_.emitInstruction(instruction, *context_.getSubtargetInfo());
}

std::pair<const llvm::MCFragment*, size_t> InstructionWriter::position() const {
  const llvm::MCDataFragment* fragment = streamer_.getOrCreateDataFragment();
  return {fragment, fragment->getContents().size()};
}

void InstructionWriter::write(MCInst instruction, llvm::ArrayRef<Value> values) {
  check_section(instruction.getLoc());
  if (position() != end_of_run_) {
    llvm::MCSymbol* label = context_.createTempSymbol();
    streamer_.emitLabel(label);
    runs_.emplace_back(label, instruction.getLoc());
  }
  lines_.mark(instruction.getLoc());
  if (!write_sequence(instruction, values.empty() ? Value() : values.front())) {
    write_real(instruction, values);
  }
  end_of_run_ = position();
}

void InstructionWriter::check_alignment() const {
  for (const auto& [label, location] : runs_) {
    if (streamer_.getAssembler().getSymbolOffset(*label) % 4 == 0) continue;
    return context_.reportError(location,
                                "data has left this instruction at an address that is no multiple "
                                "of 4; put `.balign 4` after the data");
  }
}

void InstructionWriter::write_word(uint32_t word, llvm::SMLoc location) {
  MCInst instruction;
  instruction.setOpcode(Lacuna::ECALL);
  instruction.setFlags(word ^ encoder_.info_of(Lacuna::ECALL).match);
  instruction.setLoc(location);
  write(instruction, {});
}

}  // namespace lacuna::mc
