#include "assembler/mc/statement_parser.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCParser/MCAsmLexer.h>

#include "assembler/diagnostic.h"
#include "assembler/mc/source_error.h"
#include "assembler/mc/target.h"

namespace lacuna::mc {

using namespace llvm;

#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wunused-parameter"
#pragma clang diagnostic ignored "-Wunused-function"
#define GET_REGISTER_MATCHER
#define GET_MATCHER_IMPLEMENTATION
#include "assembler/asm-matcher.inc"
#pragma clang diagnostic pop

namespace {

std::span<const MatchEntry> forms_of(StringRef mnemonic) {
  const auto [first, last] =
      std::equal_range(std::begin(MatchTable0), std::end(MatchTable0), mnemonic, LessOpcode());
  return {first, last};
}

/// `known` comes with the names of the macros.
[[noreturn]] void refuse_mnemonic(StringRef mnemonic, SMLoc location,
                                  std::vector<std::string_view> known) {
  for (const MatchEntry& form : MatchTable0) known.push_back(form.getMnemonic());
  fail_at(location, "unknown instruction '{}'{}", mnemonic.str(), suggestion_for(mnemonic, known));
}

std::string_view description_of(uint8_t operand_class) {
  switch (operand_class) {
    case MCK_ScalarRegisters: return "a scalar register (x0 to x31, or a name such as a0)";
    case MCK_TensorRegisters: return "a tensor register (m0 to m31)";
    case MCK_Imm: return "a number or a symbol";
    case InvalidMatchClass: return "no more operands";
    default: return "a register in parentheses";
  }
}

/// "mv register, register": the description names the operands of real instructions only.
std::string outline_of(const MatchEntry& form) {
  std::string text = form.getMnemonic().str();
  std::string_view separator = " ";
  for (const uint8_t operand_class : form.Classes) {
    if (operand_class == InvalidMatchClass) break;
    if (operand_class <= MCK_LAST_TOKEN) {
      text += operand_class == MCK__41_ ? ")" : text.ends_with("value") ? "(" : ", (";
      separator = "";
      continue;
    }
    text += separator;
    text += operand_class == MCK_Imm               ? "value"
            : operand_class == MCK_TensorRegisters ? "tensor register"
                                                   : "register";
    separator = ", ";
  }
  return text;
}

std::string usage_of(StringRef mnemonic) {
  std::vector<std::string> usages;
  for (unsigned opcode = 0; opcode < opcode_count; ++opcode) {
    const InstructionInfo& info = info_of(static_cast<Opcode>(opcode));
    if (mnemonic != StringRef(info.mnemonic)) continue;
    std::array<std::string_view, max_operands> names;
    std::ranges::transform(info.operands, names.begin(), &OperandInfo::name);
    usages.push_back(
        mnemonic.str() + (info.operands.empty() ? "" : " ") +
        fmt::format(fmt::runtime(info.syntax), names[0], names[1], names[2], names[3], names[4]));
  }
  if (usages.empty()) std::ranges::transform(forms_of(mnemonic), back_inserter(usages), outline_of);
  return "`" + join(usages, "` or `") + "`";
}

/// Names what could stand at the first operand that fits no form. `end` is the statement's.
[[noreturn]] void refuse_operands(const OperandVector& operands, SMLoc end) {
  const StringRef mnemonic = static_cast<const LacunaOperand&>(*operands[0]).getToken();
  size_t furthest = 0;
  std::vector<std::string_view> expected;
  for (const MatchEntry& form : forms_of(mnemonic)) {
    const auto class_at = [&](size_t index) {
      return index <= std::size(form.Classes) ? static_cast<MatchClassKind>(form.Classes[index - 1])
                                              : InvalidMatchClass;
    };
    size_t index = 1;
    while (index < operands.size() && validateOperandClass(*operands[index], class_at(index)) ==
                                          MCTargetAsmParser::Match_Success) {
      ++index;
    }
    if (index > furthest) expected.clear();
    furthest = std::max(furthest, index);
    const std::string_view description = description_of(class_at(index));
    if (index == furthest && !is_contained(expected, description)) expected.push_back(description);
  }
  fail_at(furthest < operands.size() ? operands[furthest]->getStartLoc() : end,
          "expected {}; write {}", join(expected, " or "), usage_of(mnemonic));
}

}  // namespace

MCRegister find_register(StringRef name) {
  std::array<char, 4> lower{};
  if (name.size() > lower.size()) return {};
  std::ranges::transform(name, lower.begin(), toLower);
  name = StringRef(lower.data(), name.size());
  const MCRegister number = MatchRegisterName(name);
  return number.isValid() ? number : MatchRegisterAltName(name);
}

bool LacunaStatementParser::attempt(SMLoc location, function_ref<void()> action) {
  try {
    action();
    return false;
  } catch (const AlreadyReported&) {
    return true;
  } catch (const SourceError& error) {
    if (error.final) parts_.reporter.stop_at_next_error();
    return Error(error.location, error.what());
  } catch (const lacuna::Error& error) {
    return Error(location, error.what());
  }
}

ParseStatus LacunaStatementParser::tryParseRegister(MCRegister& number, SMLoc& start, SMLoc& end) {
  start = getTok().getLoc();
  end = getTok().getEndLoc();
  number = parts_.operands.parse_register();
  return number.isValid() ? ParseStatus::Success : ParseStatus::NoMatch;
}

bool LacunaStatementParser::parseRegister(MCRegister& number, SMLoc& start, SMLoc& end) {
  return !tryParseRegister(number, start, end).isSuccess() && Error(start, "expected a register");
}

ParseStatus LacunaStatementParser::parseDirective(AsmToken directive) {
  bool handled = false;
  if (attempt(directive.getLoc(), [&] { handled = parts_.directives.parse(directive); })) {
    return ParseStatus::Failure;
  }
  return handled ? ParseStatus::Success : ParseStatus::NoMatch;
}

bool LacunaStatementParser::ParseInstruction(ParseInstructionInfo& /*info*/, StringRef mnemonic,
                                             SMLoc location, OperandVector& operands) {
  return attempt(location, [&] {
    operands.push_back(std::make_unique<LacunaOperand>(mnemonic, location));
    try {
      parts_.operands.parse_operands(mnemonic, operands);
    } catch (...) {
      if (!forms_of(mnemonic).empty()) throw;
      getParser().clearPendingErrors();
    }
  });
}

bool LacunaStatementParser::MatchAndEmitInstruction(SMLoc location, unsigned& /*opcode*/,
                                                    OperandVector& operands,
                                                    MCStreamer& /*streamer*/,
                                                    uint64_t& faulty_operand, bool is_inline) {
  return attempt(location, [&] {
    MCInst instruction;
    const unsigned result = MatchInstructionImpl(operands, instruction, faulty_operand, is_inline);
    if (result == Match_MnemonicFail) {
      refuse_mnemonic(static_cast<const LacunaOperand&>(*operands[0]).getToken(), location,
                      parts_.directives.expansions.macro_names());
    }
    // The matcher overlooks operands beyond the most that any instruction has.
    if (result != Match_Success || operands.size() > std::size(MatchTable0[0].Classes) + 1) {
      refuse_operands(operands, getTok().getLoc());
    }
    SmallVector<Value, 2> values;
    for (const auto& operand : operands) {
      if (operand->isImm()) values.push_back(static_cast<const LacunaOperand&>(*operand).value());
    }
    instruction.setLoc(location);
    parts_.writer.write(instruction, values);
    Lex();
  });
}

}  // namespace lacuna::mc
