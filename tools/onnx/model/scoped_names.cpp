#include "tools/onnx/model/scoped_names.h"

namespace lacuna::onnx {

std::string ScopedNames::define(const std::string& name) {
  const auto [entry, is_new] = scopes_.back().try_emplace(name, name);
  std::string& unique = entry->second;
  if (!is_new || name.empty()) return unique;
  while (!taken_.insert(unique).second && scopes_.size() > 1) {
    unique = name + "#" + std::to_string(++renamings_);
  }
  return unique;
}

std::string ScopedNames::find(const std::string& name) const {
  for (size_t depth = scopes_.size(); depth-- > 0;) {
    if (scopes_[depth].contains(name)) return scopes_[depth].at(name);
  }
  return name;
}

}  // namespace lacuna::onnx
