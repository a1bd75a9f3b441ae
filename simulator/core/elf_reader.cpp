#include "simulator/core/elf_reader.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "isa/abi.h"
#include "isa/error.h"

namespace lacuna {
namespace {

namespace elf = llvm::ELF;

constexpr size_t max_segments = 64;
constexpr size_t max_name_length = 4096;

template <typename T>
T checked(llvm::Expected<T> value) {
  if (!value) fail("the ELF file is damaged: {}", llvm::toString(value.takeError()));
  return std::move(*value);
}

llvm::object::ELF32LEFile open(ByteSpan bytes) {
  const llvm::StringRef text = llvm::toStringRef({bytes.data(), bytes.size()});
  if (!text.starts_with(elf::ElfMagic)) fail("it is not an ELF file");
  if (llvm::object::getElfArchType(text) !=
      std::pair<uint8_t, uint8_t>(elf::ELFCLASS32, elf::ELFDATA2LSB)) {
    fail("the ELF file is not 32-bit and little-endian; build it with -march=rv32im");
  }
  return checked(llvm::object::ELF32LEFile::create(text));
}

AddressRange range_of(uint32_t address, uint32_t bytes) {
  if (uint64_t{address} + bytes > (uint64_t{1} << 32) - abi::page_bytes) {
    fail("the {} bytes at {:#010x} reach the end of the address space", bytes, address);
  }
  return {address, address + bytes};
}

void extend(AddressRange& range, AddressRange more) {
  if (more.empty()) return;
  range = range.empty()
              ? more
              : AddressRange{std::min(range.begin, more.begin), std::max(range.end, more.end)};
}

}  // namespace

ElfReader::ElfReader(Program& program) : program_(program), file_(open(program.elf())) {}

void ElfReader::read() {
  check_header();
  program_.entry_ = file_.getHeader().e_entry;
  read_segments();
  read_sections();
  read_code();
}

void ElfReader::check_header() const {
  const File::Elf_Ehdr& header = file_.getHeader();
  if (header.e_machine != elf::EM_RISCV) fail("the ELF file is not for RISC-V");
  if (header.e_type != elf::ET_EXEC) fail("the ELF file is not a statically linked program");
  if ((header.e_flags & elf::EF_RISCV_RVC) != 0) {
    fail("the program has compressed instructions; build it with -march=rv32im");
  }
  if ((header.e_flags & elf::EF_RISCV_FLOAT_ABI) != 0) {
    fail("the program uses floating-point registers; build it with -march=rv32im -mabi=ilp32");
  }
}

void ElfReader::check_version(const File::Elf_Shdr& section) const {
  const auto words = checked(file_.getSectionContents(section));
  for (size_t offset = 0; offset + 4 <= words.size(); offset += 4) {
    const auto version = load_unaligned<uint32_t>(&words[offset]);
    if (version != abi::isa_version) {
      fail("the program was built for ISA version {}, and this simulator runs version {}", version,
           abi::isa_version);
    }
  }
}

void ElfReader::read_segments() {
  uint64_t total_bytes = 0;
  for (const File::Elf_Phdr& header : checked(file_.program_headers())) {
    if (header.p_type != elf::PT_LOAD || header.p_memsz == 0) continue;
    const AddressRange range = range_of(header.p_vaddr, header.p_memsz);
    const auto contents = header.p_filesz == 0 ? llvm::ArrayRef<uint8_t>()
                                               : checked(file_.getSegmentContents(header));
    if (contents.size() > range.bytes()) fail("the ELF file is damaged: a segment overflows");
    program_.segments_.push_back(
        {range, {contents.data(), contents.size()}, (header.p_flags & elf::PF_W) != 0});
    if ((header.p_flags & elf::PF_X) != 0) extend(program_.code_range_, range);
    total_bytes += range.bytes();
  }
  if (program_.segments_.size() > max_segments) {
    fail("the program has {} segments, and the most is {}", program_.segments_.size(),
         max_segments);
  }
  if (total_bytes > abi::max_program_bytes) {
    fail("the program takes {} bytes, and the most is {}", total_bytes, abi::max_program_bytes);
  }
}

void ElfReader::read_sections() {
  const auto sections = checked(file_.sections());
  const llvm::StringRef names = checked(file_.getSectionStringTable(sections));
  const auto find = [&](std::string_view name) -> const File::Elf_Shdr* {
    const auto* found = std::ranges::find_if(sections, [&](const File::Elf_Shdr& section) {
      return checked(file_.getSectionName(section, names)) == llvm::StringRef(name);
    });
    return found == sections.end() ? nullptr : found;
  };
  // Descriptors mean something else in another version, so this comes first.
  if (const auto* section = find(abi::version_section)) check_version(*section);
  if (const auto* section = find(abi::descriptor_section)) read_tensors(*section);
  if (const auto* section = find(".symtab")) read_symbols(*section);
  if (const auto* section = find(abi::scratchpad_section)) {
    program_.scratchpad_ = range_of(section->sh_addr, section->sh_size);
  }

  // Sections tell code from the constants in its segment, where the file has them.
  AddressRange code;
  for (const File::Elf_Shdr& section : sections) {
    if ((section.sh_flags & elf::SHF_EXECINSTR) != 0) {
      extend(code, range_of(section.sh_addr, section.sh_size));
    }
  }
  if (!code.empty()) program_.code_range_ = code;
}

ByteSpan ElfReader::contents_from(uint32_t address) const {
  for (const Segment& segment : program_.segments_) {
    const uint32_t offset = address - segment.range.begin;
    if (offset < segment.contents.size()) return segment.contents.subspan(offset);
  }
  return {};
}

void ElfReader::read_code() {
  AddressRange& range = program_.code_range_;
  range.end -= range.bytes() % 4;
  if (range.empty()) fail("the program has no instructions");
  if (range.bytes() > abi::max_code_bytes) {
    fail("the program's code spans {} bytes, and the most is {}", range.bytes(),
         abi::max_code_bytes);
  }
  if (range.begin % 4 != 0 || program_.entry_ % 4 != 0 || !range.contains(program_.entry_)) {
    fail("the program's entry point, {:#010x}, is not an instruction", program_.entry_);
  }
  program_.code_.reserve(range.bytes() / 4);
  for (uint32_t address = range.begin; address < range.end; address += 4) {
    const ByteSpan word = contents_from(address);
    program_.code_.push_back(word.size() < 4 ? std::nullopt
                                             : decode(load_unaligned<uint32_t>(word.data())));
  }
}

void ElfReader::read_tensors(const File::Elf_Shdr& section) {
  const auto table = checked(file_.getSectionContents(section));
  for (size_t offset = 0; offset + sizeof(Descriptor) <= table.size();
       offset += sizeof(Descriptor)) {
    const auto descriptor = load_unaligned<Descriptor>(&table[offset]);
    validate(descriptor);
    const ByteSpan name = contents_from(descriptor.name_address);
    const ByteSpan parameters = contents_from(descriptor.format_address);
    const auto name_end = std::ranges::find(name, 0);
    if (name_end == name.end() || name_end - name.begin() > std::ptrdiff_t{max_name_length} ||
        parameters.size() < descriptor.format_bytes) {
      fail("the ELF file is damaged: the name or format of tensor {} is missing",
           offset / sizeof(Descriptor));
    }
    DeclaredTensor tensor{
        {name.begin(), name_end},
        descriptor,
        decode_format(descriptor.format, parameters.first(descriptor.format_bytes)),
        static_cast<uint32_t>(section.sh_addr + offset)};
    validate(tensor.format, descriptor.type, descriptor.zero);
    if (descriptor.storage_bytes() > abi::max_tensor_bytes) {
      fail("tensor '{}' takes {} bytes, and the most is {}", tensor.name,
           descriptor.storage_bytes(), abi::max_tensor_bytes);
    }
    program_.tensors_.push_back(std::move(tensor));
  }
}

void ElfReader::read_symbols(const File::Elf_Shdr& section) {
  const llvm::StringRef names = checked(file_.getStringTableForSymtab(section));
  for (const File::Elf_Sym& symbol : checked(file_.symbols(&section))) {
    const llvm::StringRef name = checked(symbol.getName(names)).take_front(max_name_length);
    const bool is_place =
        symbol.isDefined() && !symbol.isAbsolute() && symbol.getType() <= elf::STT_FUNC;
    // The assembler's own labels, and the marks that tell code from data.
    if (!is_place || name.empty() || name.starts_with(".L") || name.starts_with("$")) continue;
    program_.symbols_.push_back({name.str(), symbol.st_value, symbol.st_size});
  }
  std::ranges::stable_sort(program_.symbols_, {}, &Symbol::address);
}

}  // namespace lacuna
