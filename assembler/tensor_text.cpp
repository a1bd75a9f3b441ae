#include "assembler/tensor_text.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include "isa/numeric.h"

namespace lacuna {
namespace {

constexpr uint64_t max_listed_elements = 256;
constexpr size_t bytes_per_line = 16;

std::string window_text(const Window& window) {
  return fmt::format("window(size=[{}], stride=[{}], dilation=[{}], pad=[{}, {}])",
                     fmt::join(window.size, ", "), fmt::join(window.stride, ", "),
                     fmt::join(window.dilation, ", "), fmt::join(window.pad_before, ", "),
                     fmt::join(window.pad_after, ", "));
}

std::string nested(const Shape& shape, unsigned axis, std::span<const std::string> elements) {
  if (axis == shape.rank) return elements.front();
  const size_t step = elements.size() / shape[axis];
  std::vector<std::string> items;
  for (size_t first = 0; first < elements.size(); first += step) {
    items.push_back(nested(shape, axis + 1, elements.subspan(first, step)));
  }
  return fmt::format("[{}]", fmt::join(items, ", "));
}

std::optional<std::string> list_of(const Descriptor& tensor, ByteSpan storage) {
  const uint64_t count = tensor.shape.elements();
  if (tensor.is_packed() || tensor.type == ElementType::bit || tensor.has(Descriptor::pattern) ||
      count == 0 || count > max_listed_elements) {
    return std::nullopt;
  }
  std::vector<std::string> elements;
  for (uint64_t index = 0; index < count; ++index) {
    const double value = load_value(tensor.type, storage.data(), index);
    // A list would lose a NaN's payload, and the sign of a zero.
    if (std::isnan(value) || (value == 0 && std::signbit(value))) return std::nullopt;
    elements.push_back(is_float(tensor.type) ? fmt::to_string(static_cast<float>(value))
                                             : fmt::to_string(static_cast<int32_t>(value)));
  }
  return nested(tensor.shape.rank == 0 ? Shape{1} : tensor.shape, 0, elements);
}

}  // namespace

std::string tensor_directive(const std::string& name, const Descriptor& tensor,
                             const Format& format) {
  std::string text = fmt::format(".tensor {}, {}", name, to_string(tensor.type, tensor.shape));
  if (tensor.is_packed()) {
    text += fmt::format(", {}, bytes={}", to_string(format), tensor.room_bytes);
  }
  if (tensor.tile_rows != 0) text += fmt::format(", tile={}", tensor.tile_rows);
  if (tensor.zero != 0) text += fmt::format(", zero={}", tensor.zero);
  if (tensor.window != Window()) text += ", " + window_text(tensor.window);
  if (tensor.has(Descriptor::prune)) text += ", prune";
  if (tensor.has(Descriptor::pattern)) text += ", pattern";
  if (tensor.has(Descriptor::flatten)) text += ", flatten";
  return text;
}

std::string initialiser_of(const Descriptor& tensor, ByteSpan storage) {
  if (std::optional<std::string> list = list_of(tensor, storage)) return *list;
  return "hex(\"" + llvm::toHex({storage.data(), storage.size()}, /*LowerCase=*/true) + "\")";
}

std::string data_directives(ByteSpan bytes) {
  std::string text;
  while (!bytes.empty()) {
    size_t count = std::ranges::find_if(bytes, std::identity()) - bytes.begin();
    if (count >= bytes_per_line || count == bytes.size()) {
      text += fmt::format("    .zero {}\n", count);
    } else {
      count = std::min(bytes.size(), bytes_per_line);
      text += fmt::format("    .byte {:#04x}\n", fmt::join(bytes.first(count), ", "));
    }
    bytes = bytes.subspan(count);
  }
  return text;
}

}  // namespace lacuna
