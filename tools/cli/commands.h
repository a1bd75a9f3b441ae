// The commands of `lacuna`. main.cpp fills their options from the command line; each raises an
// Error for bad input.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "assembler/assembler.h"

namespace lacuna::cli {

inline constexpr int exit_bad_input = 1;
inline constexpr int exit_bad_usage = 2;
inline constexpr int exit_trap = 70;
inline constexpr int exit_interrupted = 130;

struct MachineOptions {
  /// A file or a preset; empty for the default.
  std::string machine;
  /// KEY=VALUE
  std::vector<std::string> settings;
};

/// How a .onnx file becomes assembly.
struct ModelOptions {
  /// A format for all weights; empty to choose for each layer.
  std::string weights;
  bool prune = false;
};

struct AssembleOptions {
  std::vector<std::string> files;
  std::string output;
  bool object_only = false;
  AssemblyOptions assembly;
};
void assemble_command(const AssembleOptions& options);

void disassemble_command(const std::string& file);

struct RunOptions {
  std::vector<std::string> files;
  AssemblyOptions assembly;
  MachineOptions machine;
  ModelOptions model;
  /// --out NAME=FILE
  std::vector<std::pair<std::string, std::string>> outputs;
  std::vector<std::string> printed;
  bool print_profile = false;
  std::string json_file;
  std::string html_file;
  std::string trace_file;
  std::string callgrind_file;
  unsigned threads = 0;
  std::optional<uint64_t> max_instructions;
  std::string host_target;

  bool check = false;
  std::string log_file;
  std::string log_region;
  std::optional<uint16_t> gdb_port;
  /// `lacuna debug`, and the commands that gdb is to start with.
  bool start_gdb = false;
  std::vector<std::string> gdb_commands;
};
/// Returns the exit status.
int run_command(const RunOptions& options);

/// The files that the command line of `as` or `run` gives to be read.
template <typename Options>
std::vector<std::string> sources_of(const Options& options) {
  std::vector<std::string> sources = options.files;
  for (const auto& [name, path] : options.assembly.inputs) sources.push_back(path);
  return sources;
}

struct PackOptions {
  std::string file;
  std::string output;
  std::string format;
  /// Empty to follow the file.
  std::string dtype;
  std::optional<int64_t> zero;
  bool prune = false;
};
void pack_command(const PackOptions& options);

void unpack_command(const std::string& file, const std::string& output);

struct InspectOptions {
  std::string file;
  bool json = false;
  /// Empty to follow the file.
  std::string dtype;
  std::optional<int64_t> zero;
};
void inspect_command(const InspectOptions& options);

struct CompileOptions {
  std::string file;
  std::string output_folder;
  /// Its definitions and inputs give the symbolic dimensions.
  AssemblyOptions assembly;
  MachineOptions machine;
  ModelOptions model;
};
void compile_command(const CompileOptions& options);

/// Prints the machine in force.
void machine_command(const MachineOptions& options);

void diff_command(const std::string& before_file, const std::string& after_file);

/// Replaces this process with Python's.
[[noreturn]] void sweep_command(const std::vector<std::string>& arguments);

}  // namespace lacuna::cli
