// The command line: its flags, and the exit status for each kind of failure.

#include <fmt/format.h>
#include <llvm/ADT/StringRef.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>

#include "assembler/diagnostic.h"
#include "isa/abi.h"
#include "isa/error.h"
#include "isa/host_target.h"
#include "tools/cli/commands.h"

namespace lacuna::cli {
namespace {

using Words = std::vector<std::string>;

/// A flag that may be given many times, with one value each time.
CLI::Option* add_repeated(CLI::App& command, const std::string& flag, const std::string& form,
                          const std::string& help, std::function<void(const std::string&)> take) {
  const auto take_all = [take = std::move(take)](const Words& words) {
    std::ranges::for_each(words, take);
  };
  return command.add_option_function<Words>(flag, take_all, help)
      ->type_name(form)
      ->allow_extra_args(false);
}

std::pair<std::string, std::string> split_assignment(const std::string& flag,
                                                     const std::string& word) {
  const auto [name, value] = llvm::StringRef(word).split('=');
  if (name.trim().empty() || value.empty()) {
    throw CLI::ValidationError(flag, fmt::format("expected NAME=VALUE, but got '{}'", word));
  }
  return {name.trim().str(), value.str()};
}

void add_assembly_flags(CLI::App& command, AssemblyOptions& options) {
  add_repeated(command, "-I", "FOLDER", "Where .include looks",
               [&](const std::string& folder) { options.include_folders.push_back(folder); });
  add_repeated(command, "-D", "NAME=N", "Defines a symbol, such as a dimension",
               [&](const std::string& word) {
                 const auto [name, text] =
                     split_assignment("-D", word.find('=') == word.npos ? word + "=1" : word);
                 if (llvm::StringRef(text).trim().getAsInteger(0, options.definitions[name])) {
                   throw CLI::ValidationError("-D", fmt::format("'{}' is not an integer", text));
                 }
               });
  add_repeated(command, "--in", "NAME=FILE", "Initialises a tensor from .npy, .mtx, .smtx or .lac",
               [&](const std::string& word) {
                 const auto [entry, is_new] = options.inputs.insert(split_assignment("--in", word));
                 if (!is_new) throw CLI::ValidationError("--in", entry->first + " is given twice");
               });
}

void add_machine_flags(CLI::App& command, MachineOptions& options) {
  command.add_option("--machine", options.machine, "A machine file, or edge, default or large")
      ->type_name("FILE");
  add_repeated(command, "--set", "KEY=VALUE", "Changes one parameter of the machine",
               [&](const std::string& setting) { options.settings.push_back(setting); });
}

void add_model_flags(CLI::App& command, ModelOptions& options) {
  command.add_option("--weights", options.weights, "Forces the format of an ONNX model's weights")
      ->type_name("FORMAT");
  command.add_flag("--prune", options.prune, "Lets that format drop values");
}

void add_output(CLI::App& command, std::string& output, const std::string& help) {
  command.add_option("-o,--output", output, help)->required()->type_name("PATH");
}

void add_file(CLI::App& command, const std::string& name, std::string& file,
              const std::string& help) {
  command.add_option(name, file, help)->required()->type_name("");
}

void add_type_flags(CLI::App& command, std::string& dtype, std::optional<int64_t>& zero) {
  command.add_option("--dtype", dtype, "The element type, if not the file's")->type_name("TYPE");
  command.add_option("--zero", zero, "The zero point")->type_name("Z");
}

std::string dash_as_standard_output(const std::string& path) {
  return path == "-" ? "/dev/stdout" : path;
}

void add_run_flags(CLI::App& command, RunOptions& options) {
  command.add_option("PROGRAM", options.files, ".s, .c or .o files, an ELF file, or a .onnx model")
      ->required()
      ->type_name("");
  add_assembly_flags(command, options.assembly);
  add_repeated(
      command, "--out", "NAME=FILE", "Saves a tensor as .npy, .mtx or .lac",
      [&](const std::string& word) { options.outputs.push_back(split_assignment("--out", word)); });
  add_repeated(command, "--print", "NAME", "Prints a tensor or a register after the run",
               [&](const std::string& name) { options.printed.push_back(name); });
  add_machine_flags(command, options.machine);
  add_model_flags(command, options.model);

  const auto add_report = [&](const char* flag, std::string& file, const char* help) {
    command.add_option(flag, file, help)->type_name("FILE")->transform(dash_as_standard_output);
  };
  add_report("--json", options.json_file, "Saves the whole profile");
  add_report("--html", options.html_file, "Saves the profile as one page");
  add_report("--trace", options.trace_file, "Saves a trace for Perfetto");
  add_report("--callgrind", options.callgrind_file, "Saves the profile for KCachegrind");

  command
      .add_option("--threads", options.threads, "Host threads for large products (default: all)")
      ->check(CLI::Range(1, 4096).description(""))
      ->type_name("N");
  command.add_option("--max-instructions", options.max_instructions, "Traps after this many")
      ->check(CLI::Range(int64_t{0}, INT64_MAX).description(""))
      ->type_name("N");
  command.add_option("--host-target", options.host_target, "The host's vector instructions to use")
      ->type_name("NAME");
  command.add_flag("--check", options.check,
                   "Reports unwritten reads, stray accesses and overflow");
}

/// The flags that exclude a debugger that is started for the user.
void add_inspection_flags(CLI::App& command, RunOptions& options) {
  auto* log =
      command.add_option("--log", options.log_file, "Saves each instruction and what it wrote")
          ->type_name("FILE")
          ->transform(dash_as_standard_output);
  command.add_option("--log-region", options.log_region, "Logs only within regions of this name")
      ->type_name("NAME")
      ->needs(log);
  command.add_option("--gdb", options.gdb_port, "Waits for gdb on this port of 127.0.0.1")
      ->type_name("PORT")
      ->excludes(log);
}

/// For the first word that the parse had no use for.
std::string explain_unknown_word(const CLI::App& app) {
  const bool has_command = app.remaining().empty();
  const CLI::App& scope = has_command ? *app.get_subcommands().at(0) : app;
  const std::string word = scope.remaining().at(0);
  Words known;
  if (!has_command) {
    for (const CLI::App* command : app.get_subcommands({})) known.push_back(command->get_name());
    const std::string suggestion = suggestion_for(word, {known.begin(), known.end()});
    return fmt::format("'{}' is not a command{}\nThe commands are {}; see lacuna --help.", word,
                       suggestion, fmt::join(known, ", "));
  }
  for (const CLI::Option* option : scope.get_options()) {
    if (option->nonpositional()) known.push_back(option->get_name());
  }
  return fmt::format(
      "{0} does not take '{1}'{2}\nSee lacuna {0} --help.", scope.get_name(), word,
      suggestion_for(llvm::StringRef(word).split('=').first, {known.begin(), known.end()}));
}

/// The commands' options, which outlive the parse, and the status of the one that ran.
struct CommandLine {
  CLI::App app{"Assembles, runs and profiles programs for a sparse neural-network accelerator.",
               "lacuna"};
  int status = 0;

