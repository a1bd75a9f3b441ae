// Writes a linked program as source that gives the same bytes at the same addresses. Each section
// has a cursor, and whatever lies before a tensor in its sections is written before its directive.

#include <llvm/ADT/StringExtras.h>

#include <map>
#include <set>

#include "assembler/assembler.h"
#include "assembler/conventions.h"
#include "assembler/diagnostic.h"
#include "assembler/elf_file.h"
#include "assembler/tensor_text.h"
#include "isa/abi.h"
#include "isa/instruction.h"

namespace lacuna {
namespace {

namespace elf = llvm::ELF;
using llvm::StringRef;

struct Section {
  std::string name;
  uint64_t begin = 0;
  uint64_t end = 0;
  uint64_t alignment = 1;
  uint64_t flags = 0;
  bool has_contents = false;
  ByteSpan contents;
  /// All before this address has been written.
  uint64_t cursor = begin;
  bool is_open = false;

  bool is_code() const { return has_contents && (flags & elf::SHF_EXECINSTR) != 0; }
  ByteSpan from(uint64_t address) const { return contents.subspan(address - begin); }
  bool is_zero(uint64_t first, uint64_t last) const {
    return !has_contents ||
           std::ranges::all_of(from(first).first(last - first), std::logical_not());
  }
};

struct Label {
  std::string name;
  /// Directives that describe the symbol.
  std::string attributes;
};

/// Whether an instruction can refer to a symbol by this name.
bool is_plain_name(StringRef name) {
  const std::string lower = name.lower();
  unsigned number = 0;
  const bool is_register =
      find_scalar_register(lower) ||
      (lower.starts_with('m') && llvm::to_integer(lower.substr(1), number, 10) && number < 32);
  return !is_register && is_symbol_name(name) && !name.starts_with(".L") && !name.starts_with('$');
}

class Disassembler {
 public:
  explicit Disassembler(ByteSpan bytes) : file_(open_elf(bytes)) {
    if (file_.getELFFile().getHeader().e_type != elf::ET_EXEC) {
      fail("it is not linked; link it with `lacuna as`");
    }
    read_sections();
    read_tensors();
    read_symbols();
  }

  std::string source() {
    uint64_t first_region_name = UINT64_MAX;
    for (const Section& section : sections_) {
      if (section.is_code()) scan_targets(section, first_region_name);
    }
    declare_tensors_before(first_region_name);
    for (Section& section : sections_) {
      if (section.is_code()) write_code(section);
    }
    declare_tensors_before(UINT64_MAX);
    for (Section& section : sections_) {
      if (section.name != abi::descriptor_section) write_data(section, section.end);
    }
    return std::move(text_);
  }

 private:
  template <typename... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_ += fmt::format(format, std::forward<Arguments>(arguments)...) + '\n';
  }

  void read_sections() {
    uint64_t stored_bytes = 0;
    for (const llvm::object::ELFSectionRef header : file_.sections()) {
      if ((header.getFlags() & elf::SHF_ALLOC) == 0) continue;
      const auto contents = llvm::arrayRefFromStringRef(value_of(header.getContents()));
      sections_.push_back({value_of(header.getName()).str(),
                           header.getAddress(),
                           header.getAddress() + header.getSize(),
                           header.getAlignment().value(),
                           header.getFlags(),
                           header.getType() != elf::SHT_NOBITS,
                           {contents.data(), contents.size()}});
      stored_bytes += contents.size();
    }
    if (stored_bytes > file_.getData().size()) {
      fail("the ELF file is damaged: its sections overlap");
    }
  }

  /// An address at a section's end is that section's only if no other begins there.
  Section* section_at(uint64_t address) {
    Section* found = nullptr;
    for (Section& section : sections_) {
      if (section.begin <= address && address < section.end) return &section;
      if (address == section.end) found = &section;
    }
    return found;
  }

  ByteSpan bytes_from(uint64_t address) {
    const Section* section = section_at(address);
    if (section == nullptr || !section->has_contents) {
      fail("the ELF file is damaged: a descriptor points at nothing, at {:#x}", address);
    }
    return section->from(address);
  }

  std::string string_at(uint64_t address) {
    const ByteSpan bytes = bytes_from(address);
    return {bytes.begin(), std::ranges::find(bytes, 0)};
  }

  void read_tensors() {
    const auto table = std::ranges::find(sections_, abi::descriptor_section, &Section::name);
    if (table == sections_.end() || !table->has_contents) return;
    for (uint64_t at = table->begin; at + sizeof(Descriptor) <= table->end;
         at += sizeof(Descriptor)) {
      const auto descriptor = load_unaligned<Descriptor>(table->from(at).data());
      validate(descriptor);
      const std::string name = string_at(descriptor.name_address);
      if (!is_symbol_name(name)) fail("the ELF file is damaged: a tensor has no name");
      tensors_.push_back(descriptor);
      tensor_at_descriptor_[at] = name;
      taken_names_.insert({name, name + std::string(descriptor_suffix)});
    }
  }

