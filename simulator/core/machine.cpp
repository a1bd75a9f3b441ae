#include "simulator/core/machine.h"

#include <llvm/ADT/ScopeExit.h>

#include <chrono>

#include "simulator/core/loader.h"
#include "simulator/profile/reports.h"

namespace lacuna {
namespace {

/// Cycles stand in for the host's time, since they grow with scalar and with accelerator work, and
/// cost nothing to read.
constexpr uint64_t cycles_between_polls = 1 << 21;

TensorContents contents_of(const Descriptor& declared, ByteSpan storage) {
  TensorContents contents{.elements = declared.shape.elements()};
  if (storage.empty()) return contents;
  if (!declared.is_packed()) {
    auto* elements = const_cast<uint8_t*>(storage.data());
    contents.nonzeros =
        count_nonzero(contiguous_view(elements, declared.type, declared.shape, declared.zero));
    contents.stored_bytes = storage.size();
    return contents;
  }
  contents.elements = 0;
  for (; !storage.empty(); storage = storage.subspan(declared.room_bytes)) {
    const ByteSpan room = storage.first(declared.room_bytes);
    if (is_blank(room)) continue;
    const ImageHeader header = read_header(room);
    contents.elements += header.shape.elements();
    contents.nonzeros += count_nonzero(room);
    contents.stored_bytes += header.bytes;
  }
  return contents;
}

/// A tensor that at= placed may reach beyond all that is reserved.
uint64_t scratchpad_bytes_needed(const Program& program) {
  const AddressRange reserved = program.scratchpad();
  uint64_t needed = reserved.bytes();
  for (const DeclaredTensor& tensor : program.tensors()) {
    const Descriptor& declared = tensor.descriptor;
    if (!reserved.contains(declared.address)) continue;
    needed = std::max(needed, declared.address - reserved.begin + declared.storage_bytes());
  }
  return needed;
}

/// Runs `action`, and turns what an instruction raises into a Trap that says where.
template <typename Action>
auto trapping(const Core& core, Action action) {
  const auto trap = [&](Trap::Kind kind, std::string_view message) {
    return Trap(kind, report_at_instruction(core, "trap", message));
  };
  try {
    return action();
  } catch (const Trap&) {
    throw;
  } catch (const MemoryFault& fault) {
    throw trap(Trap::Kind::memory, fault.what());
  } catch (const IllegalInstruction& fault) {
    throw trap(Trap::Kind::illegal_instruction, fault.what());
  } catch (const Breakpoint& fault) {
    throw trap(Trap::Kind::breakpoint, fault.what());
  } catch (const Error& fault) {
    throw trap(Trap::Kind::operands, fault.what());
  } catch (const std::bad_alloc&) {
    throw trap(Trap::Kind::limit, "the host has too little memory for this instruction");
  }
}

auto add_elapsed_time_to(double& seconds) {
  using Clock = std::chrono::steady_clock;
  return llvm::make_scope_exit([&seconds, start = Clock::now()] {
    seconds += std::chrono::duration<double>(Clock::now() - start).count();
  });
}

}  // namespace

Machine::Machine(std::shared_ptr<const Program> program, const MachineConfig& config,
                 unsigned host_threads)
    : program_(std::move(program)), config_(config), core_(*program_, config, host_threads) {
  if (const uint64_t needed = scratchpad_bytes_needed(*program_);
      needed > config.scratchpad.bytes) {
    fail("the program needs a scratchpad of {} bytes, and this machine's scratchpad.bytes is {}",
         needed, config.scratchpad.bytes);
  }
}

inline void Machine::execute_next() {
  if (core_.registers.retired >= instruction_limit_) [[unlikely]] {
    const std::string message = fmt::format(
        "the program has not ended within its limit of {} instructions", instruction_limit_);
    throw Trap(Trap::Kind::limit, report_at_instruction(core_, "trap", message));
  }
  core_.step();
}

Stop Machine::run_untimed(const std::function<bool()>& should_pause) {
  const Registers& registers = core_.registers;
  uint64_t next_poll = registers.cycle + cycles_between_polls;
  while (!core_.exit_code) {
    core_.run_scalar_code(instruction_limit_ - std::min(registers.retired, instruction_limit_));
    if (!breakpoints_.empty() && breakpoints_.contains(registers.position)) return Stop::breakpoint;
    if (const uint64_t horizon = std::max(registers.cycle, core_.pipeline.idle_cycle());
        horizon >= next_poll) {
      if (should_pause && should_pause()) return Stop::paused;
      next_poll = horizon + cycles_between_polls;
    }
    execute_next();
    if (std::exchange(pause_requested_, false) && !core_.exit_code) return Stop::paused;
  }
  return Stop::exited;
}

Stop Machine::run(const std::function<bool()>& should_pause) {
  if (std::exchange(breakpoints_changed_, false)) core_.interpreter.set_stops(breakpoints_);
  pause_requested_ = false;
  return trapping(core_, [&] {
    const auto timer = add_elapsed_time_to(simulate_seconds_);
    return run_untimed(should_pause);
  });
}

void Machine::step() {
  if (core_.exit_code) fail("the program has exited");
  trapping(core_, [&] {
    const auto timer = add_elapsed_time_to(simulate_seconds_);
    execute_next();
  });
}

void Machine::set_breakpoint(uint32_t address, bool enabled) {
  const uint32_t position = (address - program_->code_range().begin) / 4;
  if (address % 4 != 0 || position > program_->code().size()) {
    fail("there is no instruction at {:#010x}", address);
  }
  breakpoints_changed_ |=
      enabled ? breakpoints_.insert(position).second : breakpoints_.erase(position) != 0;
}

ByteSpan Machine::storage(const DeclaredTensor& tensor) const {
  return core_.memory.span(storage_of(tensor, core_.memory, Direction::read));
}

std::span<uint8_t> Machine::writable_storage(const DeclaredTensor& tensor) {
  const AddressRange range = storage_of(tensor, core_.memory, Direction::write);
  core_.memory.note_write(range);
  return core_.memory.span(range);
}

Snapshot Machine::snapshot() const {
  return {program_,
          config_,
          core_.registers,
          core_.tensors.contents(),
          core_.memory.contents(),
          core_.interpreter.jumps(),
          core_.pipeline,
          core_.exit_code};
}

void Machine::restore(const Snapshot& snapshot) {
  if (snapshot.program != program_ || keys_of(snapshot.config) != keys_of(config_)) {
    fail("the snapshot is of another program, or of a machine with other parameters");
  }
  core_.registers = snapshot.registers;
  core_.tensors.restore(snapshot.tensors);
  core_.memory.restore(snapshot.memory);
  core_.interpreter.restore(snapshot.jumps);
  core_.pipeline = snapshot.pipeline;
  core_.exit_code = snapshot.exit_code;
}

template <typename Report>
auto Machine::with_record(int exit_code, Report report) const {
  std::optional<Pipeline> drained;
  uint64_t cycles = core_.registers.cycle;
  if (!core_.exit_code) cycles = drained.emplace(core_.pipeline).drain(cycles);
  const std::vector<uint64_t> executed = core_.interpreter.executed();
  const std::vector<uint64_t> taken = core_.interpreter.jumps().taken;
  return report(RunRecord{*program_, config_, drained ? *drained : core_.pipeline, executed, taken,
                          cycles, core_.exit_code.value_or(exit_code), simulate_seconds_});
}

Profile Machine::profile(int exit_code) const {
  return with_record(exit_code, [this](RunRecord record) {
    for (const DeclaredTensor& tensor : program_->tensors()) {
      try {
        record.tensors.emplace_back(contents_of(tensor.descriptor, storage(tensor)));
      } catch (const Error&) {
        // Another tensor has since been placed over its image.
        record.tensors.emplace_back();
      }
    }
    return build_profile(record);
  });
}

std::string Machine::summary() const { return with_record(0, summary_line); }

}  // namespace lacuna
