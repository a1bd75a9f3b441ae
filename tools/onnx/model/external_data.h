#pragma once

#include <map>

#include "isa/files.h"

namespace lacuna::onnx {

/// The files beside a model that hold its tensors. A model is not trusted, so it can name only
/// ordinary files that lie in its folder or below it.
class ExternalData {
 public:
  explicit ExternalData(std::string folder) : folder_(std::move(folder)) {}

  /// The `bytes` that a tensor's "location", "offset" and "length" point at.
  FileContents read(const std::map<std::string, std::string>& keys, uint64_t bytes);

 private:
  std::string resolve(const std::string& location) const;

  std::string folder_;
  std::map<std::string, FileContents> files_;
};

}  // namespace lacuna::onnx
