#include <gtest/gtest.h>

#include "simulator/debug/commit.h"
#include "simulator/profile/reports.h"
#include "tools/library/workload.h"

namespace lacuna {
namespace {

const Workload& classifier() {
  static const Workload workload({LACUNA_SOURCE_FOLDER "/programs/classify/classify.s"},
                                 {.assembly = {.tool_folder = LACUNA_TOOL_FOLDER}});
  return workload;
}

/// All that a run leaves behind.
auto outcome_of(const Machine& machine) {
  Profile profile = machine.profile();
  profile.simulate_seconds = 0;
  return std::tuple(to_json(profile), machine.core().registers.x, machine.core().memory.contents());
}

const auto& free_run() {
  static const auto outcome = [] {
    Machine machine(classifier().program());
    machine.run();
    return outcome_of(machine);
  }();
  return outcome;
}

TEST(Machine, CommitsAloneRebuildTheStateOfAFreeRun) {
  Machine machine(classifier().program());
  Machine follower(classifier().program());
  while (!machine.exit_code()) {
    const Commit commit = step_and_record(machine);
    if (const auto& written = commit.scalar_register) {
      follower.core().registers.set(written->first, written->second);
    }
    if (const auto& written = commit.tensor_register) {
      follower.core().tensors.set(written->first, written->second);
    }
    for (const AddressRange run : commit.memory) {
      follower.core().memory.write(run.begin, machine.core().memory.span(run));
    }
  }
  EXPECT_TRUE(follower.core().memory.contents() == machine.core().memory.contents());
  EXPECT_TRUE(follower.core().tensors.contents() == machine.core().tensors.contents());
  EXPECT_TRUE(outcome_of(machine) == free_run());
  for (unsigned number = 0; number < 32; ++number) {
    EXPECT_EQ(follower.core().registers.x[number], machine.core().registers.x[number]);
  }
}

TEST(Machine, ASnapshotGoesOnAsTheOriginalDoes) {
  Machine machine(classifier().program());
  for (int step = 0; step < 50; ++step) machine.step();
  ASSERT_FALSE(machine.core().pipeline.in_flight(machine.core().registers.cycle).empty());
  const Snapshot snapshot = machine.snapshot();
  machine.run();

  Machine fresh(classifier().program());
  for (Machine* restored : {&machine, &fresh}) {
    restored->restore(snapshot);
    EXPECT_EQ(restored->run(), Stop::exited);
    EXPECT_TRUE(outcome_of(*restored) == free_run());
  }
}

TEST(Machine, RefusesASnapshotOfAnotherMachine) {
  Machine machine(classifier().program(), {.mac = {.rows = 8}});
  EXPECT_THROW(machine.restore(Machine(classifier().program()).snapshot()), Error);
}

}  // namespace
}  // namespace lacuna