  void read_symbols() {
    for (const llvm::object::ELFSymbolRef symbol : file_.symbols()) {
      // Before the name, which LLVM may take from the section without seeing that there is one.
      if (value_of(symbol.getSection()) == file_.section_end()) continue;
      const std::string name = value_of(symbol.getName()).str();
      if (!is_plain_name(name) || name == entry_symbol || !taken_names_.insert(name).second) {
        continue;
      }
      Label label{name};
      if (symbol.getSize() != 0) {
        label.attributes = fmt::format(".type {0}, @{1}\n.size {0}, {2}\n", name,
                                       symbol.getELFType() == elf::STT_FUNC ? "function" : "object",
                                       symbol.getSize());
      }
      labels_.emplace(value_of(symbol.getAddress()), label);
    }
    labels_.emplace(value_of(file_.getStartAddress()), Label{std::string(entry_symbol)});
  }

  static std::optional<Instruction> instruction_at(const Section& code, uint64_t address) {
    return decode(load_unaligned<uint32_t>(code.from(address).data()));
  }

  /// Gives each branch's target a label.
  void scan_targets(const Section& code, uint64_t& first_region_name) {
    for (uint64_t address = code.begin; address + 4 <= code.end; address += 4) {
      const std::optional<Instruction> instruction = instruction_at(code, address);
      if (!instruction) continue;
      for (const auto& [index, operand] : llvm::enumerate(info_of(instruction->opcode).operands)) {
        if (operand.kind != OperandKind::pc_relative) continue;
        const uint64_t target = address + instruction->operands[index];
        if (instruction->opcode == Opcode::REGION_BEGIN) {
          first_region_name = std::min(first_region_name, target);
        } else if (is_word_of(code, target) && !labels_.contains(target)) {
          labels_.emplace(target, Label{fmt::format(".L{:x}", target)});
        }
      }
    }
  }

  static bool is_word_of(const Section& code, uint64_t address) {
    return address >= code.begin && address < code.end && (address - code.begin) % 4 == 0;
  }

  /// `.tensor` has sections of its own, which must hold everything for the order to be kept.
  void enter(Section& section) {
    if (current_ == &section) return;
    current_ = &section;
    if (section.name == ".text" || section.name == abi::scratchpad_section) {
      line("\n{}", section.name);
    } else {
      line("\n.section {}, \"a{}{}\", @{}",
           quoted(section.name == ".data"  ? filled_tensors_section
                  : section.name == ".bss" ? blank_tensors_section
                                           : section.name),
           (section.flags & elf::SHF_WRITE) != 0 ? "w" : "", section.is_code() ? "x" : "",
           section.has_contents ? "progbits" : "nobits");
    }
    if (!std::exchange(section.is_open, true) && section.alignment > (section.is_code() ? 4 : 1)) {
      line(".balign {}", section.alignment);
    }
  }

  void write_labels(uint64_t address) {
    const auto [first, last] = labels_.equal_range(address);
    for (const auto& [at, label] : llvm::make_range(first, last)) {
      line("{}{}:", label.attributes, label.name);
    }
  }

  /// Writes up to `end`, unless all that is left is padding to the alignment of what comes next.
  void write_data(Section& section, uint64_t end, uint64_t next_alignment = 1) {
    while (section.cursor < end) {
      const auto label = labels_.upper_bound(section.cursor);
      const uint64_t stop = label == labels_.end() ? end : std::min(end, label->first);
      if (round_up(section.cursor, next_alignment) == end && stop == end &&
          !labels_.contains(section.cursor) && section.is_zero(section.cursor, end)) {
        break;
      }
      enter(section);
      write_labels(section.cursor);
      const size_t bytes = stop - section.cursor;
      text_ += section.has_contents ? data_directives(section.from(section.cursor).first(bytes))
                                    : fmt::format("    .zero {}\n", bytes);
      section.cursor = stop;
    }
    section.cursor = std::max(section.cursor, end);
  }

  /// Prepares for the assembler to put a string at this address. False if it cannot.
  bool place_string(uint64_t address, uint64_t bytes) {
    Section* strings = section_at(address);
    if (strings == nullptr || strings->name != strings_section || address < strings->cursor ||
        address + bytes > strings->end) {
      return false;
    }
    write_data(*strings, address, string_alignment);
    strings->cursor += bytes;
    return true;
  }

