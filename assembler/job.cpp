#include "assembler/job.h"

#include <llvm/ADT/StringExtras.h>

#include "assembler/subprocess.h"
#include "isa/error.h"

namespace lacuna {

std::vector<std::string> to_arguments(const Job& job) {
  std::vector<std::string> arguments = {job.source_name, job.source_file, job.object_file,
                                        job.report_file};
  const auto add = [&](std::initializer_list<std::string> words) {
    arguments.insert(arguments.end(), words);
  };
  if (job.whole_program) add({"--whole-program"});
  if (job.compiled) add({"--compiled"});
  if (job.options.defer_dense_inputs) add({"--defer"});
  if (job.options.defer_large_initialisers) add({"--defer-initialisers"});
  for (const std::string& folder : job.options.include_folders) add({"-I", folder});
  for (const auto& [name, value] : job.options.definitions) {
    add({"-D", name, std::to_string(value)});
  }
  for (const auto& [name, file] : job.options.inputs) add({"--in", name, file});
  return arguments;
}

Job job_from(std::span<const char* const> arguments) {
  const auto refuse = [] { fail("lacuna-as is a part of `lacuna`; run `lacuna as` instead"); };
  size_t position = 0;
  const auto next = [&]() -> std::string {
    if (position == arguments.size()) refuse();
    return arguments[position++];
  };
  Job job{next(), next(), next(), next()};
  while (position < arguments.size()) {
    const std::string flag = next();
    if (flag == "--whole-program") {
      job.whole_program = true;
    } else if (flag == "--compiled") {
      job.compiled = true;
    } else if (flag == "--defer") {
      job.options.defer_dense_inputs = true;
    } else if (flag == "--defer-initialisers") {
      job.options.defer_large_initialisers = true;
    } else if (flag == "-I") {
      job.options.include_folders.push_back(next());
    } else if (flag == "-D") {
      int64_t& value = job.options.definitions[next()];
      if (!llvm::to_integer(next(), value)) refuse();
    } else if (flag == "--in") {
      std::string& file = job.options.inputs[next()];
      file = next();
    } else {
      refuse();
    }
  }
  return job;
}

std::string to_text(const Report& report) {
  const char* outcome = !report.failed ? "done" : report.has_open_shape ? "open" : "failed";
  // A path can hold spaces and line breaks.
  std::string initialisers;
  for (const auto& [name, file] : report.deferred_initialisers) {
    initialisers += fmt::format("{}={} ", name, llvm::toHex(file));
  }
  return fmt::format("{}\n{}\n{}\n{}\n{}\n{}\n{}", outcome, llvm::join(report.tensors, " "),
                     llvm::join(report.deferred_inputs, " "),
                     llvm::join(report.measured_inputs, " "),
                     llvm::join(report.used_definitions, " "), initialisers, report.diagnostics);
}

Report report_from(std::string_view text) {
  llvm::SmallVector<llvm::StringRef, 7> parts;
  llvm::StringRef(text).split(parts, '\n', 6);
  parts.resize(7);
  Report report{parts[0] != "done", words_of(parts[1]), words_of(parts[2]), words_of(parts[3]),
                parts[6].str(),     parts[0] == "open", words_of(parts[4])};
  for (const std::string& word : words_of(parts[5])) {
    const auto [name, file] = llvm::StringRef(word).split('=');
    report.deferred_initialisers[name.str()] = llvm::fromHex(file);
  }
  return report;
}

}  // namespace lacuna
