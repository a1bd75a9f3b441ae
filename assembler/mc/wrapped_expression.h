#pragma once

#include <llvm/MC/MCExpr.h>
#include <llvm/MC/MCStreamer.h>

namespace lacuna::mc {

/// The base of our kinds of expression: to LLVM each is the expression inside it. They live in the
/// MCContext's arena, and are never destroyed.
class WrappedExpression : public llvm::MCTargetExpr {
 public:
  explicit WrappedExpression(const llvm::MCExpr* inner) : inner(inner) {}

  void printImpl(llvm::raw_ostream& out, const llvm::MCAsmInfo* info) const override {
    inner->print(out, info);
  }
  bool evaluateAsRelocatableImpl(llvm::MCValue& result, const llvm::MCAssembler* assembler,
                                 const llvm::MCFixup* fixup) const override {
    return inner->evaluateAsRelocatable(result, assembler, fixup);
  }
  void visitUsedExpr(llvm::MCStreamer& streamer) const override { streamer.visitUsedExpr(*inner); }
  llvm::MCFragment* findAssociatedFragment() const override {
    return inner->findAssociatedFragment();
  }
  void fixELFSymbolsInTLSFixups(llvm::MCAssembler& /*assembler*/) const override {}

  const llvm::MCExpr* inner;
};

}  // namespace lacuna::mc
