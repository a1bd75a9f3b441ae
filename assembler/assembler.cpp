// Takes each file of a program to an object file, and has them linked.

#include "assembler/assembler.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <algorithm>
#include <deque>

#include "assembler/diagnostic.h"
#include "assembler/job.h"
#include "assembler/linker.h"
#include "assembler/object_symbols.h"
#include "assembler/subprocess.h"
#include "assembler/tensor_files/open_shape.h"
#include "isa/error.h"
#include "isa/files.h"

namespace lacuna {
namespace {

/// The output is text for our assembler, which alone knows `.tensor`. Without unknown locations,
/// an instruction that belongs to no one line counts toward the line before it.
constexpr std::string_view compiler_flags =
    "--target=riscv32 -march=rv32im -mno-relax -O2 -nostdlibinc -S -o- -Xclang -no-integrated-as "
    "-fverbose-asm -g -gembed-source -mllvm -use-unknown-locations=Disable";

class Builder {
 public:
  explicit Builder(const AssemblyOptions& options) : options_(options) {
    if (options_.tool_folder.empty()) options_.tool_folder = default_tool_folder();
    options_.include_folders.push_back(shared_file("include"));
  }

  void add(const std::string& file, bool whole_program) {
    if (const auto text = options_.source_texts.find(file); text != options_.source_texts.end()) {
      return assemble({.source_name = file, .whole_program = whole_program},
                      MemoryFile(text->second));
    }
    const FileContents contents = read_file(file);
    const std::string_view text = contents.text();
    const llvm::file_magic magic = llvm::identify_magic(text);
    if (magic == llvm::file_magic::archive) {
      inputs_.push_back({file, file, /*is_archive=*/true});
    } else if (magic == llvm::file_magic::elf_relocatable) {
      add_object(file, contents.bytes);
    } else if (text.starts_with("\177ELF")) {
      fail("'{}' is linked already; name source files and object files", file);
    } else if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
      fail("'{}' is in UTF-16; save it as UTF-8", file);
    } else if (text.substr(0, 256).find('\0') != std::string_view::npos) {
      fail("'{}' is neither source text nor an object file", file);
    } else if (llvm::StringRef(file).ends_with(".c")) {
      compile(file);
    } else {
      // The assembler gets a copy, since a pipe can be read only once.
      assemble({.source_name = file, .whole_program = whole_program}, MemoryFile(text));
    }
  }

  Assembly object() {
    check();
    if (objects_.empty()) fail("'{}' is not source text", inputs_.front().name);
    return assembly_of(objects_.front().bytes());
  }

  Assembly program() {
    check();
    for (const MemoryFile& object : objects_) {
      needs_runtime_ |= read_object_symbols(read_file(object.path()).bytes).has_entry;
    }
    // The linker takes from the runtime only what is missing.
    if (needs_runtime_) inputs_.push_back({"runtime.a", shared_file("runtime.a"), true});
    try {
      return assembly_of(link(inputs_));
    } catch (const Diagnostics& errors) {
      throw Diagnostics(total_.diagnostics + errors.what());
    }
  }

 private:
  Assembly assembly_of(Bytes elf) const {
    return {std::move(elf), total_.diagnostics, total_.deferred_inputs, total_.measured_inputs,
            total_.deferred_initialisers};
  }

  std::string shared_file(std::string_view name) const {
    return fmt::format("{}/share/lacuna/{}",
                       llvm::sys::path::parent_path(options_.tool_folder).str(), name);
  }

  void add_object(const std::string& file, ByteSpan contents) {
    ObjectSymbols symbols;
    try {
      symbols = read_object_symbols(contents);
    } catch (const Error& error) {
      fail("cannot link '{}': {}", file, error.what());
    }
    // The linker would take a name that begins with a dash for a flag.
    inputs_.push_back({file, file.starts_with('-') || file.starts_with('@') ? "./" + file : file});
    needs_runtime_ |= symbols.has_entry;
    for (const std::string& name : symbols.tensors) {
      total_.tensors.push_back(name);
      if (!options_.inputs.contains(name)) continue;
      if (!options_.defer_dense_inputs) {
        fail("tensor '{}' is in '{}', which is assembled already; give --in to `lacuna run`", name,
             file);
      }
      total_.deferred_inputs.push_back(name);
    }
  }

