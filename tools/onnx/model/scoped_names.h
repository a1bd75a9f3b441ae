#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

namespace lacuna::onnx {

/// Gives the tensors of nested graphs names that are unique in the whole model. Two branches may
/// use one name, so a branch's tensor is renamed if its own is taken. The outermost never are.
class ScopedNames {
 public:
  void enter_scope() { scopes_.emplace_back(); }
  void leave_scope() { scopes_.pop_back(); }

  /// Keeps a name from the branches.
  void reserve(const std::string& name) { taken_.insert(name); }
  /// Returns the unique name. All of a scope's names must be defined before one inside it begins.
  std::string define(const std::string& name);
  /// The unique name of the innermost definition, or else `name` itself.
  std::string find(const std::string& name) const;

 private:
  std::vector<std::map<std::string, std::string>> scopes_;
  std::set<std::string> taken_;
  size_t renamings_ = 0;
};

}  // namespace lacuna::onnx
