// Turns a matched instruction into words: checks its values, and writes pseudo-instructions out.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include "assembler/mc/line_table.h"
#include "assembler/mc/operand.h"
#include "assembler/mc/streamer.h"

namespace lacuna::mc {

class InstructionWriter {
 public:
  InstructionWriter(Streamer& streamer, const LacunaMCCodeEmitter& encoder, LineTable& lines)
      : streamer_(streamer), context_(streamer.getContext()), encoder_(encoder), lines_(lines) {}

  /// `values` are the instruction's operands that are expressions, in order.
  void write(llvm::MCInst instruction, llvm::ArrayRef<Value> values);

  /// A word that need be no instruction that we know.
  void write_word(uint32_t word, llvm::SMLoc location);

  /// After the layout, reports instructions that data has pushed off a word's boundary.
  void check_alignment() const;

  const LacunaMCCodeEmitter& encoder() const { return encoder_; }

 private:
  std::pair<const llvm::MCFragment*, size_t> position() const;
  void write_real(llvm::MCInst& instruction, llvm::ArrayRef<Value> values);
  void check_section(llvm::SMLoc location);
  bool write_sequence(const llvm::MCInst& instruction, const Value& value);
  void load_integer(llvm::MCOperand destination, const Value& value);
  void access_symbol(unsigned opcode, llvm::MCOperand first, llvm::MCOperand second,
                     llvm::MCOperand base, const Value& symbol);
  void jump_far(llvm::MCOperand link, llvm::MCOperand base, const Value& symbol);
  /// `last`, if there is one, follows the other operands.
  void emit(unsigned opcode, std::initializer_list<llvm::MCOperand> operands,
            const Value& last = {});

  llvm::MCOperand resolve(unsigned opcode, unsigned index, Value value);
  const llvm::MCExpr* descriptor_of(const llvm::MCExpr* tensor);

  Streamer& streamer_;
  llvm::MCContext& context_;
  const LacunaMCCodeEmitter& encoder_;
  LineTable& lines_;
  const llvm::MCSection* checked_section_ = nullptr;

  /// The first of each run of adjacent instructions, and where the last run ends.
  std::vector<std::pair<const llvm::MCSymbol*, llvm::SMLoc>> runs_;
  std::pair<const llvm::MCFragment*, size_t> end_of_run_;
};

}  // namespace lacuna::mc
