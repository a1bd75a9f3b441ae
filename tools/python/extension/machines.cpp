// Programs and running machines. A machine has a lock, and nobody waits for it holding the GIL.

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include <chrono>

#include "assembler/tensor_files/format_grammar.h"
#include "simulator/debug/checker.h"
#include "simulator/debug/commit.h"
#include "tools/library/launcher.h"
#include "tools/python/extension/bindings.h"

namespace lacuna::python {
namespace {

using namespace nb::literals;

constexpr size_t max_output_bytes = size_t{256} << 20;
/// A smaller result is copied, so that keeping it does not keep its machine's memory.
constexpr size_t min_shared_bytes = size_t{1} << 20;

/// What the program has written to descriptors 1 and 2.
using Output = std::array<std::string, 2>;

struct SavedState {
  Snapshot machine;
  Output output;
};

struct StepRecord {
  Commit commit;
  std::string instruction;
  SourceLocation location;
  std::string tensor_text;
  std::vector<Bytes> written;
};

class Simulation {
 public:
  Simulation(Launcher::Launch launch, bool check, std::optional<uint64_t> max_instructions)
      : workload_(std::move(launch.workload)), machine_(std::move(launch.machine)) {
    machine_->core().console = [this](int descriptor, std::string_view text) {
      std::string& kept = output_.at(descriptor - 1);
      if (kept.size() + text.size() > max_output_bytes) {
        fail("the program has written more than the {} bytes that Python keeps", max_output_bytes);
      }
      kept += text;
    };
    if (check) {
      checker_.emplace(machine_->core(),
                       [this](const std::string& finding) { findings_ += finding; });
    }
    if (max_instructions) machine_->set_instruction_limit(*max_instructions);
  }

  /// Runs for about so long, and says whether it came to the end or to `address`. Between calls
  /// Python answers signals, and other threads get their turn.
  bool advance(double seconds, std::optional<uint32_t> address) {
    using Clock = std::chrono::steady_clock;
    return locked([&] {
      set_breakpoint(address);
      const auto deadline = Clock::now() + std::chrono::duration<double>(seconds);
      return machine_->run([&] { return Clock::now() >= deadline; }) != Stop::paused;
    });
  }

  nb::tuple step() {
    const StepRecord record = locked([&] { return record_step(); });
    const Commit& commit = record.commit;
    nb::dict registers;
    if (commit.scalar_register) {
      const auto [number, value] = *commit.scalar_register;
      registers[to_python(scalar_register_name(number))] = static_cast<int32_t>(value);
    }
    if (commit.tensor_register) {
      registers[to_python(fmt::format("m{}", commit.tensor_register->first))] =
          to_python(record.tensor_text);
    }
    nb::dict memory;
    for (size_t run = 0; run < commit.memory.size(); ++run) {
      memory[nb::int_(commit.memory[run].begin)] =
          nb::bytes(record.written[run].data(), record.written[run].size());
    }
    return nb::make_tuple(commit.number, commit.pc, commit.word, to_python(record.instruction),
                          to_python(record.location.file), record.location.line, registers, memory);
  }

  /// `share` is for a machine that will not change again.
  Tensor read(const std::string& name, bool share) {
    return locked([&]() -> Tensor {
      HostTensor value = read_tensor(*machine_, workload_->tensor(name));
      auto* array = std::get_if<HostArray>(&value);
      if (array == nullptr || array->owner) return {std::move(value)};
      if (!share || array->elements.size() < min_shared_bytes) return {detached(value)};
      array->owner = machine_;
      return {std::move(value)};
    });
  }

  void write(const std::string& name, const Tensor& tensor) {
    locked([&] { write_tensor(*machine_, workload_->tensor(name), tensor.value); });
  }

  nb::bytes read_memory(uint32_t address, uint32_t bytes) {
    const Bytes copy =
        locked([&] { return copy_of(machine_->core().memory.read(address, bytes)); });
    return nb::bytes(copy.data(), copy.size());
  }

  nb::dict registers() {
    const Registers held = locked([&] { return machine_->core().registers; });
    nb::dict values;
    for (unsigned number = 0; number < Registers::discard; ++number) {
      values[to_python(scalar_register_name(number))] = static_cast<int32_t>(held.x[number]);
    }
    return values;
  }

  auto position() {
    return locked([&] {
      const Core& core = machine_->core();
      return std::tuple(core.pc(), core.registers.retired, core.registers.cycle);
    });
  }

  std::optional<int32_t> exit_code() {
    return locked([&] { return machine_->exit_code(); });
  }
  nb::str output(int descriptor) {
    return to_python(locked([&] { return output_.at(descriptor - 1); }));
  }
  nb::str findings() {
    return to_python(locked([&] { return findings_; }));
  }
  Profile profile() {
    return locked([&] { return machine_->profile(); });
  }

  /// Reading the parts back from JSON would hold the GIL for much of a short run's time.
  Profile totals() {
    return locked([&] {
      Profile totals = machine_->profile();
      totals.mnemonics.clear();
      totals.labels.clear();
      totals.lines.clear();
      totals.regions.clear();
      totals.tensors.clear();
      return totals;
    });
  }

