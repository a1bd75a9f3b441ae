// What the targets that execute programs share.
#pragma once

#include "simulator/debug/checker.h"
#include "simulator/profile/reports.h"
#include "tests/fuzz/fuzz.h"
#include "tools/library/workload.h"

namespace lacuna {

inline const Workload& arena() {
  static const Workload workload({LACUNA_FUZZ_FOLDER "/arena.s"});
  return workload;
}

inline bool is_small(const Descriptor& view) {
  return is_small(view.shape) && view.storage_bytes() <= most_elements * sizeof(float);
}

/// Goes on past a trap, so that one input tries many instructions.
inline void run_briefly(Machine& machine) {
  const Checker checker(machine.core(), [](const std::string& /*finding*/) {});
  for (int step = 0; step < 200 && !machine.exit_code(); ++step) {
    if (!std::ranges::all_of(machine.core().tensors.contents(),
                             [](const auto& held) { return !held || is_small(*held); })) {
      break;
    }
    try {
      machine.step();
    } catch (const Trap&) {
      const uint32_t next = machine.core().pc() + 4;
      if (!machine.program().code_range().contains(next)) break;
      machine.core().interpreter.move_to(next);
    }
  }
}

}  // namespace lacuna
