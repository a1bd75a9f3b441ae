// The linker speaks of offsets in object files that the user never saw. The line tables in those
// files lead back to the source.

#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Support/Regex.h>

#include "assembler/conventions.h"
#include "assembler/diagnostic.h"
#include "assembler/elf_file.h"
#include "assembler/linker.h"
#include "isa/files.h"

namespace lacuna {
namespace {

using llvm::StringRef;
using llvm::object::SectionRef;
using Matches = llvm::SmallVector<StringRef, 6>;

class Object {
 public:
  explicit Object(const LinkerInput& input)
      : name_(input.name),
        contents_(read_file(input.object_file)),
        file_(open_elf(contents_.bytes)) {}

  /// `word`, if it stands on the line, is what the caret points at.
  Diagnostic place_of(StringRef section_name, uint64_t offset, StringRef word) const {
    for (const SectionRef section : file_.sections()) {
      if (value_of(section.getName()) == section_name) return place_of(section, offset, word);
    }
    return {name_};
  }

  std::optional<Diagnostic> first_use_of(StringRef symbol, StringRef word) const {
    for (const SectionRef relocations : file_.sections()) {
      for (const llvm::object::RelocationRef relocation : relocations.relocations()) {
        const llvm::object::symbol_iterator target = relocation.getSymbol();
        if (target == file_.symbol_end() || value_of(target->getName()) != symbol) continue;
        return place_of(*value_of(relocations.getRelocatedSection()), relocation.getOffset(), word);
      }
    }
    return std::nullopt;
  }

  std::optional<Diagnostic> global_definition_of(StringRef name) const {
    for (const llvm::object::ELFSymbolRef symbol : file_.symbols()) {
      const llvm::object::section_iterator section = value_of(symbol.getSection());
      if (symbol.getBinding() != llvm::ELF::STB_GLOBAL || section == file_.section_end() ||
          value_of(symbol.getName()) != name) {
        continue;
      }
      return place_of(*section, value_of(symbol.getValue()), "");
    }
    return std::nullopt;
  }

 private:
  Diagnostic place_of(SectionRef section, uint64_t offset, StringRef word) const {
    const auto dwarf =
        llvm::DWARFContext::create(file_, llvm::DWARFContext::ProcessDebugRelocations::Process,
                                   nullptr, "", llvm::consumeError, llvm::consumeError);
    const llvm::DILineInfo row = dwarf->getLineInfoForAddress(
        {offset, section.getIndex()},
        {llvm::DILineInfoSpecifier::FileLineInfoKind::RelativeFilePath});
    if (row.Line == 0 || !section.isText()) return {name_};

    StringRef text = row.Source.value_or("");
    for (uint32_t line = 1; line < row.Line && !text.empty(); ++line) {
      text = text.split('\n').second;
    }
    text = text.split('\n').first.rtrim('\r');
    const size_t found =
        word.empty() ? StringRef::npos : text.find(word, std::max(row.Column, 1U) - 1);
    const auto column = static_cast<uint32_t>(found == StringRef::npos ? row.Column : found + 1);
    return {.file = row.FileName, .line = row.Line, .column = column, .line_text = text.str()};
  }

