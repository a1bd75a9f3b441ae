#include "tools/library/workload.h"

#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Support/FileSystem.h>

#include <algorithm>

#include "isa/files.h"
#include "isa/formats/image.h"
#include "tools/library/staging.h"

namespace lacuna {
namespace {

namespace fs = llvm::sys::fs;

bool is_linked_program(const std::string& file) {
  llvm::file_magic magic;
  return fs::is_regular_file(file) && !llvm::identify_magic(file, magic) &&
         (magic == llvm::file_magic::elf_executable ||
          magic == llvm::file_magic::elf_shared_object);
}

bool is_model(const std::string& file) {
  return llvm::StringRef(file).ends_with_insensitive(".onnx");
}

std::map<std::string, Shape> shapes_of(const Tensors& tensors) {
  std::map<std::string, Shape> shapes;
  for (const auto& [name, tensor] : tensors) shapes[name] = shape_of(tensor);
  return shapes;
}

/// Equal only for tensors of the same type and elements.
std::string fingerprint(const HostTensor& tensor) {
  const HostArray array = to_array(tensor);
  return static_cast<char>(array.type) + std::string(FileContents{array.elements}.text());
}

void load_files(Machine& machine, const std::map<std::string, std::string>& files) {
  for (const auto& [name, file] : files) {
    const DeclaredTensor& declared = machine.program().tensor(name);
    const HostTensor value = read_tensor_file(file);
    try {
      write_tensor(machine, declared, value);
    } catch (const Error& error) {
      fail("{}: {}", file, error.what());
    }
  }
}

}  // namespace

Workload::Workload(const std::vector<std::string>& files, const WorkloadOptions& options,
                   const Tensors& given)
    : shapes_(shapes_of(given)) {
  if (files.empty()) fail("there is no program to run");
  for (const std::string& file : files) {
    if (is_tensor_file_name(file)) {
      fail("'{0}' is a tensor, not a program; give it to one with --in NAME={0}", file);
    }
    if (files.size() > 1 && (is_model(file) || is_linked_program(file))) {
      fail("'{}' is a whole program, and cannot be linked with other files", file);
    }
  }
  if (is_model(files[0])) {
    compile(files[0], options, given);
  } else if (options.weights || options.prune) {
    fail("only a .onnx model's weights can be given a format or pruned; use `.tensor` for that");
  } else if (is_linked_program(files[0])) {
    open_linked(files[0], options.assembly);
  } else {
    assemble(files, options.assembly, given);
  }
}

void Workload::assemble(const std::vector<std::string>& files, AssemblyOptions options,
                        const Tensors& given) {
  options.defer_dense_inputs = true;
  Assembly assembly = build_program(files, options, given);
  warnings_ = std::move(assembly.warnings);
  measured_inputs_ = std::move(assembly.measured_inputs);
  for (const std::string& name : assembly.deferred_inputs) {
    if (!given.contains(name)) inputs_[name] = options.inputs.at(name);
  }
  initialisers_ = std::move(assembly.deferred_initialisers);
  try {
    program_ = std::make_shared<Program>(std::move(assembly.elf));
  } catch (const Error& error) {
    if (warnings_.empty()) throw;
    // A warning, such as of instructions in .data, may well be the cause.
    throw Diagnostics(fmt::format("{}lacuna: error: {}\n", warnings_, error.what()));
  }
}

OnnxOptions onnx_options(const WorkloadOptions& options, const Tensors& given) {
  OnnxOptions onnx{.definitions = options.assembly.definitions,
                   .inputs = given,
                   .weights = options.weights,
                   .prune = options.prune};
  for (const auto& [name, file] : options.assembly.inputs) {
    onnx.inputs[name] = read_tensor_file(file);
  }
  return onnx;
}

void Workload::compile(const std::string& model_file, const WorkloadOptions& options,
                       const Tensors& given) {
  OnnxOptions onnx = onnx_options(options, given);
  onnx.defer_weights = true;
  const CompiledModel model = compile_onnx(model_file, options.machine, onnx);
  tiled_for_ = options.machine;
  for (const auto* ports : {&model.inputs, &model.outputs}) {
    for (const CompiledModel::Port& port : *ports) {
      tensor_names_[port.onnx_name] = model.tensor_for(port.onnx_name);
    }
  }

  AssemblyOptions assembly = options.assembly;
  assembly.definitions.clear();
  assembly.inputs.clear();
  for (const auto& [name, file] : options.assembly.inputs) {
    if (const auto tensor = model.input_tensor_for(name)) assembly.inputs[*tensor] = file;
  }
  for (const auto& [name, value] : given) {
    if (!model.input_tensor_for(name)) compiled_in_[name] = fingerprint(value);
  }
  // The source states every shape, so the assembler need see only the weights that it packs.
  Tensors packed;
  for (const CompiledModel::Weights& weights : model.weights) {
    if (weights.is_packed) {
      packed[weights.tensor] = weights.values();
    } else {
      weights_.push_back(weights);
    }
  }
  const std::string source_file(CompiledModel::source_file);
  assembly.source_texts[source_file] = model.source;
  assemble({source_file}, assembly, packed);
  for (const CompiledModel::Port& port : model.inputs) {
    if (onnx.inputs.contains(port.onnx_name) || onnx.inputs.contains(port.tensor)) continue;
    warnings_ += fmt::format(
        "{}: warning: {} is not given, so it is all zero; cycles and energy depend on its values\n",
        model_file, port.tensor);
  }
}

void Workload::open_linked(const std::string& file, const AssemblyOptions& options) {
  if (!options.definitions.empty()) {
    fail("'{}' is already linked, so -D cannot change it; give -D to `lacuna as`", file);
  }
  const FileContents contents = read_file(file);
  try {
    program_ = std::make_shared<Program>(copy_of(contents.bytes));
  } catch (const Error& error) {
    fail("cannot load '{}': {}", file, error.what());
  }
  inputs_ = options.inputs;
  shapes_.reset();
}

bool Workload::suits(const Tensors& given, const MachineConfig& machine) const {
  if (shapes_ && *shapes_ != shapes_of(given)) return false;
  if (tiled_for_ && keys_of(*tiled_for_) != keys_of(machine)) return false;
  return std::ranges::all_of(compiled_in_, [&](const auto& input) {
    return fingerprint(given.at(input.first)) == input.second;
  });
}

const DeclaredTensor& Workload::tensor(const std::string& name) const {
  const auto found = tensor_names_.find(name);
  return program_->tensor(found == tensor_names_.end() ? name : found->second);
}

void Workload::load_inputs(Machine& machine, const Tensors& given) const {
  // An input may lie over one of these with at=.
  load_files(machine, initialisers_);
  for (const CompiledModel::Weights& weights : weights_) {
    std::copy_n(weights.elements.data(), weights.elements.size(),
                machine.writable_storage(program_->tensor(weights.tensor)).data());
  }
  for (const auto& [name, value] : given) {
    if (!compiled_in_.contains(name)) write_tensor(machine, tensor(name), value);
  }
  load_files(machine, inputs_);
}

bool Workload::has_true_sizes(const Machine& machine) const {
  return std::ranges::all_of(measured_inputs_, [&](const std::string& name) {
    const DeclaredTensor& declared = program_->tensor(name);
    const uint32_t room_bytes = declared.descriptor.room_bytes;
    ByteSpan tiles = machine.storage(declared);
    for (; !tiles.empty(); tiles = tiles.subspan(room_bytes)) {
      if (round_up(read_header(tiles).bytes, 4) == room_bytes) return true;
    }
    return false;
  });
}

void write_tensor(Machine& machine, const DeclaredTensor& tensor, const HostTensor& value) {
  if (machine.program().scratchpad().contains(tensor.descriptor.address)) {
    fail("tensor '{}' is in the scratchpad, where only instructions can put data", tensor.name);
  }
  try {
    write_storage(value, tensor.descriptor, tensor.format, machine.writable_storage(tensor));
  } catch (const Error& error) {
    fail("cannot initialise tensor '{}': {}", tensor.name, error.what());
  }
}

HostTensor read_tensor(const Machine& machine, const DeclaredTensor& tensor) {
  return read_storage(tensor.descriptor, tensor.format, machine.storage(tensor));
}

}  // namespace lacuna
