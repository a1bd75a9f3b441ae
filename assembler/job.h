// What lacuna-as is asked to do and what it answers, and how both cross between processes.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "assembler/assembler.h"

namespace lacuna {

struct Job {
  /// What diagnostics call the source, and where relative paths in it start from.
  std::string source_name;
  std::string source_file;
  std::string object_file;
  std::string report_file;
  AssemblyOptions options;
  /// No other file will be linked with it, so a symbol that it does not define is an error.
  bool whole_program = false;
  /// The source is a compiler's output, so diagnostics name the lines that it came from.
  bool compiled = false;
};

struct Report {
  bool failed = false;
  std::vector<std::string> tensors;
  std::vector<std::string> deferred_inputs;
  std::vector<std::string> measured_inputs;
  std::string diagnostics;
  /// A dimension is a symbol that has no value.
  bool has_open_shape = false;
  /// The names from -D that occur in the source.
  std::vector<std::string> used_definitions;
  std::map<std::string, std::string> deferred_initialisers;
};

std::vector<std::string> to_arguments(const Job& job);
Job job_from(std::span<const char* const> arguments);

std::string to_text(const Report& report);
Report report_from(std::string_view text);

}  // namespace lacuna