  RunOptions run;
  AssembleOptions assemble;
  PackOptions pack;
  InspectOptions inspect;
  CompileOptions compile;
  MachineOptions machine;
  std::string file;
  std::string other_file;

  CLI::App& add(const char* name, const char* help, std::function<void()> action) {
    return *app.add_subcommand(name, help)->callback(std::move(action));
  }

  /// A command that runs a program, and sets `mode` to say how.
  CLI::App& add_runner(const char* name, const char* help, bool* mode) {
    CLI::App& command = add(name, help, [this, mode] {
      if (mode != nullptr) *mode = true;
      status = run_command(run);
    });
    add_run_flags(command, run);
    return command;
  }

  void add_program_commands() {
    add_inspection_flags(add_runner("run", "Runs a program", nullptr), run);
    add_inspection_flags(
        add_runner("profile", "Runs a program and prints its profile", &run.print_profile), run);
    add_repeated(add_runner("debug", "Runs a program under gdb", &run.start_gdb), "-x,--ex",
                 "COMMAND", "A command for gdb to start with",
                 [this](const std::string& command) { run.gdb_commands.push_back(command); });

    CLI::App& as = add("as", "Assembles and links", [this] { assemble_command(assemble); });
    as.add_option("FILE", assemble.files, ".s, .c or .o files")->required()->type_name("");
    add_output(as, assemble.output, "The ELF file to write");
    as.add_flag("-c", assemble.object_only, "Stops at the object file");
    add_assembly_flags(as, assemble.assembly);

    CLI::App& dis = add("dis", "Disassembles", [this] { disassemble_command(file); });
    add_file(dis, "FILE", file, "An ELF file");

    CLI::App& onnx =
        add("compile", "Turns an ONNX model into assembly", [this] { compile_command(compile); });
    add_file(onnx, "MODEL", compile.file, "A .onnx file");
    add_output(onnx, compile.output_folder, "The folder for model.s and its weights");
    add_assembly_flags(onnx, compile.assembly);
    add_machine_flags(onnx, compile.machine);
    add_model_flags(onnx, compile.model);
  }