  /// Whether the tensor lies as a directive without `at=` would leave it.
  static bool has_own_storage(const Descriptor& tensor, const Section& section) {
    const uint64_t end = tensor.address + tensor.storage_bytes();
    const uint64_t gap = section.name == abi::scratchpad_section ? 0 : gap_after_tensor_bytes;
    const bool expected_here = tensor.has(Descriptor::blank)
                                   ? !section.has_contents
                                   : section.has_contents && section.name == ".data";
    return expected_here && tensor.address >= section.cursor &&
           tensor.address % abi::tensor_alignment == 0 && end + gap <= section.end &&
           section.is_zero(end, end + gap);
  }

  void declare(const Descriptor& tensor) {
    const std::string name = string_at(tensor.name_address);
    ByteSpan parameters;
    if (tensor.format_bytes != 0) {
      parameters = bytes_from(tensor.format_address);
      parameters = parameters.first(std::min<size_t>(parameters.size(), tensor.format_bytes));
      place_string(tensor.format_address, parameters.size());
    }
    std::string directive =
        tensor_directive(name, tensor, decode_format(tensor.format, parameters));
    place_string(tensor.name_address, name.size() + 1);

    Section* section = section_at(tensor.address);
    if (section == nullptr || !has_own_storage(tensor, *section)) {
      return line("{}, at={}", directive, address_text(tensor.address));
    }
    write_data(*section, tensor.address, abi::tensor_alignment);
    const bool in_scratchpad = section->name == abi::scratchpad_section;
    if (in_scratchpad || (current_ != nullptr && current_->name == abi::scratchpad_section) ||
        (!section->is_open && section->alignment > abi::tensor_alignment)) {
      enter(*section);
    }
    if (section->has_contents) {
      directive += ", " + initialiser_of(
                              tensor, section->from(tensor.address).first(tensor.storage_bytes()));
    }
    line("{}", directive);
    section->cursor += tensor.storage_bytes() + (in_scratchpad ? 0 : gap_after_tensor_bytes);
    storage_[tensor.address] = {name, tensor.storage_bytes()};
  }

  std::string address_text(uint32_t address) const {
    const auto after = storage_.upper_bound(address);
    if (after != storage_.begin()) {
      const auto& [start, tensor] = *std::prev(after);
      if (address - start < tensor.second) {
        return fmt::format("{}+{}", tensor.first, address - start);
      }
    }
    return fmt::format("{:#x}", address);
  }

  void declare_tensors_before(uint64_t name_address) {
    while (declared_ < tensors_.size() && tensors_[declared_].name_address < name_address) {
      declare(tensors_[declared_++]);
    }
  }

  std::string target_text(const Section& code, Opcode opcode, int32_t offset) {
    const uint64_t target = code.cursor + offset;
    if (opcode == Opcode::TLOAD) {
      if (tensor_at_descriptor_.contains(target)) return tensor_at_descriptor_.at(target);
    } else if (opcode == Opcode::REGION_BEGIN) {
      const Section* strings = section_at(target);
      if (strings != nullptr && strings->has_contents && strings->name == strings_section) {
        declare_tensors_before(target);
        const std::string name = string_at(target);
        if (place_string(target, name.size() + 1)) return quoted(name);
      }
    } else if (is_word_of(code, target)) {
      return labels_.find(target)->second.name;
    }
    return fmt::format(". {} {}", offset < 0 ? '-' : '+', std::abs(offset));
  }

  void write_code(Section& code) {
    for (; code.cursor + 4 <= code.end; code.cursor += 4) {
      const auto word = load_unaligned<uint32_t>(code.from(code.cursor).data());
      const std::optional<Instruction> instruction = decode(word);
      const std::string statement =
          instruction ? to_string(*instruction,
                                  [&](int32_t offset) {
                                    return target_text(code, instruction->opcode, offset);
                                  })
                      : fmt::format(".word {:#010x}", word);
      enter(code);
      write_labels(code.cursor);
      line("    {:<39} # {:x}: {:08x}", statement, code.cursor, word);
    }
  }

  ElfFile file_;
  std::vector<Section> sections_;
  std::vector<Descriptor> tensors_;
  std::map<uint64_t, std::string> tensor_at_descriptor_;
  std::multimap<uint64_t, Label> labels_;
  std::set<std::string> taken_names_;

  std::string text_;
  const Section* current_ = nullptr;
  size_t declared_ = 0;
  /// The name and size of each tensor declared so far with storage of its own, by address.
  std::map<uint64_t, std::pair<std::string, uint64_t>> storage_;
};

}  // namespace

std::string disassemble(ByteSpan elf) { return Disassembler(elf).source(); }

}  // namespace lacuna
