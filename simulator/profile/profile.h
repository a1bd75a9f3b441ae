// A run's counters, gathered by the names that its author knows: lines, labels, mnemonics, regions
// and tensors. Every report is a view of one Profile.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "simulator/timing/ledger.h"
#include "simulator/timing/machine_config.h"

namespace lacuna {

class Pipeline;
class Program;

/// What a declared tensor holds at the end of the run.
struct TensorContents {
  uint64_t elements = 0;
  uint64_t nonzeros = 0;
  uint64_t stored_bytes = 0;
};

/// What the simulator knows at the end of a run.
struct RunRecord {
  const Program& program;
  const MachineConfig& config;
  /// Drained, and `cycles` includes the draining.
  const Pipeline& pipeline;
  /// For each instruction of Program::code.
  std::span<const uint64_t> executed;
  std::span<const uint64_t> taken;
  uint64_t cycles = 0;
  int exit_code = 0;
  double simulate_seconds = 0;
  /// One for each of Program::tensors, or none at all. A damaged image has no contents.
  std::vector<std::optional<TensorContents>> tensors;
};

/// Line 0 of file "" stands for instructions that have no line.
struct LineId {
  /// An index in Profile::files.
  uint32_t file = 0;
  uint32_t line = 0;

  auto operator<=>(const LineId&) const = default;
};

struct Profile {
  struct File {
    std::string path;
    /// Without their line ends; none if the file cannot be found.
    std::vector<std::string> lines;
  };

  struct Group {
    std::string name;
    Tally tally;
  };

  struct Awaited {
    LineId line;
    /// Empty for a result in a register, or a tensor without a name.
    std::string tensor;
    uint64_t cycles = 0;
  };

  struct Line {
    LineId id;
    /// The function or label of its first instruction, and that instruction's address.
    std::string label;
    uint32_t address = 0;
    /// The source without comment and indentation, or else the first instruction.
    std::string text;
    Tally tally;
    /// The longest wait first.
    std::vector<Awaited> awaited;
  };

  struct Region {
    std::string name;
    /// 0 for one that lies in no other.
    unsigned depth = 0;
    uint64_t entries = 0;
    /// With the regions within it.
    Tally tally;
  };

  struct Tensor {
    std::string name;
    /// Such as "i8[64, 784]".
    std::string type;
    std::string format;
    bool in_scratchpad = false;
    uint64_t dense_bytes = 0;
    TensorContents contents;
  };

  struct Operation {
    Scheduled times;
    LineId line;
  };

  /// What bounds the program.
  struct Verdict {
    /// A unit or a stall.
    std::string_view bound;
    std::string sentence;
    /// The line to look at first.
    std::optional<LineId> line;
  };

  MachineConfig machine;
  int exit_code = 0;
  double simulate_seconds = 0;

  Tally total;
  CoreWaits core_waits;
  ByUnit unit_instructions;
  ByUnit unit_cycles;
  uint64_t channel_cycles = 0;
  Verdict verdict;

  /// By name.
  std::vector<Group> mnemonics;
  std::vector<Group> labels;
  std::vector<File> files;
  /// Those that ran, by file and line.
  std::vector<Line> lines;
  /// Each is followed by those within it.
  std::vector<Region> regions;
  std::vector<Tensor> tensors;
  Timeline timeline;
  std::vector<Operation> first_operations;
};

Profile build_profile(const RunRecord& run);

}  // namespace lacuna