  void add_tensor_commands() {
    CLI::App& packer = add("pack", "Packs a tensor", [this] { pack_command(pack); });
    add_file(packer, "FILE", pack.file, "A .npy, .mtx, .smtx or .lac file");
    add_output(packer, pack.output, "The .lac file to write");
    packer.add_option("--format", pack.format, "For instance rle, csc or 'nm(2:4)'")
        ->required()
        ->type_name("SPEC");
    add_type_flags(packer, pack.dtype, pack.zero);
    packer.add_flag("--prune", pack.prune, "Lets nm drop values");

    CLI::App& unpacker =
        add("unpack", "Expands a packed tensor", [this] { unpack_command(file, other_file); });
    add_file(unpacker, "FILE", file, "A .lac file");
    add_output(unpacker, other_file, "The .npy or .mtx file to write");

    CLI::App& inspector = add("inspect", "Shows a tensor's sparsity and its size in each format",
                              [this] { inspect_command(inspect); });
    add_file(inspector, "FILE", inspect.file, "A .npy, .mtx, .smtx or .lac file");
    inspector.add_flag("--json", inspect.json, "Prints JSON, with an image's parts");
    add_type_flags(inspector, inspect.dtype, inspect.zero);
  }

  void add_study_commands() {
    add_machine_flags(
        add("machine", "Prints the machine in force", [this] { machine_command(machine); }),
        machine);

    CLI::App& diff = add("diff", "Shows what changed between two runs",
                         [this] { diff_command(file, other_file); });
    add_file(diff, "BEFORE", file, "A profile that --json saved");
    add_file(diff, "AFTER", other_file, "Another");

    // Its flags, --help included, are for Python to read.
    CLI::App& sweep = add("sweep", "Runs a program over a grid of machines and symbols",
                          [this] { sweep_command(app.get_subcommand("sweep")->remaining()); });
    sweep.prefix_command()->set_help_flag();
  }

  int execute(int argc, char** argv) {
    app.set_version_flag("--version", [] {
      return fmt::format("lacuna {} (ISA version {})\nhost targets: {}", LACUNA_VERSION,
                         abi::isa_version, fmt::join(host_targets(), ", "));
    });
    app.require_subcommand(0, 1);
    add_program_commands();
    add_tensor_commands();
    add_study_commands();
    try {
      app.parse(argc, argv);
    } catch (const CLI::ExtrasError&) {
      fmt::print(stderr, "lacuna: error: {}\n", explain_unknown_word(app));
      return exit_bad_usage;
    } catch (const CLI::ParseError& error) {
      return app.exit(error) == 0 ? 0 : exit_bad_usage;
    }
    if (!app.get_subcommands().empty()) return status;
    fmt::print(stderr, "{}", app.help());
    return exit_bad_usage;
  }
};

/// The units free their buffers after each instruction, and by default would spend most of their
/// time faulting them in again. So the heap keeps what is freed, and starts with a stretch of huge
/// pages.
void reserve_heap() {
  constexpr int reserve_bytes = 128 << 20;
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 2 * reserve_bytes);
  mallopt(M_TOP_PAD, reserve_bytes);
  // A request that the heap cannot meet makes it grow by its padding, which it then keeps.
  void* volatile request = std::malloc(1 << 20);
  std::free(request);
  // Small programs stay below the stretch, since under a hypervisor a huge page can take long.
  constexpr int huge_bytes = reserve_bytes - (1 << 20);
  madvise(static_cast<char*>(sbrk(0)) - huge_bytes, huge_bytes, MADV_HUGEPAGE);
  mallopt(M_TOP_PAD, 1 << 20);
}

}  // namespace
}  // namespace lacuna::cli

int main(int argc, char** argv) {
  using namespace lacuna;
  cli::reserve_heap();
  // Past a limit on file size a write should fail, so that its file is cleaned up.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const int status = cli::CommandLine().execute(argc, argv);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      fail("cannot write to standard output");
    }
    return status;
  } catch (const Diagnostics& diagnostics) {
    fmt::print(stderr, "{}\n", llvm::StringRef(diagnostics.what()).rtrim().str());
  } catch (const std::bad_alloc&) {
    fmt::print(stderr, "lacuna: error: out of memory\n");
  } catch (const std::exception& error) {
    fmt::print(stderr, "lacuna: error: {}\n", error.what());
  }
  return cli::exit_bad_input;
}
