// Constants that come from outside the source: from -D and from the shapes of tensors' files, and
// the defaults that give way to both.
#pragma once

#include <llvm/MC/MCStreamer.h>

#include <map>
#include <optional>
#include <string>

namespace lacuna::mc {

/// Whether a label, an assignment or `.comm` has defined it.
bool has_value(const llvm::MCSymbol& symbol);

struct Binding {
  int64_t value = 0;
  /// For messages: "-D" or "'x.npy'".
  std::string origin;
};
using Bindings = std::map<std::string, Binding, std::less<>>;

class Definitions {
 public:
  Definitions(llvm::MCStreamer& streamer, const Bindings& initial,
              const std::map<std::string, std::string>& inputs);

  /// Whether --in names a tensor.
  bool is_given(llvm::StringRef tensor) const { return inputs_.contains(tensor.str()); }

  /// Does nothing if the name has a value.
  void set_default(llvm::StringRef name, int64_t value);
  void note_use(llvm::StringRef name);

  /// Gives a file's value to a name that has none, or just a default. Leaves any other as it is.
  void offer(llvm::StringRef name, const Binding& binding);

  /// Whether it has a value that no file can change.
  bool is_settled(llvm::StringRef name) const;

  /// Who gave the name its value, if not the source.
  const Binding* binding_of(llvm::StringRef name) const;

  /// Defaults that a file overruled after earlier lines had used them. The source must be assembled
  /// again with these from the start.
  const Bindings& late_bindings() const { return late_bindings_; }

 private:
  bool is_defined(llvm::StringRef name) const;
  void assign(llvm::StringRef name, int64_t value);

  struct Default {
    const llvm::MCExpr* value;
    bool used = false;
  };

  llvm::MCStreamer& streamer_;
  const std::map<std::string, std::string>& inputs_;
  Bindings bindings_;
  llvm::StringMap<Default> defaults_;
  Bindings late_bindings_;
};

}  // namespace lacuna::mc
