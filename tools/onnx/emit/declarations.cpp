#include "tools/onnx/emit/declarations.h"

#include <llvm/ADT/StringExtras.h>

#include "isa/error.h"
#include "isa/instruction.h"

namespace lacuna::onnx {
namespace {

/// "input7" gives "input".
llvm::StringRef without_number(llvm::StringRef name) { return name.rtrim("0123456789"); }

/// Whether a name from the model can be a tensor's name as it is.
bool can_name_tensor(llvm::StringRef name) {
  const auto is_legal = [](char c) { return llvm::isAlnum(c) || c == '_' || c == '.'; };
  if (name.empty() || llvm::isDigit(name[0]) || name[0] == '.' || !llvm::all_of(name, is_legal)) {
    return false;
  }
  const llvm::StringRef stem = without_number(name);
  const bool is_reserved =
      stem != name && (stem.equals_insensitive("m") || stem == "input" || stem == "output");
  return !is_reserved && !name.ends_with(".descriptor") && !find_scalar_register(name.lower());
}

std::string describe(const Window& window) {
  std::string fields;
  const auto add = [&](std::string_view name, const Dims& values, int64_t usual) {
    const bool all_alike = llvm::all_equal(values);
    if (all_alike && values[0] == usual) return;
    fields += fmt::format("{}{}={}", fields.empty() ? "" : ", ", name,
                          all_alike ? std::to_string(values[0]) : to_string(values));
  };
  add("size", {window.size[0], window.size[1]}, 1);
  add("stride", {window.stride[0], window.stride[1]}, 1);
  add("pad", {window.pad_before[0], window.pad_before[1], window.pad_after[0], window.pad_after[1]},
      0);
  add("dilation", {window.dilation[0], window.dilation[1]}, 1);
  return fields.empty() ? "" : ", window(" + fields + ")";
}

/// The type, the shape, and the attributes that say what the elements mean.
std::string describe(const Argument& view, const Dims& shape, const Format& format) {
  const Storage& storage = *view.tensor.storage;
  const bool is_bits = storage.type == DataType::boolean && storage.role == Storage::Role::output;
  std::string text = lacuna::to_string(is_bits ? ElementType::bit : machine_type(storage.type),
                                       machine_shape(shape));
  if (kind_of(format) != FormatKind::dense) text += ", " + lacuna::to_string(format);
  if (view.zero != 0) text += fmt::format(", zero={}", view.zero);
  return view.window ? text + describe(*view.window) : text;
}

std::string at(const std::string& base, uint64_t offset_bytes) {
  return offset_bytes == 0 ? ", at=" + base : fmt::format(", at={}+{}", base, offset_bytes);
}

}  // namespace

void Declarations::declare_storage(const LoweredGraph& graph, const Schedule& schedule) {
  declare_ports(graph.inputs, "input", model_.inputs);
  declare_ports(graph.outputs, "output", model_.outputs);
  main_memory_ = new_name("activations");
  scratchpad_ = new_name("scratchpad");
  text_ +=
      "\n# Results share these areas, and give their place up when nothing needs them any more.\n";
  write(main_memory_, fmt::format("u8[{}]", schedule.main_memory_bytes));
  text_ += ".scratch\n";
  write(scratchpad_, fmt::format("u8[{}]", schedule.scratchpad_bytes));
}

void Declarations::declare_ports(const std::vector<NamedTensor>& tensors, std::string_view kind,
                                 std::vector<CompiledModel::Port>& ports) {
  for (const auto& [onnx_name, tensor] : tensors) {
    const std::string name = new_name(fmt::format("{}{}", kind, ports.size()));
    ports.push_back({onnx_name, name, tensor.is_constant()});
    if (tensor.is_constant()) {
      text_ +=
          fmt::format("# The values of {}, {}, are compiled in.\n", name, in_quotes(onnx_name));
      continue;
    }
    const std::string description = describe({tensor}, tensor.shape, {});
    ports_[tensor.storage.get()] = name;
    declared_[{tensor.storage.get(), description + at(name, 0)}] = name;
    write(name, description, in_quotes(onnx_name));
    if (can_name_tensor(onnx_name) && names_.insert(onnx_name).second) {
      write(onnx_name, description + at(name, 0));
    }
  }
}

std::string Declarations::new_name(const std::string& wanted) {
  std::string name = wanted;
  while (!names_.insert(name).second) name = fmt::format("{}{}", wanted, ++repeats_[wanted] + 1);
  return name;
}

void Declarations::write(const std::string& name, const std::string& description,
                         std::string_view comment) {
  const std::string line = fmt::format(".tensor {:<23} {}", name + ",", description);
  text_ += comment.empty() ? line + "\n" : fmt::format("{:<59} # {}\n", line, comment);
}

std::string Declarations::address_of(const Tensor& tensor) const {
  const Storage& storage = *tensor.storage;
  const uint64_t offset_bytes = bytes_of(machine_type(storage.type), tensor.offset);
  if (ports_.contains(&storage)) return at(ports_.at(&storage), offset_bytes);
  return at(storage.in_scratchpad ? scratchpad_ : main_memory_,
            storage.offset_bytes + offset_bytes);
}

std::string Declarations::tensor(const Argument& view, const std::string& wanted,
                                 const Format& format, int64_t tile_rows) {
  const Tensor& tensor = view.tensor;
  std::string description = describe(view, tensor.shape, format);
  if (options_.prune && kind_of(format) == FormatKind::nm) description += ", prune";
  if (tile_rows != 0) description += fmt::format(", tile={}", tile_rows);
  if (!tensor.is_constant()) description += address_of(tensor);

  std::string& name = declared_[{tensor.storage.get(), description}];
  if (!name.empty()) return name;
  name = new_name(wanted);
  if (tensor.is_constant()) {
    model_.weights.push_back({name, kind_of(format) != FormatKind::dense,
                              machine_type(tensor.type()), machine_shape(tensor.shape),
                              tensor.storage->bytes, tensor.storage});
    if (!options_.defer_weights) {
      description += fmt::format(", \"{}\"", model_.weights.back().file());
    }
  }
  write(name, description);
  return name;
}

std::string Declarations::buffer(const ScratchBuffer& buffer, unsigned copy,
                                 const std::string& wanted) {
  std::string description = describe(buffer.source, buffer.shape, buffer.format);
  if (kind_of(buffer.format) != FormatKind::dense) {
    description += fmt::format(", bytes={}", buffer.bytes);
  }
  std::string name = new_name(wanted);
  write(name, description + at(scratchpad_, buffer.offset_bytes + copy * buffer.bytes));
  return name;
}

}  // namespace lacuna::onnx
