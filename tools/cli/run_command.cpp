// `lacuna run`, `profile` and `debug`.

#include <llvm/ADT/STLFunctionalExtras.h>

#include "isa/files.h"
#include "isa/host_target.h"
#include "simulator/debug/checker.h"
#include "simulator/debug/commit_log.h"
#include "simulator/profile/perfetto_trace.h"
#include "simulator/profile/reports.h"
#include "tools/cli/commands.h"
#include "tools/cli/debugger.h"
#include "tools/cli/terminal.h"
#include "tools/cli/workload_options.h"
#include "tools/library/state_text.h"

namespace lacuna::cli {
namespace {

/// Takes the inputs that come through pipes out of the options, since files are read twice.
Tensors take_piped_inputs(AssemblyOptions& options) {
  Tensors piped;
  for (const auto& [name, path] : options.inputs) {
    if (is_pipe(path)) piped[name] = read_tensor_file(path);
  }
  for (const auto& [name, tensor] : piped) options.inputs.erase(name);
  return piped;
}

void check_output_names(const RunOptions& options) {
  std::vector<std::string> paths = {options.json_file, options.html_file, options.callgrind_file,
                                    options.trace_file, options.log_file};
  std::erase(paths, "");
  // Only a tensor may be saved over its own file.
  for (const std::string& report : paths) {
    for (const std::string& source : sources_of(options)) check_keeps_source(report, source);
    check_keeps_source(report, options.machine.machine);
  }
  for (const auto& [name, path] : options.outputs) {
    check_tensor_output_name(path);
    paths.push_back(path);
  }
  check_output_files(paths);
}

/// One run. Whatever can be refused is refused on construction, before the user has waited.
class Run {
 public:
  Run(const RunOptions& options, const WorkloadOptions& build, const Tensors& piped)
      : options_(options),
        workload_(options.files, build, piped),
        machine_(workload_.program(), build.machine, options.threads) {
    fmt::print(stderr, "{}", workload_.warnings());
    workload_.load_inputs(machine_, piped);
    for (const std::string& name : options.printed) require_printable(workload_, name);
    for (const auto& [name, path] : options.outputs) workload_.tensor(name);
    if (!options.trace_file.empty()) {
      machine_.core().pipeline.add_listener(trace_.emplace(options.trace_file, machine_.program()));
    }
    if (!options.log_file.empty()) log_.emplace(machine_, options.log_file, options.log_region);
    if (options.max_instructions) machine_.set_instruction_limit(*options.max_instructions);
  }

  int execute() {
    const int status = simulate();
    if (machine_.exit_code()) save_tensors();
    print_values();
    report(status);
    return has_failed_ && machine_.exit_code() ? exit_bad_input : status;
  }

 private:
  /// A run may have taken hours, so one result that cannot be had does not cost the others.
  void attempt(std::string_view context, llvm::function_ref<void()> deliver) {
    try {
      deliver();
    } catch (const Error& error) {
      std::fflush(stdout);
      fmt::print(stderr, "lacuna: error: {}{}\n", context, error.what());
      has_failed_ = true;
    }
  }

  int simulate() {
    Terminal terminal(machine_);
    std::optional<Checker> checker;
    if (options_.check) {
      checker.emplace(machine_.core(),
                      [&](const std::string& finding) { terminal.print_error(finding); });
    }
    int status = exit_trap;
    try {
      status = drive(terminal);
    } catch (const Trap& trap) {
      terminal.print_error(trap.what());
    }
    if (checker && checker->findings() != 0) {
      terminal.print_error(fmt::format("lacuna: --check found {} problem{}\n", checker->findings(),
                                       checker->findings() == 1 ? "" : "s"));
      if (status == 0) status = exit_trap;
    }
    if (options_.print_profile || was_interrupted_ || !options_.printed.empty()) {
      terminal.finish_line();
    }
    return status;
  }

  int drive(Terminal& terminal) {
    const auto poll = [&] { return terminal.poll(); };
    if ((options_.gdb_port || options_.start_gdb) &&
        debug(workload_, machine_, options_, poll) == gdb::Ending::killed) {
      return options_.start_gdb ? 0 : exit_interrupted;
    }
    if ((log_ ? log_->run(poll) : machine_.run(poll)) == Stop::exited) return *machine_.exit_code();
    was_interrupted_ = true;
    terminal.print_error(
        "\n" + report_at_instruction(machine_.core(), "interrupted", "the program was here"));
    return exit_interrupted;
  }

  void save_tensors() {
    for (const auto& [name, path] : options_.outputs) {
      const DeclaredTensor& tensor = workload_.tensor(name);
      attempt(fmt::format("--out {}: ", name), [&] {
        write_tensor_file(path, tensor.descriptor, tensor.format, machine_.storage(tensor));
      });
    }
  }

  void print_values() {
    for (const std::string& name : options_.printed) {
      attempt(fmt::format("--print {}: ", name),
              [&] { fmt::print("{}", value_text(workload_, machine_, name)); });
    }
  }

  void report(int status) {
    const Core& core = machine_.core();
    if (trace_) {
      attempt("",
              [&] { trace_->finish(std::max(core.registers.cycle, core.pipeline.idle_cycle())); });
    }
    if (log_) attempt("", [&] { log_->finish(); });

    std::optional<Profile> built;
    const auto profile = [&]() -> const Profile& {
      return built ? *built : built.emplace(machine_.profile(status));
    };
    const auto save = [&](const std::string& path, std::string (*render)(const Profile&)) {
      if (!path.empty()) attempt("", [&] { write_file(path, render(profile())); });
    };
    save(options_.json_file, to_json);
    save(options_.html_file, to_html);
    save(options_.callgrind_file, to_callgrind);

    if (options_.print_profile) return fmt::print("{}", to_text(profile(), wants_colour()));
    // For `run`, standard output is the program's alone.
    std::fflush(stdout);
    if (was_interrupted_) fmt::print(stderr, "{}", to_text(profile(), false));
    if (machine_.exit_code()) fmt::print(stderr, "{}", machine_.summary());
  }

  const RunOptions& options_;
  Workload workload_;
  Machine machine_;
  std::optional<PerfettoTrace> trace_;
  std::optional<CommitLog> log_;
  bool was_interrupted_ = false;
  bool has_failed_ = false;
};

}  // namespace

int run_command(const RunOptions& options) {
  if (!options.host_target.empty()) use_host_target(options.host_target);
  check_output_names(options);
  WorkloadOptions build = workload_options(options);
  build.assembly.defer_large_initialisers = true;
  const Tensors piped = take_piped_inputs(build.assembly);
  return Run(options, build, piped).execute();
}

}  // namespace lacuna::cli
