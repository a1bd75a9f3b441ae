#include "assembler/mc/streamer.h"

#include <fmt/core.h>
#include <llvm/BinaryFormat/ELF.h>
#include <llvm/MC/MCAssembler.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCExpr.h>
#include <llvm/MC/MCSymbolELF.h>

#include "assembler/conventions.h"
#include "assembler/mc/expressions.h"
#include "assembler/mc/source_error.h"
#include "isa/abi.h"

namespace lacuna::mc {
namespace {

using llvm::MCExpr;
using llvm::SMLoc;
namespace elf = llvm::ELF;

constexpr unsigned writable = elf::SHF_ALLOC | elf::SHF_WRITE;
constexpr uint64_t max_alignment = 65536;

}  // namespace

Sections::Sections(llvm::MCContext& context)
    : descriptors(
          context.getELFSection(abi::descriptor_section, elf::SHT_PROGBITS, elf::SHF_ALLOC)),
      strings(context.getELFSection(strings_section, elf::SHT_PROGBITS, elf::SHF_ALLOC)),
      version(context.getELFSection(abi::version_section, elf::SHT_PROGBITS, 0)),
      scratchpad(context.getELFSection(abi::scratchpad_section, elf::SHT_NOBITS, writable)),
      filled_tensors(context.getELFSection(filled_tensors_section, elf::SHT_PROGBITS, writable)),
      blank_tensors(context.getELFSection(blank_tensors_section, elf::SHT_NOBITS, writable)) {}

void Streamer::in_section(llvm::MCSection* section, llvm::function_ref<void()> emit) {
  pushSection();
  switchSection(section);
  emit();
  popSection();
}

const MCExpr* Streamer::add_string(llvm::StringRef bytes) {
  llvm::MCSymbol* label = getContext().createTempSymbol();
  in_section(sections.strings, [&] {
    emitValueToAlignment(llvm::Align(string_alignment));
    emitLabel(label);
    emitBytes(bytes);
  });
  return llvm::MCSymbolRefExpr::create(label, getContext());
}

llvm::MutableArrayRef<char> Streamer::append(uint64_t bytes) {
  llvm::SmallVectorImpl<char>& contents = getOrCreateDataFragment()->getContents();
  contents.resize_for_overwrite(contents.size() + bytes);
  return llvm::MutableArrayRef(contents).take_back(bytes);
}

bool Streamer::reserve(int64_t bytes, SMLoc location) {
  std::string fault;
  if (bytes < 0) {
    fault = fmt::format("a size cannot be negative, and this is {}", bytes);
  } else if (static_cast<uint64_t>(bytes) > abi::max_tensor_bytes) {
    fault = fmt::format("this takes {} bytes, and one directive may take at most {}", bytes,
                        abi::max_tensor_bytes);
  } else if (reserved_bytes_ + bytes > abi::max_program_bytes) {
    // To go on would be to write out the gigabytes that did fit.
    throw SourceError(location,
                      fmt::format("with this the program takes more than the {} bytes that it may",
                                  abi::max_program_bytes),
                      /*final=*/true);
  } else {
    reserved_bytes_ += bytes;
    return true;
  }
  getContext().reportError(location, fault);
  return false;
}

bool Streamer::can_hold(bool only_zeros) {
  const llvm::MCSection& section = *getCurrentSectionOnly();
  if (only_zeros || !section.isVirtualSection()) return true;
  getContext().reportError(getStartTokLoc(), "section " + section.getName() +
                                                 " holds no initial values; put them in .data");
  return false;
}

void Streamer::check_sizes() {
  for (const llvm::MCSymbol& symbol : getAssembler().symbols()) {
    const MCExpr* size = llvm::cast<llvm::MCSymbolELF>(symbol).getSize();
    if (const auto* undefined = size != nullptr ? find_undefined(*size) : nullptr) {
      getContext().reportError(undefined->getLoc(),
                               undefined_message(getContext(), undefined->getSymbol()));
    }
  }
}

void Streamer::emitAssignment(llvm::MCSymbol* symbol, const MCExpr* value) {
  MCELFStreamer::emitAssignment(symbol, value);
  if (on_assignment) on_assignment(*symbol);
}

void Streamer::emitBytes(llvm::StringRef bytes) {
  if (getCurrentSectionOnly()->isVirtualSection() && !can_hold(bytes.ltrim('\0').empty())) return;
  if (reserve(static_cast<int64_t>(bytes.size()), getStartTokLoc())) {
    MCELFStreamer::emitBytes(bytes);
  }
}

void Streamer::emitFill(const MCExpr& bytes, uint64_t value, SMLoc location) {
  if (!location.isValid()) location = getStartTokLoc();
  int64_t known = 0;
  if (bytes.evaluateAsAbsolute(known, getAssemblerPtr()) && !reserve(known, location)) return;
  if (can_hold(value == 0)) MCELFStreamer::emitFill(bytes, value, location);
}

/// LLVM would write the values out one by one, here and now.
void Streamer::emitFill(const MCExpr& count, int64_t size, int64_t value, SMLoc location) {
  int64_t known = 0;
  if (count.evaluateAsAbsolute(known, getAssemblerPtr()) &&
      !reserve(std::clamp<int64_t>(known, INT64_MIN / 8, INT64_MAX / 8) * size, location)) {
    return;
  }
  if (size == 0 || !can_hold(value == 0)) return;
  // As in GNU as, bytes beyond the fourth are 0.
  insert(getContext().allocFragment<llvm::MCFillFragment>(static_cast<uint32_t>(value), size, count,
                                                          location));
}

void Streamer::emitValueToOffset(const MCExpr* offset, unsigned char value, SMLoc location) {
  int64_t known = 0;
  if (offset->evaluateAsAbsolute(known) && static_cast<uint64_t>(known) >= abi::max_tensor_bytes) {
    return getContext().reportError(
        location, fmt::format(".org must be from 0 to {}", abi::max_tensor_bytes - 1));
  }
  MCELFStreamer::emitValueToOffset(offset, value, location);
}

llvm::Align Streamer::bounded(llvm::Align alignment) {
  if (alignment.value() <= max_alignment) return alignment;
  getContext().reportError(getStartTokLoc(),
                           fmt::format("an alignment may be at most {} bytes, and this is {}; "
                                       ".align and .p2align take its logarithm",
                                       max_alignment, alignment.value()));
  return {};
}

void Streamer::emitValueToAlignment(llvm::Align alignment, int64_t value, unsigned value_bytes,
                                    unsigned most_bytes) {
  MCELFStreamer::emitValueToAlignment(bounded(alignment), value, value_bytes, most_bytes);
}

void Streamer::emitCommonSymbol(llvm::MCSymbol* symbol, uint64_t bytes, llvm::Align alignment) {
  if (!reserve(static_cast<int64_t>(bytes), getStartTokLoc())) bytes = 0;
  MCELFStreamer::emitCommonSymbol(symbol, bytes, bounded(alignment));
}

/// LLVM keeps a fragment for each row of the line table, in case code grows. Ours never does.
void Streamer::emitDwarfAdvanceLineAddr(int64_t lines, const llvm::MCSymbol* last_label,
                                        const llvm::MCSymbol* label, unsigned pointer_bytes) {
  if (last_label == nullptr || last_label->getFragment() != label->getFragment()) {
    return MCELFStreamer::emitDwarfAdvanceLineAddr(lines, last_label, label, pointer_bytes);
  }
  llvm::MCDwarfLineAddr::encode(getContext(), getAssembler().getDWARFLinetableParams(), lines,
                                label->getOffset() - last_label->getOffset(),
                                getOrCreateDataFragment()->getContents());
}

}  // namespace lacuna::mc