  void compile(const std::string& file) {
    std::vector<std::string> arguments = words_of(compiler_flags);
    for (const std::string& folder : options_.include_folders) arguments.push_back("-I" + folder);
    for (const auto& [name, value] : options_.definitions) {
      arguments.push_back(fmt::format("-D{}={}", name, value));
    }
    arguments.insert(arguments.end(), {"--", file});
    const MemoryFile output;
    const ToolResult result =
        run_tool(find_tool("clang-19", "C compiler", "clang-19"), arguments, &output);
    total_.diagnostics += result.messages;
    if (!result.succeeded) throw Diagnostics(total_.diagnostics + result.cause_of_death);
    needs_runtime_ = has_c_ = true;
    assemble({.source_name = file, .compiled = true}, output);
  }

  void assemble(Job job, const MemoryFile& source) {
    const MemoryFile report_file;
    job.source_file = source.path();
    job.object_file = objects_.emplace_back().path();
    job.report_file = report_file.path();
    job.options = options_;
    inputs_.push_back({job.source_name, job.object_file});
    const ToolResult result = run_tool(options_.tool_folder + "/lacuna-as", to_arguments(job));
    Report report = report_from(report_file.text());
    total_.failed |= report.failed || !result.succeeded;
    total_.has_open_shape |= report.has_open_shape;
    total_.diagnostics += result.messages + report.diagnostics;
    if (!result.cause_of_death.empty()) {
      total_.diagnostics += to_string(Diagnostic{
          .file = job.source_name,
          .message = "the file is too large or too deeply nested for the assembler, which ended "
                     "with: " +
                     result.cause_of_death});
    }
    llvm::append_range(total_.used_definitions, report.used_definitions);
    llvm::append_range(total_.tensors, report.tensors);
    llvm::append_range(total_.deferred_inputs, report.deferred_inputs);
    llvm::append_range(total_.measured_inputs, report.measured_inputs);
    total_.deferred_initialisers.merge(report.deferred_initialisers);
  }

  /// A misspelt input leaves dimensions undefined, so it is reported along with other errors.
  void check() {
    for (const auto& [name, value] : options_.definitions) {
      if (has_c_ || llvm::is_contained(total_.used_definitions, name)) continue;
      total_.diagnostics += to_string(
          Diagnostic{.file = "lacuna",
                     .severity = "warning",
                     .message = fmt::format("-D {}={}: the source has no such name", name, value)});
    }
    for (const auto& [name, file] : options_.inputs) {
      if (llvm::is_contained(total_.tensors, name)) continue;
      const std::string message =
          fmt::format("--in {0}={1}: no tensor is named '{0}'; the source declares {2}", name, file,
                      total_.tensors.empty() ? "none" : llvm::join(total_.tensors, ", "));
      if (!total_.failed) throw Error(message);
      total_.diagnostics += to_string(Diagnostic{.file = "lacuna", .message = message});
    }
    if (total_.failed && total_.has_open_shape) {
      throw OpenShapeError<Diagnostics>(total_.diagnostics);
    }
    if (total_.failed) throw Diagnostics(total_.diagnostics);
  }

  AssemblyOptions options_;
  std::deque<MemoryFile> objects_;
  std::vector<LinkerInput> inputs_;
  Report total_;
  bool needs_runtime_ = false;
  /// Which definitions the preprocessor used is not known.
  bool has_c_ = false;
};

}  // namespace

Assembly assemble_object(const std::string& source_file, const AssemblyOptions& options) {
  Builder builder(options);
  builder.add(source_file, /*whole_program=*/false);
  return builder.object();
}

Assembly build_program(const std::vector<std::string>& files, const AssemblyOptions& options) {
  AssemblyOptions own_options = options;
  // Tensors in different files can share a name, which is all that the caller is told of one.
  if (files.size() > 1) own_options.defer_large_initialisers = false;
  Builder builder(own_options);
  for (const std::string& file : files) builder.add(file, /*whole_program=*/files.size() == 1);
  return builder.program();
}

}  // namespace lacuna