  SavedState snapshot() {
    return locked([&] { return SavedState{machine_->snapshot(), output_}; });
  }
  void restore(const SavedState& state) {
    locked([&] {
      machine_->restore(state.machine);
      output_ = state.output;
    });
  }

  nb::str warnings() const { return to_python(workload_->warnings()); }

  nb::list tensor_names() const {
    nb::list names;
    for (const DeclaredTensor& tensor : workload_->program()->tensors()) {
      names.append(to_python(tensor.name));
    }
    return names;
  }

  uint32_t address_of(const std::string& name) const {
    const std::vector<Symbol>& symbols = workload_->program()->symbols();
    const auto found = std::ranges::find(symbols, name, &Symbol::name);
    if (found == symbols.end()) fail("the program has no symbol '{}'", name);
    return found->address;
  }

 private:
  template <typename Action>
  std::invoke_result_t<Action> locked(Action action) {
    const ReleasedGil released;
    const std::lock_guard lock(mutex_);
    return action();
  }

  void set_breakpoint(std::optional<uint32_t> address) {
    if (address == breakpoint_) return;
    if (address) machine_->set_breakpoint(*address, true);
    if (breakpoint_) machine_->set_breakpoint(*breakpoint_, false);
    breakpoint_ = address;
  }

  StepRecord record_step() {
    const Core& core = machine_->core();
    StepRecord record{step_and_record(*machine_)};
    record.instruction = core.program.disassemble(record.commit.pc);
    record.location = core.program.location_of(record.commit.pc);
    if (const auto& written = record.commit.tensor_register) {
      record.tensor_text = describe(core, written->second);
    }
    for (const AddressRange run : record.commit.memory) {
      record.written.push_back(copy_of(core.memory.span(run)));
    }
    return record;
  }

  const std::shared_ptr<const Workload> workload_;
  const std::shared_ptr<Machine> machine_;
  std::mutex mutex_;
  std::optional<Checker> checker_;
  std::optional<uint32_t> breakpoint_;
  Output output_;
  std::string findings_;
};

using Inputs = std::map<std::string, Tensor>;

Tensors values_of(Inputs inputs) {
  Tensors tensors;
  for (auto& [name, tensor] : inputs) tensors[name] = std::move(tensor.value);
  return tensors;
}

/// Paths are bytes, since a file's name need not be UTF-8.
std::vector<std::string> paths_of(const std::vector<nb::bytes>& paths) {
  std::vector<std::string> strings;
  strings.reserve(paths.size());
  for (const nb::bytes& path : paths) strings.emplace_back(path.c_str());
  return strings;
}

std::unique_ptr<Launcher> make_launcher(const std::vector<nb::bytes>& files,
                                        const std::map<std::string, std::string>& texts,
                                        const std::vector<nb::bytes>& include_folders,
                                        const std::map<std::string, int64_t>& definitions,
                                        const nb::bytes& tool_folder,
                                        const std::optional<std::string>& weights, bool prune) {
  WorkloadOptions options{.assembly = {.include_folders = paths_of(include_folders),
                                       .definitions = definitions,
                                       .tool_folder = tool_folder.c_str(),
                                       .source_texts = texts},
                          .prune = prune};
  if (weights) options.weights = parse_format(*weights);
  return std::make_unique<Launcher>(paths_of(files), std::move(options));
}

void prepare(Launcher& launcher, Inputs inputs, const MachineConfig& config) {
  launcher.prepare(values_of(std::move(inputs)), config);
}

std::unique_ptr<Simulation> launch(Launcher& launcher, Inputs inputs, const MachineConfig& config,
                                   unsigned threads, bool check,
                                   std::optional<uint64_t> max_instructions) {
  return std::make_unique<Simulation>(
      launcher.launch(values_of(std::move(inputs)), config, threads), check, max_instructions);
}

}  // namespace

void bind_machines(nb::module_& module) {
  const nb::class_<SavedState> snapshot(module, "Snapshot");

  nb::class_<Simulation>(module, "Simulation")
      .def("advance", &Simulation::advance, "seconds"_a, "address"_a)
      .def("step", &Simulation::step)
      .def("read", &Simulation::read)
      .def("write", &Simulation::write)
      .def("read_memory", &Simulation::read_memory)
      .def("registers", &Simulation::registers)
      .def("position", &Simulation::position)
      .def("exit_code", &Simulation::exit_code)
      .def("output", &Simulation::output)
      .def("findings", &Simulation::findings)
      .def("profile", &Simulation::profile)
      .def("totals", &Simulation::totals)
      .def("snapshot", &Simulation::snapshot)
      .def("restore", &Simulation::restore)
      .def("warnings", &Simulation::warnings)
      .def("tensor_names", &Simulation::tensor_names)
      .def("address_of", &Simulation::address_of);

  nb::class_<Launcher>(module, "Launcher")
      .def_static("make", make_launcher, "files"_a, "texts"_a, "include_folders"_a, "definitions"_a,
                  "tool_folder"_a, "weights"_a, "prune"_a)
      .def("prepare", prepare, WritesFiles())
      .def("launch", launch, "inputs"_a, "config"_a, "threads"_a, "check"_a, "max_instructions"_a,
           WritesFiles());
}

}  // namespace lacuna::python
