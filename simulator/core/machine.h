// A program on a machine: what the command line, Python and the debugger drive. Machines share
// nothing but their Program, so any number can run at once.
#pragma once

#include <limits>
#include <memory>
#include <set>

#include "simulator/core/core.h"
#include "simulator/core/trap.h"
#include "simulator/profile/profile.h"

namespace lacuna {

/// Why `run` returned.
enum class Stop : uint8_t { exited, breakpoint, paused };

/// Everything that decides how a machine goes on, and what its profile says.
struct Snapshot {
  std::shared_ptr<const Program> program;
  MachineConfig config;
  Registers registers;
  TensorRegisters::Contents tensors;
  Memory::Contents memory;
  Interpreter::Jumps jumps;
  Pipeline pipeline;
  std::optional<int32_t> exit_code;
};

class Machine {
 public:
  /// With 0 `host_threads`, large instructions use every core that the host has.
  explicit Machine(std::shared_ptr<const Program> program, const MachineConfig& config = {},
                   unsigned host_threads = 1);

  /// Runs until the program exits or reaches a breakpoint, or something asks for a pause. Calls
  /// `should_pause` every few milliseconds. Raises a Trap where the program does something illegal.
  Stop run(const std::function<bool()>& should_pause = {});
  /// Executes one instruction, breakpoint or not. The result and every counter are those of `run`.
  void step();
  /// Makes `run` return after the present instruction; for observers and listeners.
  void pause() { pause_requested_ = true; }

  /// The instruction after this many traps.
  void set_instruction_limit(uint64_t instructions) { instruction_limit_ = instructions; }
  void set_breakpoint(uint32_t address, bool enabled);

  const Program& program() const { return *program_; }
  const MachineConfig& config() const { return config_; }
  Core& core() { return core_; }
  const Core& core() const { return core_; }
  /// Nothing until the program has exited.
  std::optional<int32_t> exit_code() const { return core_.exit_code; }

  ByteSpan storage(const DeclaredTensor& tensor) const;
  std::span<uint8_t> writable_storage(const DeclaredTensor& tensor);

  Snapshot snapshot() const;
  /// Takes a snapshot of any machine with the same program and parameters.
  void restore(const Snapshot& snapshot);

  /// Of the run so far, with what is in flight counted to its end. `exit_code` stands in for the
  /// program's own while it has none.
  Profile profile(int exit_code = 0) const;
  /// Instructions, cycles and energy in one line.
  std::string summary() const;

 private:
  Stop run_untimed(const std::function<bool()>& should_pause);
  void execute_next();
  /// Calls `report` with the run's record.
  template <typename Report>
  auto with_record(int exit_code, Report report) const;

  std::shared_ptr<const Program> program_;
  MachineConfig config_;
  Core core_;
  /// Positions in Program::code.
  std::set<uint32_t> breakpoints_;
  bool breakpoints_changed_ = false;
  bool pause_requested_ = false;
  uint64_t instruction_limit_ = std::numeric_limits<uint64_t>::max();
  double simulate_seconds_ = 0;
};

}  // namespace lacuna