  std::string name_;
  FileContents contents_;
  ElfFile file_;
};

std::string worded(Diagnostic place, std::string message) {
  place.message = std::move(message);
  return to_string(place);
}

std::optional<std::string> explain_undefined(StringRef error, llvm::ArrayRef<LinkerInput> inputs) {
  Matches matches;
  if (!llvm::Regex("^undefined (hidden )?symbol: ([^\n]*)").match(error, &matches)) return {};
  const StringRef symbol = matches[2];
  if (symbol == StringRef(main_symbol)) {
    return worded({inputs.front().name}, "the program has neither `main` nor `_start`");
  }
  StringRef name = symbol;
  std::string message = name.consume_back(descriptor_suffix)
                            ? fmt::format("no tensor is named '{}'", name.str())
                            : fmt::format("undefined symbol '{}'", name.str());
  if (symbol.starts_with("__")) {
    message +=
        "; compiled code needs it, and Lacuna's runtime has only 64-bit integers, float and "
        "double";
  } else if (llvm::Regex(">>> did you mean: ([^\n]*)").match(error, &matches)) {
    matches[1].consume_back(descriptor_suffix);
    message += fmt::format("; did you mean '{}'?", matches[1].str());
  } else if (inputs.size() > 1) {
    message += "; other files see only what a file declares with .globl";
  }
  for (const LinkerInput& input : inputs) {
    if (input.is_archive) continue;
    if (const auto place = Object(input).first_use_of(symbol, name)) return worded(*place, message);
  }
  return std::nullopt;
}

std::optional<std::string> explain_duplicate(StringRef error, llvm::ArrayRef<LinkerInput> inputs) {
  if (!error.consume_front("duplicate symbol: ")) return std::nullopt;
  const StringRef name = error.split('\n').first;
  // A tensor's data has an error of its own.
  if (name.ends_with(descriptor_suffix)) return "";
  const LinkerInput* first = nullptr;
  for (const LinkerInput& input : inputs) {
    const auto place = input.is_archive ? std::nullopt : Object(input).global_definition_of(name);
    if (!place) continue;
    if (first != nullptr) {
      return worded(*place, fmt::format("'{}' is already defined in {}", name.str(), first->name));
    }
    first = &input;
  }
  return std::nullopt;
}

std::optional<std::string> explain_range(StringRef error, llvm::ArrayRef<LinkerInput> inputs) {
  const llvm::Regex pattern(
      R"(^([^(]*):\((function [^ ]*: )?([^+]*)\+(0x[0-9a-fA-F]+)\): relocation R_RISCV_(JAL|BRANCH) )"
      R"(out of range: (-?[0-9]+) is not in \[(-?[0-9]+), ([0-9]+)\](; references '([^']*)')?)");
  Matches matches;
  uint64_t offset = 0;
  int64_t highest = 0;
  if (!pattern.match(error, &matches) || matches[4].getAsInteger(0, offset) ||
      matches[8].getAsInteger(10, highest)) {
    return std::nullopt;
  }
  const auto* input = std::ranges::find(inputs, matches[1].str(), &LinkerInput::object_file);
  if (input == inputs.end()) return std::nullopt;
  StringRef target = matches[10];
  const bool is_tensor = target.consume_back(descriptor_suffix);
  return worded(
      Object(*input).place_of(matches[3], offset, target),
      fmt::format("the target is {} bytes away, and this instruction reaches from {} to {}{}",
                  matches[6].str(), matches[7].str(), highest - highest % 2,
                  is_tensor ? fmt::format("; use `la t0, {}{}` and `tload md, (t0)`", target.str(),
                                          descriptor_suffix)
                            : ""));
}

std::string with_users_names(std::string text, llvm::ArrayRef<LinkerInput> inputs) {
  for (const LinkerInput& input : inputs) {
    const std::string path = input.object_file + ":";
    for (size_t found = 0; (found = text.find(path, found)) != std::string::npos;) {
      text.replace(found, input.object_file.size(), input.name);
      found += input.name.size();
    }
  }
  return text;
}

}  // namespace

std::string explain_link_errors(std::string_view messages, const std::vector<LinkerInput>& inputs) {
  Matches parts;
  StringRef(messages).split(parts, fmt::format("{}: ", linker_program), -1, /*KeepEmpty=*/false);
  std::string text;
  for (StringRef error : parts) {
    if (!error.consume_front("error: ")) continue;
    std::optional<std::string> explained = explain_undefined(error, inputs);
    if (!explained) explained = explain_duplicate(error, inputs);
    if (!explained) explained = explain_range(error, inputs);
    text += explained.value_or("lacuna: error: " + with_users_names(error.rtrim().str(), inputs) +
                               "\n");
  }
  return text.empty() ? std::string(messages) : text;
}

}  // namespace lacuna
