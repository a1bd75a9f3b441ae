#include "assembler/mc/backend.h"

#include <llvm/BinaryFormat/ELF.h>
#include <llvm/MC/MCAssembler.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCELFObjectWriter.h>
#include <llvm/MC/MCFixupKindInfo.h>
#include <llvm/MC/MCSymbolELF.h>
#include <llvm/MC/MCValue.h>
#include <llvm/Support/EndianStream.h>

#include <set>

#include "assembler/conventions.h"
#include "assembler/mc/expressions.h"
#include "assembler/mc/source_error.h"
#include "assembler/mc/target.h"
#include "isa/abi.h"

namespace lacuna::mc {
namespace {

using llvm::MCAssembler;
using llvm::MCFixup;
using llvm::MCValue;
namespace elf = llvm::ELF;

const LateOperand* late_operand_of(const MCFixup& fixup) {
  const bool is_ours = fixup.getKind() >= llvm::FirstTargetFixupKind;
  return is_ours ? static_cast<const LateOperand*>(fixup.getValue()) : nullptr;
}

class Relocations final : public llvm::MCELFObjectTargetWriter {
 public:
  Relocations(const LacunaMCCodeEmitter& encoder, bool whole_program)
      : MCELFObjectTargetWriter(false, elf::ELFOSABI_NONE, elf::EM_RISCV, true),
        encoder_(encoder),
        whole_program_(whole_program) {}

  unsigned getRelocType(llvm::MCContext& context, const MCValue& target, const MCFixup& fixup,
                        bool is_relative) const override {
    const LateOperand* operand = late_operand_of(fixup);
    const unsigned type = operand != nullptr ? type_for(*operand, target, is_relative)
                                             : type_for_data(fixup, is_relative);
    const llvm::MCSymbolRefExpr* undefined = find_undefined(*fixup.getValue());
    if (undefined != nullptr &&
        (type == elf::R_RISCV_NONE || must_be_defined(context, *undefined))) {
      if (reported_.size() < max_reported && reported_.insert(&undefined->getSymbol()).second) {
        context.reportError(undefined->getLoc().isValid() ? undefined->getLoc() : fixup.getLoc(),
                            undefined_message(context, undefined->getSymbol()));
      }
    } else if (type == elf::R_RISCV_NONE) {
      context.reportError(fixup.getLoc(), why_not(operand, target));
    }
    return type;
  }

  /// The linker pairs %pcrel_lo with its %pcrel_hi by the label, and names symbols in its errors.
  bool needsRelocateWithSymbol(const MCValue& /*value*/, const llvm::MCSymbol& symbol,
                               unsigned type) const override {
    return type == elf::R_RISCV_PCREL_LO12_I || type == elf::R_RISCV_PCREL_LO12_S ||
           !symbol.isTemporary();
  }

 private:
  /// Finding a similar name takes a look at every symbol.
  static constexpr size_t max_reported = 50;

  bool must_be_defined(const llvm::MCContext& context,
                       const llvm::MCSymbolRefExpr& reference) const {
    const auto& symbol = llvm::cast<llvm::MCSymbolELF>(reference.getSymbol());
    const llvm::MCSymbol* main = context.lookupSymbol(main_symbol);
    const bool gets_runtime = main != nullptr &&
                              llvm::cast<llvm::MCSymbolELF>(main)->getBinding() != elf::STB_LOCAL &&
                              main->isDefined();
    return symbol.isTemporary() ||
           (whole_program_ && !gets_runtime && symbol.getBinding() != elf::STB_WEAK);
  }

  static unsigned type_for_data(const MCFixup& fixup, bool is_relative) {
    if (fixup.getKind() == llvm::FK_Data_8 && !is_relative) return elf::R_RISCV_64;
    if (fixup.getKind() != llvm::FK_Data_4) return elf::R_RISCV_NONE;
    return is_relative ? elf::R_RISCV_32_PCREL : elf::R_RISCV_32;
  }

  unsigned type_for(const LateOperand& operand, const MCValue& target, bool is_relative) const {
    const OperandInfo& info = encoder_.info_of(operand.opcode).operands[operand.index];
    if (info.kind == OperandKind::pc_relative) {
      if (target.isAbsolute()) return elf::R_RISCV_NONE;
      return llvm::isInt<13>(info.highest) ? elf::R_RISCV_BRANCH : elf::R_RISCV_JAL;
    }
    if (is_relative) return elf::R_RISCV_NONE;
    const bool is_store = encoder_.operand_bits(operand.opcode, operand.index, 1) == 1U << 7;
    switch (operand.part) {
      case Part::hi: return elf::R_RISCV_HI20;
      case Part::lo: return is_store ? elf::R_RISCV_LO12_S : elf::R_RISCV_LO12_I;
      case Part::pcrel_hi: return elf::R_RISCV_PCREL_HI20;
      case Part::pcrel_lo: return is_store ? elf::R_RISCV_PCREL_LO12_S : elf::R_RISCV_PCREL_LO12_I;
      case Part::call: return elf::R_RISCV_CALL_PLT;
      case Part::whole: break;
    }
    return elf::R_RISCV_NONE;
  }

