// `lacuna run`, `profile` and `debug`.

#include <list>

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

/// One run. Whatever can be refused is refused on construction, before the user has waited.
class Run {
 public:
  Run(const RunOptions& options, const WorkloadOptions& build)
      : options_(options),
        workload_(options.files, build),
        machine_(workload_.program(), build.machine, options.threads) {
    fmt::print(stderr, "{}", workload_.warnings());
    workload_.load_inputs(machine_);
    for (const std::string& name : options.printed) require_printable(workload_, name);
    for (const auto& [name, path] : options.outputs) {
      workload_.tensor(name);
      check_tensor_output_name(path);
      const OutputFile trial(path);
    }
    add_report(options.json_file, to_json);
    add_report(options.html_file, to_html);
    add_report(options.callgrind_file, to_callgrind);
    if (!options.trace_file.empty()) {
      machine_.core().pipeline.add_listener(trace_.emplace(options.trace_file, machine_.program()));
    }
    if (!options.log_file.empty()) log_.emplace(machine_, options.log_file, options.log_region);
    if (options.max_instructions) machine_.set_instruction_limit(*options.max_instructions);
  }

  int execute() {
    int status = simulate();
    if (machine_.exit_code()) save_results();
    report(status);
    return status;
  }

 private:
  struct Report {
    OutputFile file;
    std::string (*render)(const Profile&);

    Report(const std::string& path, std::string (*render)(const Profile&))
        : file(path), render(render) {}
  };

  void add_report(const std::string& path, std::string (*render)(const Profile&)) {
    if (!path.empty()) reports_.emplace_back(path, render);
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
    if (options_.print_profile || was_interrupted_ || !options_.printed.empty())
      terminal.finish_line();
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

  void save_results() const {
    for (const auto& [name, path] : options_.outputs) {
      const DeclaredTensor& tensor = workload_.tensor(name);
      write_tensor_file(path, tensor.descriptor, tensor.format, machine_.storage(tensor));
    }
    for (const std::string& name : options_.printed)
      fmt::print("{}", value_text(workload_, machine_, name));
  }

  void report(int status) {
    const Core& core = machine_.core();
    if (trace_) trace_->finish(std::max(core.registers.cycle, core.pipeline.idle_cycle()));
    if (log_) log_->finish();
    const bool prints_profile = options_.print_profile || was_interrupted_;
    if (prints_profile || !reports_.empty()) {
      const Profile profile = machine_.profile(status);
      for (Report& report : reports_) report.file.write(report.render(profile));
      for (Report& report : reports_) report.file.commit();
      if (options_.print_profile) fmt::print("{}", to_text(profile, wants_colour()));
      // For `run`, standard output is the program's alone.
      if (prints_profile && !options_.print_profile)
        fmt::print(stderr, "{}", to_text(profile, false));
    }
    std::fflush(stdout);
    if (!prints_profile && machine_.exit_code()) fmt::print(stderr, "{}", machine_.summary());
  }

  const RunOptions& options_;
  Workload workload_;
  Machine machine_;
  std::list<Report> reports_;
  std::optional<PerfettoTrace> trace_;
  std::optional<CommitLog> log_;
  bool was_interrupted_ = false;
};

}  // namespace

int run_command(const RunOptions& options) {
  if (!options.host_target.empty()) use_host_target(options.host_target);
  return Run(options, workload_options(options)).execute();
}

}  // namespace lacuna::cli
