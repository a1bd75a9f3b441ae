// The stages: model/ reads the file, lowering/ and operators/ turn nodes into instructions on whole
// tensors, schedule/ fuses, tiles and places those, and emit/ writes the assembly.
#include "tools/onnx/compiler.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include "assembler/tensor_files/open_shape.h"
#include "isa/error.h"
#include "isa/files.h"
#include "tools/onnx/emit/program_writer.h"
#include "tools/onnx/lowering/lower_graph.h"

namespace lacuna {
namespace {

namespace fs = llvm::sys::fs;

void check_options(const OnnxOptions& options) {
  const FormatKind kind = options.weights ? kind_of(*options.weights) : FormatKind::dense;
  if (kind == FormatKind::rle) fail("weights can be dense, csc or nm; `spmac` does not read rle");
  if (options.weights) validate(*options.weights, ElementType::f32, 0);
  if (options.prune && kind != FormatKind::nm) {
    fail("--prune needs the pattern to prune to, such as --weights 'nm(2:4)'");
  }
}

const CompiledModel::Port* find_port(const std::vector<CompiledModel::Port>& ports,
                                     std::string CompiledModel::Port::* field,
                                     const std::string& name) {
  const auto found = std::ranges::find(ports, name, field);
  return found == ports.end() ? nullptr : &*found;
}

void check(std::error_code error, const std::string& folder) {
  if (error) fail("cannot write to '{}': {}", folder, error.message());
}

}  // namespace

HostTensor CompiledModel::Weights::values() const {
  return read_storage({.type = type, .shape = shape, .strides = row_major_strides(shape)},
                      DenseFormat(), elements);
}

std::string CompiledModel::tensor_for(const std::string& name) const {
  const Port* port = find_port(outputs, &Port::onnx_name, name);
  if (!port) port = find_port(inputs, &Port::onnx_name, name);
  return port ? port->tensor : name;
}

std::optional<std::string> CompiledModel::input_tensor_for(const std::string& name) const {
  const Port* port = find_port(inputs, &Port::onnx_name, name);
  if (!port) port = find_port(inputs, &Port::tensor, name);
  if (!port) return name;
  return port->compiled_in ? std::nullopt : std::optional(port->tensor);
}

std::string CompiledModel::save(const std::string& folder) const {
  // Everything is written aside first. Moving it into place needs no room, and so does not fail.
  std::vector<llvm::StringRef> new_folders;
  for (llvm::StringRef place = folder; !place.empty() && !fs::exists(place);
       place = llvm::sys::path::parent_path(place)) {
    new_folders.push_back(place);
  }
  check(fs::create_directories(folder), folder);
  llvm::SmallString<256> aside;
  const auto clean_up = llvm::make_scope_exit([&] {
    if (!aside.empty()) std::ignore = fs::remove_directories(aside);
    // Removes nothing but an empty folder.
    for (const llvm::StringRef place : new_folders) std::ignore = fs::remove(place);
  });
  llvm::SmallString<256> pattern(folder + "/.partial");
  check(fs::make_absolute(pattern), folder);
  check(fs::createUniqueDirectory(pattern, aside), folder);

  const auto path_in = [](llvm::StringRef place, const std::string& file) {
    return place.str() + "/" + file;
  };
  std::vector<std::string> files;
  for (const Weights& tensor : weights) {
    write_tensor_file(path_in(aside, files.emplace_back(tensor.file())), tensor.values());
  }
  write_file(path_in(aside, files.emplace_back(source_file)), std::string_view(source));
  for (const std::string& file : files) {
    if (fs::is_directory(path_in(folder, file))) fail("'{}' is a folder", path_in(folder, file));
  }
  for (const std::string& file : files) {
    check(fs::rename(path_in(aside, file), path_in(folder, file)), folder);
  }
  return path_in(folder, files.back());
}

CompiledModel compile_onnx(ByteSpan model, const std::string& folder, const MachineConfig& machine,
                           const OnnxOptions& options) {
  check_options(options);
  const onnx::Graph graph = onnx::read_graph(model, folder);
  onnx::LoweredGraph lowered = onnx::lower_graph(graph, options);
  return onnx::write_program(lowered, onnx::make_schedule(lowered, machine, options), machine,
                             options);
}

CompiledModel compile_onnx(const std::string& path, const MachineConfig& machine,
                           const OnnxOptions& options) {
  const FileContents contents = read_file(path);
  try {
    return compile_onnx(contents.bytes, llvm::sys::path::parent_path(path).str(), machine, options);
  } catch (const OpenShapeError<Error>& error) {
    throw OpenShapeError<Error>(fmt::format("{}: {}", path, error.what()));
  } catch (const Error& error) {
    fail("{}: {}", path, error.what());
  }
}

}  // namespace lacuna