  static const char* why_not(const LateOperand* operand, const MCValue& target) {
    if (operand == nullptr) return "an address takes 4 bytes; use .word";
    if (target.isAbsolute()) return "expected a label, or a distance that an earlier line defines";
    return "expected a constant, and this is an address; load it with `la`, or use %hi and %lo";
  }

  const LacunaMCCodeEmitter& encoder_;
  bool whole_program_;
  mutable std::set<const llvm::MCSymbol*> reported_;
};

class Backend final : public llvm::MCAsmBackend {
 public:
  Backend(const LacunaMCCodeEmitter& encoder, bool whole_program)
      : MCAsmBackend(llvm::endianness::little), encoder_(encoder), whole_program_(whole_program) {}

  std::unique_ptr<llvm::MCObjectTargetWriter> createObjectTargetWriter() const override {
    return std::make_unique<Relocations>(encoder_, whole_program_);
  }

  unsigned getNumFixupKinds() const override { return end_of_fixups - absolute_fixup; }

  const llvm::MCFixupKindInfo& getFixupKindInfo(llvm::MCFixupKind kind) const override {
    static constexpr llvm::MCFixupKindInfo absolute = {"absolute", 0, 32, 0};
    static constexpr llvm::MCFixupKindInfo relative = {"relative", 0, 32,
                                                       llvm::MCFixupKindInfo::FKF_IsPCRel};
    if (kind < llvm::FirstTargetFixupKind) return MCAsmBackend::getFixupKindInfo(kind);
    return static_cast<FixupKind>(kind) == relative_fixup ? relative : absolute;
  }

  bool shouldForceRelocation(const MCAssembler& /*assembler*/, const MCFixup& fixup,
                             const MCValue& /*target*/,
                             const llvm::MCSubtargetInfo* /*subtarget*/) override {
    const LateOperand* operand = late_operand_of(fixup);
    return operand != nullptr && operand->part >= Part::pcrel_hi;
  }

  void applyFixup(const MCAssembler& assembler, const MCFixup& fixup, const MCValue& /*target*/,
                  llvm::MutableArrayRef<char> data, uint64_t value, bool is_resolved,
                  const llvm::MCSubtargetInfo* /*subtarget*/) const override {
    if (!is_resolved) return;
    try {
      const unsigned size = getFixupKindInfo(fixup.getKind()).TargetSize;
      const uint64_t bits = bits_for(fixup, size, static_cast<int64_t>(value));
      for (unsigned byte = 0; byte < size / 8; ++byte) {
        data[fixup.getOffset() + byte] |= static_cast<char>(bits >> (8 * byte));
      }
    } catch (const Error& error) {
      assembler.getContext().reportError(fixup.getLoc(), error.what());
    }
  }

  bool writeNopData(llvm::raw_ostream& out, uint64_t bytes,
                    const llvm::MCSubtargetInfo* /*subtarget*/) const override {
    out.write_zeros(bytes % 4);
    const uint32_t nop = encoder_.info_of(Lacuna::ADDI).match;
    for (; bytes >= 4; bytes -= 4) llvm::support::endian::write(out, nop, Endian);
    return true;
  }

  /// Sizes that labels give are known only now, just before they would be written.
  void finishLayout(const MCAssembler& assembler) const override {
    uint64_t total_bytes = 0;
    uint64_t code_bytes = 0;
    for (const llvm::MCSection& section : assembler) {
      total_bytes = llvm::alignTo(total_bytes, section.getAlign());
      for (const llvm::MCFragment& fragment : section) {
        const uint64_t bytes = assembler.computeFragmentSize(fragment);
        total_bytes += bytes;
        code_bytes += section.isText() ? bytes : 0;
        const auto* fill = llvm::dyn_cast<llvm::MCFillFragment>(&fragment);
        const llvm::SMLoc location = fill != nullptr ? fill->getLoc() : llvm::SMLoc();
        if (bytes > abi::max_tensor_bytes || total_bytes > abi::max_program_bytes) {
          fail_at(
              location,
              "section {} grows too large: one directive may reserve {} bytes, and a program {}",
              section.getName().str(), abi::max_tensor_bytes, abi::max_program_bytes);
        }
        if (code_bytes > abi::max_code_bytes) {
          fail_at(location, "the code may take at most {} bytes; data belongs in .data or .bss",
                  abi::max_code_bytes);
        }
      }
    }
  }

 private:
  uint64_t bits_for(const MCFixup& fixup, unsigned size, int64_t value) const {
    if (const LateOperand* operand = late_operand_of(fixup)) {
      return encoder_.operand_bits(
          operand->opcode, operand->index,
          operand_value(encoder_.info_of(operand->opcode), operand->index, operand->part, value));
    }
    if (size != 0 && !llvm::isIntN(size, value) && !llvm::isUIntN(size, value)) {
      fail("{} does not fit in {} bits: it must be from {} to {}", value, size, llvm::minIntN(size),
           llvm::maxUIntN(size));
    }
    return value;
  }

  const LacunaMCCodeEmitter& encoder_;
  bool whole_program_;
};

}  // namespace

std::unique_ptr<llvm::MCAsmBackend> make_backend(const LacunaMCCodeEmitter& encoder,
                                                 bool whole_program) {
  return std::make_unique<Backend>(encoder, whole_program);
}

}  // namespace lacuna::mc
