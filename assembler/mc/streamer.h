// LLVM's ELF streamer, with our sections and with bounds on what data directives may reserve.
#pragma once

#include <llvm/MC/MCELFStreamer.h>
#include <llvm/MC/MCSectionELF.h>

#include <functional>

namespace lacuna::mc {

struct Sections {
  explicit Sections(llvm::MCContext& context);

  llvm::MCSection* descriptors;
  llvm::MCSection* strings;
  llvm::MCSection* version;
  llvm::MCSection* scratchpad;
  llvm::MCSection* filled_tensors;
  llvm::MCSection* blank_tensors;
};

class Streamer final : public llvm::MCELFStreamer {
 public:
  using MCELFStreamer::MCELFStreamer;

  const Sections sections{getContext()};
  std::function<void()> on_line_end;
  std::function<void(const llvm::MCSymbol&)> on_assignment;

  /// Emits into another section, and comes back.
  void in_section(llvm::MCSection* section, llvm::function_ref<void()> emit);
  /// Puts bytes in the strings section, and returns their address.
  const llvm::MCExpr* add_string(llvm::StringRef bytes);
  /// Room at the end of the current section, whose bytes the caller must set.
  llvm::MutableArrayRef<char> append(uint64_t bytes);
  /// Counts bytes against the limits. Reports an error and returns false if they do not fit.
  bool reserve(int64_t bytes, llvm::SMLoc location);

  /// Reports each `.size` that names an undefined symbol, on which LLVM would give up.
  void check_sizes();

  void addBlankLine() override { on_line_end(); }
  void addExplicitComment(const llvm::Twine& /*text*/) override { on_line_end(); }
  void emitAssignment(llvm::MCSymbol* symbol, const llvm::MCExpr* value) override;

  void emitBytes(llvm::StringRef bytes) override;
  void emitFill(const llvm::MCExpr& bytes, uint64_t value, llvm::SMLoc location) override;
  void emitFill(const llvm::MCExpr& count, int64_t size, int64_t value,
                llvm::SMLoc location) override;
  void emitValueToOffset(const llvm::MCExpr* offset, unsigned char value,
                         llvm::SMLoc location) override;
  void emitValueToAlignment(llvm::Align alignment, int64_t value = 0, unsigned value_bytes = 1,
                            unsigned most_bytes = 0) override;
  void emitCommonSymbol(llvm::MCSymbol* symbol, uint64_t bytes, llvm::Align alignment) override;

  void emitDwarfAdvanceLineAddr(int64_t lines, const llvm::MCSymbol* last_label,
                                const llvm::MCSymbol* label, unsigned pointer_bytes) override;

 private:
  bool can_hold(bool only_zeros);
  llvm::Align bounded(llvm::Align alignment);

  uint64_t reserved_bytes_ = 0;
};

}  // namespace lacuna::mc
