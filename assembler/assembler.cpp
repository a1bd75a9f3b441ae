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
#include "assembler/subprocess.h"
#include "assembler/tensor_files/open_shape.h"
#include "isa/error.h"
#include "isa/files.h"

namespace lacuna {
namespace {

class Builder {
 public:
  explicit Builder(const AssemblyOptions& options) : options_(options) {
    if (options_.tool_folder.empty()) options_.tool_folder = default_tool_folder();
    options_.include_folders.push_back(shared_file("include"));
  }

  void add(const std::string& file, bool whole_program) {
    if (const auto text = options_.source_texts.find(file); text != options_.source_texts.end()) {
      return assemble(file, MemoryFile(text->second).path(), whole_program);
    }
    const FileContents contents = read_file(file);
    const llvm::file_magic magic = llvm::identify_magic(contents.text());
    if (magic == llvm::file_magic::elf_relocatable || magic == llvm::file_magic::archive) {
      inputs_.push_back({file, file});
    } else if (contents.text().starts_with("\177ELF")) {
      fail("'{}' is linked already; name source files and object files", file);
    } else if (llvm::sys::fs::is_regular_file(file)) {
      assemble(file, file, whole_program);
    } else {
      // A pipe can be read only once.
      assemble(file, MemoryFile(contents.text()).path(), whole_program);
    }
  }

  Assembly object() {
    check();
    if (objects_.empty()) fail("'{}' is an object file already", inputs_.front().name);
    return {objects_.front().bytes(), total_.diagnostics, total_.deferred_inputs};
  }

  Assembly program() {
    check();
    return {link(inputs_), total_.diagnostics, total_.deferred_inputs};
  }

 private:
  std::string shared_file(std::string_view name) const {
    return fmt::format("{}/share/lacuna/{}",
                       llvm::sys::path::parent_path(options_.tool_folder).str(), name);
  }

  void assemble(const std::string& name, const std::string& file, bool whole_program) {
    const MemoryFile report_file;
    const Job job{name,     file,         objects_.emplace_back().path(), report_file.path(),
                  options_, whole_program};
    inputs_.push_back({name, job.object_file});
    const ToolResult result = run_tool(options_.tool_folder + "/lacuna-as", to_arguments(job));
    const Report report = report_from(report_file.text());
    total_.failed |= report.failed || !result.succeeded;
    total_.has_open_shape |= report.has_open_shape;
    total_.diagnostics += result.messages + report.diagnostics;
    if (!result.cause_of_death.empty()) {
      total_.diagnostics += to_string(Diagnostic{
          .file = name,
          .message = "the file is too large or too deeply nested for the assembler, which ended "
                     "with: " +
                     result.cause_of_death});
    }
    llvm::append_range(total_.tensors, report.tensors);
    llvm::append_range(total_.deferred_inputs, report.deferred_inputs);
  }

  /// A misspelt input leaves dimensions undefined, so it is reported along with other errors.
  void check() {
    for (const auto& [name, file] : options_.inputs) {
      if (llvm::is_contained(total_.tensors, name)) continue;
      const std::string message =
          fmt::format("--in {0}={1}: no tensor is named '{0}'; the source declares {2}", name, file,
                      total_.tensors.empty() ? "none" : llvm::join(total_.tensors, ", "));
      if (!total_.failed) throw Error(message);
      total_.diagnostics += to_string(Diagnostic{.file = "lacuna", .message = message});
    }
    if (total_.failed && total_.has_open_shape)
      throw OpenShapeError<Diagnostics>(total_.diagnostics);
    if (total_.failed) throw Diagnostics(total_.diagnostics);
  }

  AssemblyOptions options_;
  std::deque<MemoryFile> objects_;
  std::vector<LinkerInput> inputs_;
  Report total_;
};

}  // namespace

Assembly assemble_object(const std::string& source_file, const AssemblyOptions& options) {
  Builder builder(options);
  builder.add(source_file, /*whole_program=*/false);
  return builder.object();
}

Assembly build_program(const std::vector<std::string>& files, const AssemblyOptions& options) {
  Builder builder(options);
  for (const std::string& file : files) builder.add(file, /*whole_program=*/files.size() == 1);
  return builder.program();
}

}  // namespace lacuna
