#include "simulator/core/program.h"

#include <fmt/format.h>

#include <algorithm>

#include "isa/error.h"
#include "simulator/core/elf_reader.h"
#include "simulator/core/line_tables.h"

namespace lacuna {

Program::Program(Bytes elf) : elf_(std::move(elf)), lines_(std::make_unique<LineTables>(elf_)) {
  ElfReader(*this).read();
  for (const DeclaredTensor& tensor : tensors_) {
    tensors_by_name_address_.emplace(tensor.descriptor.name_address, &tensor);
  }
  // A label inside a function belongs to the function.
  uint64_t function_end = 0;
  for (const Symbol& symbol : symbols_) {
    if (symbol.bytes == 0 && symbol.address < function_end) continue;
    owners_.push_back(&symbol);
    function_end = std::max(function_end, uint64_t{symbol.address} + symbol.bytes);
  }
}

Program::~Program() = default;

const DeclaredTensor& Program::tensor(std::string_view name) const {
  const auto matches = std::ranges::count(tensors_, name, &DeclaredTensor::name);
  if (matches > 1) fail("{} of the program's files declare a tensor '{}'", matches, name);
  if (matches == 1) return *std::ranges::find(tensors_, name, &DeclaredTensor::name);
  if (tensors_.empty()) fail("the program has no tensor '{}', nor any other", name);

  constexpr size_t most_listed = 20;
  std::vector<std::string_view> names(std::min(tensors_.size(), most_listed));
  for (size_t index = 0; index < names.size(); ++index) names[index] = tensors_[index].name;
  fail("the program has no tensor '{}'; it has {}{}", name, fmt::join(names, ", "),
       tensors_.size() > most_listed ? ", ..." : "");
}

const DeclaredTensor* Program::tensor_named_at(uint32_t name_address) const {
  const auto found = tensors_by_name_address_.find(name_address);
  return found == tensors_by_name_address_.end() ? nullptr : found->second;
}

const Symbol* Program::symbol_at(uint32_t address) const {
  const auto after = std::ranges::upper_bound(owners_, address, {}, &Symbol::address);
  return after == owners_.begin() ? nullptr : after[-1];
}

std::string Program::name_of_address(uint32_t address) const {
  const Symbol* symbol = symbol_at(address);
  if (symbol == nullptr) return fmt::format("{:#010x}", address);
  if (symbol->address == address) return symbol->name;
  return fmt::format("{}+{}", symbol->name, address - symbol->address);
}

SourceLocation Program::location_of(uint32_t address) const { return lines_->location_of(address); }

std::vector<SourceLocation> Program::macro_calls_of(uint32_t address) const {
  return lines_->macro_calls_of(address);
}

std::optional<std::string> Program::source_text(const std::string& file) const {
  return lines_->source_text(file);
}

std::string Program::disassemble(uint32_t address) const {
  if (!code_range_.contains(address)) return "(not code)";
  const std::optional<Instruction>& instruction = code_[(address - code_range_.begin) / 4];
  if (!instruction) return "(illegal)";
  return to_string(*instruction, [&](int32_t offset) {
    const uint32_t target = address + offset;
    if (code_range_.contains(target)) return name_of_address(target);
    const auto tensor =
        std::ranges::lower_bound(tensors_, target, {}, &DeclaredTensor::descriptor_address);
    return tensor != tensors_.end() && tensor->descriptor_address == target
               ? tensor->name
               : fmt::format("{:#010x}", target);
  });
}

}  // namespace lacuna
