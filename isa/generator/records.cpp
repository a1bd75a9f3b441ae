#include "isa/generator/records.h"

#include <fmt/core.h>
#include <llvm/Support/Regex.h>
#include <llvm/TableGen/Error.h>
#include <llvm/TableGen/Record.h>

#include <algorithm>

namespace lacuna::generator {
namespace {

using llvm::Record;

std::string text_of(const Record& record, llvm::StringRef field) {
  return record.getValueAsString(field).str();
}

OperandRecord read_operand(const Record& definition, llvm::StringRef name) {
  OperandRecord operand{name.str(), text_of(definition, "Kind"), definition.getName().str()};
  if (!definition.isSubClassOf("Immediate")) return operand;
  operand.lowest = definition.getValueAsInt("Min");
  operand.highest = definition.getValueAsInt("Max");
  const auto words = definition.getValueAsListOfStrings("Names");
  const auto values = definition.getValueAsListOfInts("NameValues");
  for (const auto [word, value] : llvm::zip_equal(words, values)) {
    operand.words.emplace_back(word.str(), value);
  }
  return operand;
}

void read_encoding(const Record& record, InstructionRecord& instruction) {
  const llvm::BitsInit& word = *record.getValueAsBitsInit("Inst");
  for (unsigned position = 0; position < word.getNumBits(); ++position) {
    if (const auto* fixed = llvm::dyn_cast<llvm::BitInit>(word.getBit(position))) {
      instruction.mask |= 1U << position;
      instruction.match |= static_cast<uint32_t>(fixed->getValue()) << position;
      continue;
    }
    const auto* bit = llvm::dyn_cast<llvm::VarBitInit>(word.getBit(position));
    if (bit == nullptr) PrintFatalError(&record, fmt::format("bit {} is not set", position));
    const size_t index = bit->getBitVar()->getAsString().back() - '0';
    if (index >= instruction.operands.size()) PrintFatalError(&record, "too few operands");

    std::vector<BitField>& fields = instruction.operands[index].fields;
    if (!fields.empty() && fields.back().word_bit + fields.back().width == position &&
        fields.back().operand_bit + fields.back().width == bit->getBitNum()) {
      ++fields.back().width;
    } else {
      fields.push_back({bit->getBitNum(), position, 1});
    }
  }
  for (OperandRecord& operand : instruction.operands) {
    if (operand.fields.empty()) PrintFatalError(&record, operand.name + " is not encoded");
    std::ranges::sort(operand.fields, {}, &BitField::operand_bit);
  }
}

std::string read_syntax(const Record& record) {
  std::string syntax = record.getValueAsString("AsmString").split('\t').second.str();
  const llvm::Regex operand(R"(\$(op([0-9])|\{op([0-9])\}))");
  while (operand.match(syntax)) syntax = operand.sub(R"({\2\3})", syntax);
  return syntax;
}

InstructionRecord read_instruction(const Record& record) {
  InstructionRecord instruction{
      .name = record.getName().str(),
      .mnemonic = text_of(record, "Mnemonic"),
      .syntax = read_syntax(record),
      .semantics = text_of(record, "Semantics"),
      .summary = text_of(record, "Summary"),
      .group = text_of(record, "Group"),
      .unit = text_of(*record.getValueAsDef("Unit"), "Name"),
      .cost = text_of(*record.getValueAsDef("Cost"), "Name"),
      .form = text_of(record, "Form"),
  };
  if (instruction.semantics.empty()) PrintFatalError(&record, "it has no semantics");
  const llvm::DagInit& signature = *record.getValueAsDag("Signature");
  for (unsigned index = 0; index < signature.getNumArgs(); ++index) {
    const Record& definition = *llvm::cast<llvm::DefInit>(signature.getArg(index))->getDef();
    instruction.operands.push_back(read_operand(definition, signature.getArgNameStr(index)));
  }
  read_encoding(record, instruction);
  return instruction;
}

}  // namespace

Description read_description(const llvm::RecordKeeper& records) {
  Description description;
  std::vector<Record*> definitions = records.getAllDerivedDefinitions("LacunaInstruction");
  std::ranges::sort(definitions, {}, &Record::getID);
  for (const Record* record : definitions) {
    InstructionRecord instruction = read_instruction(*record);
    for (const InstructionRecord& other : description.instructions) {
      if (((instruction.match ^ other.match) & instruction.mask & other.mask) == 0) {
        PrintFatalError(record, "its encoding collides with that of " + other.name);
      }
    }
    description.instructions.push_back(std::move(instruction));
  }

  for (unsigned number = 0; number < 32; ++number) {
    const Record& record = *records.getDef(fmt::format("X{}", number));
    auto& names = description.scalar_registers.emplace_back(1, text_of(record, "AsmName"));
    for (const llvm::StringRef name : record.getValueAsListOfStrings("AltNames")) {
      names.push_back(name.str());
    }
  }
  return description;
}

std::string usage_of(const InstructionRecord& instruction) {
  std::string syntax = instruction.syntax;
  for (size_t index = 0; index < instruction.operands.size(); ++index) {
    const std::string place = fmt::format("{{{}}}", index);
    syntax.replace(syntax.find(place), place.size(), instruction.operands[index].name);
  }
  return syntax.empty() ? instruction.mnemonic : instruction.mnemonic + " " + syntax;
}

}  // namespace lacuna::generator
