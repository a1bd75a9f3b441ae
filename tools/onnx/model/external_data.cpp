#include "tools/onnx/model/external_data.h"

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "isa/error.h"
#include "tools/onnx/model/graph.h"

namespace lacuna::onnx {
namespace {

uint64_t number_at(const std::map<std::string, std::string>& keys, const std::string& key,
                   uint64_t fallback) {
  if (!keys.contains(key)) return fallback;
  const std::string& text = keys.at(key);
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) {
    fail("the {} of its external data, {}, is not a number", key, in_quotes(text));
  }
  return number;
}

}  // namespace

std::string ExternalData::resolve(const std::string& location) const {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::path folder = fs::canonical(folder_.empty() ? "." : folder_, error);
  const fs::path file = error ? fs::path() : fs::weakly_canonical(folder / location, error);
  const bool is_inside = std::ranges::mismatch(folder, file).in1 == folder.end();
  if (error || !is_inside || location.find('\0') != std::string::npos) {
    fail(
        "its external data, {}, lies outside the model's folder; copy the model and its data into "
        "one folder, as files and not as links",
        in_quotes(location));
  }
  // A link that is still there led through a missing folder, and so was not followed.
  if (!fs::is_regular_file(file, error) || fs::canonical(file, error) != file) {
    fail("its external data, {}, is not a file beside the model", in_quotes(location));
  }
  return file.string();
}

FileContents ExternalData::read(const std::map<std::string, std::string>& keys, uint64_t bytes) {
  if (!keys.contains("location")) fail("its external data has no location");
  const std::string& location = keys.at("location");
  const std::string path = resolve(location);
  if (!files_.contains(path)) files_[path] = read_file(path);
  const FileContents& file = files_[path];

  const uint64_t offset = number_at(keys, "offset", 0);
  const uint64_t length = number_at(keys, "length", bytes);
  if (offset > file.bytes.size() || length > file.bytes.size() - offset) {
    fail("it needs {} bytes from offset {} of {}, which has {}", length, offset,
         in_quotes(location), file.bytes.size());
  }
  return {file.bytes.subspan(offset, length), file.owner};
}

}  // namespace lacuna::onnx
