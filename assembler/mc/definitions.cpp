#include "assembler/mc/definitions.h"

#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCExpr.h>
#include <llvm/MC/MCSymbol.h>
#include <llvm/Support/Casting.h>

namespace lacuna::mc {

bool has_value(const llvm::MCSymbol& symbol) {
  return symbol.isVariable() || symbol.isDefined() || symbol.isCommon();
}

Definitions::Definitions(llvm::MCStreamer& streamer, const Bindings& initial,
                         const std::map<std::string, std::string>& inputs)
    : streamer_(streamer), inputs_(inputs), bindings_(initial) {
  for (const auto& [name, binding] : initial) assign(name, binding.value);
}

bool Definitions::is_defined(llvm::StringRef name) const {
  const llvm::MCSymbol* symbol = streamer_.getContext().lookupSymbol(name);
  return symbol != nullptr && has_value(*symbol);
}

bool Definitions::is_settled(llvm::StringRef name) const {
  return is_defined(name) && defaults_.find(name) == defaults_.end();
}

void Definitions::assign(llvm::StringRef name, int64_t value) {
  streamer_.getContext().setSymbolValue(streamer_, name, value);
}

void Definitions::set_default(llvm::StringRef name, int64_t value) {
  if (is_defined(name)) return;
  assign(name, value);
  defaults_[name] = {streamer_.getContext().lookupSymbol(name)->getVariableValue(false)};
}

void Definitions::note_use(llvm::StringRef name) {
  if (defaults_.empty()) return;
  if (const auto found = defaults_.find(name); found != defaults_.end()) found->second.used = true;
}

void Definitions::offer(llvm::StringRef name, const Binding& binding) {
  if (is_defined(name)) {
    const auto found = defaults_.find(name);
    if (found == defaults_.end()) return;
    const auto [value, used] = found->second;
    defaults_.erase(found);
    const bool still_default =
        streamer_.getContext().lookupSymbol(name)->getVariableValue(false) == value;
    if (!still_default) return;
    if (used && llvm::cast<llvm::MCConstantExpr>(value)->getValue() != binding.value) {
      late_bindings_[name.str()] = binding;
    }
  }
  assign(name, binding.value);
  bindings_[name.str()] = binding;
}

const Binding* Definitions::binding_of(llvm::StringRef name) const {
  const auto found = bindings_.find(std::string_view(name));
  return found == bindings_.end() ? nullptr : &found->second;
}

}  // namespace lacuna::mc
