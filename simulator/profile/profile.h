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

/// 0 if the whole is.
inline double share(double part, double whole) { return whole == 0 ? 0 : part / whole; }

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

/// Instructions without a line are in the file "", numbered from 1 as they lie in the code.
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
    /// The function or label of its first instruction.
    std::string label;
    /// The source without indentation, or else the first instruction.
    std::string text;
    Tally tally;
    /// The longest wait first.
    std::vector<Awaited> awaited;
    /// The parts of `tally`, if a macro or inlining has put the line under several labels.
    std::vector<Group> by_label;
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

    double sparsity() const {
      return share(contents.elements - contents.nonzeros, contents.elements);
    }
  };

  struct Operation {
    Scheduled times;
    LineId line;
  };

  /// What bounds the program.
  struct Verdict {
    /// The name of a unit or a stall, or "dependency".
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

  /// "file.s:12", without the file's folder.
  std::string place_of(LineId id) const;
  /// The share of the multipliers' time that went into products. A part of a run may have had the
  /// array for longer than the cycles that belong to it, and is then measured against that.
  double mac_utilisation(const Tally& tally) const;
};

Profile build_profile(const RunRecord& run);

/// Profile::total alone, for which no line table is read.
Tally total_of(const RunRecord& run);

}  // namespace lacuna
