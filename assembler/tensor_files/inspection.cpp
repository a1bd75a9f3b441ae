#include "assembler/tensor_files/inspection.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/JSON.h>

#include <algorithm>
#include <cmath>

#include "assembler/tensor_files/format_grammar.h"
#include "assembler/tensor_files/storage.h"
#include "isa/formats/image_parts.h"

namespace lacuna {
namespace {

constexpr std::array compared_formats = {
    "rle", "csc", "nm(2:4)", "nm(1:4)", "nm(2:8)", "nm(1:8)", "nm(kernel=1:2, channel=2:4)"};

uint64_t nonzero_of(const View& dense) { return count_nonzero(dense); }
uint64_t nonzero_of(const SparseTensor& sparse) { return sparse.rows.size(); }

double sparsity(const Inspection& inspection) {
  const uint64_t elements = inspection.declared.shape.elements();
  return elements == 0 ? 0 : static_cast<double>(elements - inspection.nonzero) / elements;
}

/// Trying `nm` expands the tensor. A large one that is this sparse is smaller as `csc` anyway.
bool is_worth_trying_nm(const Inspection& inspection) {
  constexpr uint64_t few_elements = 1 << 22;
  constexpr uint64_t elements_per_value = 64;
  return inspection.declared.shape.elements() <=
         std::max(few_elements, elements_per_value * inspection.nonzero);
}

class PartsWriter {
 public:
  explicit PartsWriter(llvm::json::OStream& json) : json_(json) {}

  void operator()(const DenseParts& /*parts*/) {}

  void operator()(const RleParts& parts) {
    json_.attribute("run", parts.run);
    json_.attribute("first", parts.first);
    json_.attribute("second", parts.second);
    json_.attribute("bits", parts.bits);
    write_hex("payload", parts.payload);
  }

  void operator()(const CscParts& parts) {
    json_.attribute("compressed", parts.compressed);
    write_values("data", parts.data);
    write_indices("row", parts.row);
    write_indices("address", parts.address);
  }

  void operator()(const NmParts& parts) {
    write_values("values", parts.values);
    json_.attributeArray("stages", [&] {
      for (const NmParts::Stage& stage : parts.stages) {
        json_.object([&] {
          json_.attribute("axis", llvm::StringRef(name_of(stage.axis)));
          json_.attribute("bits", stage.bits);
          write_hex("index", stage.index);
        });
      }
    });
  }

  void write_indices(llvm::StringRef key, std::span<const uint32_t> indices) {
    json_.attributeArray(key, [&] {
      for (const uint32_t index : indices) json_.value(index);
    });
  }

 private:
  void write_hex(llvm::StringRef key, ByteSpan bytes) {
    json_.attribute(key, llvm::toHex({bytes.data(), bytes.size()}, /*LowerCase=*/true));
  }

  void write_values(llvm::StringRef key, const DenseTensor& tensor) {
    const HostArray array = to_array(tensor.type, tensor.shape, tensor.bytes);
    json_.attributeArray(key, [&] {
      for (size_t index = 0; index < array.size(); ++index) {
        double value = 0;
        widen(array, index, {&value, 1});
        // JSON has no numbers for infinities and NaN, so they are strings.
        const std::string text = fmt::format("{}", value);
        std::isfinite(value) ? json_.rawValue(text) : json_.value(text);
      }
    });
  }

  llvm::json::OStream& json_;
};

}  // namespace

const FormatSize& Inspection::smallest() const {
  return *std::ranges::min_element(
      sizes, {}, [](const FormatSize& size) { return size.bytes.value_or(UINT64_MAX); });
}

Inspection inspect(const HostTensor& tensor, const ElementChoice& choice) {
  Inspection inspection{declaration_for(tensor, choice)};
  const Descriptor& declared = inspection.declared;
  if (const auto* packed = std::get_if<HostImage>(&tensor)) {
    inspection.stored = {to_string(read_format(packed->image)), packed->image.size()};
  }
  inspection.sizes.push_back({"dense", declared.storage_bytes()});
  Converted(tensor, declared).visit([&](const auto& source) {
    inspection.nonzero = nonzero_of(source);
    if (declared.type == ElementType::bit) return;
    for (const char* text : compared_formats) {
      const Format format = parse_format(text);
      if (kind_of(format) == FormatKind::nm && !is_worth_trying_nm(inspection)) continue;
      inspection.sizes.push_back({text, packed_bytes(source, format)});
    }
  });
  return inspection;
}

std::string to_text(const Inspection& inspection) {
  const Descriptor& declared = inspection.declared;
  std::string text = to_string(declared.type, declared.shape);
  if (declared.zero != 0) text += fmt::format(", zero={}", declared.zero);
  // Rounding must not make a tensor with values look empty.
  const double percent =
      std::min(100 * sparsity(inspection), inspection.nonzero > 0 ? 99.9999 : 100);
  text += fmt::format("\n{} of {} elements are not zero: {:.6g}% sparse\n", inspection.nonzero,
                      declared.shape.elements(), percent);
  if (const auto& stored = inspection.stored) {
    text += fmt::format("stored as {} in {} bytes\n", stored->format, *stored->bytes);
  }
  text += fmt::format("\n{:<28}{:>14}{:>10}\n", "format", "bytes", "of dense");
  const uint64_t dense_bytes = declared.storage_bytes();
  for (const FormatSize& size : inspection.sizes) {
    if (!size.bytes) continue;
    const std::string share =
        dense_bytes == 0 ? "" : fmt::format("{:.1f}%", 100.0 * *size.bytes / dense_bytes);
    text += fmt::format("{:<28}{:>14}{:>10}{}\n", size.format, *size.bytes, share,
                        &size == &inspection.smallest() ? "  smallest" : "");
  }
  return text;
}

std::string to_json(const Inspection& inspection, const HostTensor& tensor) {
  const Descriptor& declared = inspection.declared;
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::json::OStream json(stream);
  PartsWriter parts(json);
  json.object([&] {
    json.attribute("dtype", llvm::StringRef(name_of(declared.type)));
    parts.write_indices("shape", {declared.shape.begin(), declared.shape.end()});
    json.attribute("zero", declared.zero);
    json.attribute("elements", declared.shape.elements());
    json.attribute("nonzero", inspection.nonzero);
    json.attribute("sparsity", sparsity(inspection));
    json.attributeObject("sizes", [&] {
      for (const FormatSize& size : inspection.sizes) json.attribute(size.format, size.bytes);
    });
    json.attribute("smallest", inspection.smallest().format);
    if (const auto* packed = std::get_if<HostImage>(&tensor)) {
      json.attribute("format", inspection.stored->format);
      json.attribute("bytes", inspection.stored->bytes);
      std::visit(parts, read_parts(packed->image));
    }
  });
  return text + '\n';
}

}  // namespace lacuna
