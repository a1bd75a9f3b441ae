#include "simulator/timing/pipeline.h"

#include <gtest/gtest.h>

#include <random>

#include "isa/error.h"
#include "tests/simulator/timing/ticking_machine.h"

namespace lacuna::test {
namespace {

/// Random machines and programs, small enough that queues fill and operands collide.
class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed), memory_bytes_(64U << between(0, 9)) {}

  MachineConfig machine() {
    MachineConfig config;
    const uint32_t entries = 1U << between(0, 5);
    config.queue = {between(1, entries), between(1, entries), between(1, 2 * entries)};
    config.dram = {between(8, 64) / 2.0, between(0, 20), between(1, 32)};
    config.scratchpad.banks = between(1, 6);
    config.scratchpad.bank_width_bytes = 4U << between(0, 3);
    config.dma = {between(0, 3)};
    config.codec = {between(1, 4), between(1, 4), between(0, 3)};
    config.count = {between(1, 8)};
    config.mac = {between(1, 8), between(1, 8), between(1, 8), 1, 2, 4, between(0, 5)};
    config.vector = {between(2, 16), between(1, 3), between(1, 3), between(0, 3)};
    return config;
  }

  std::vector<Step> program(uint32_t length) {
    const uint32_t scalar_percent = between(0, 70);
    std::vector<Step> steps(length + 1);
    for (uint32_t index = 0; index < length; ++index) {
      Step& step = steps[index];
      step.core_cycles = one_in(4) ? between(1, 12) : 1;
      step.registers = one_in(8) ? between(0, 15) : 0;
      if (between(1, 100) > scalar_percent) {
        step.kind = Step::Kind::operation;
        step.operation = operation(index);
        step.registers |= 1U << step.operation.result_register;
      } else {
        step.kind = one_in(20) ? Step::Kind::fence : Step::Kind(between(0, 2));
        step.memory = range(4);
      }
    }
    steps.back().kind = Step::Kind::fence;
    return steps;
  }

 private:
  uint32_t between(uint32_t lowest, uint32_t highest) {
    return lowest + random_() % (highest - lowest + 1);
  }
  bool one_in(uint32_t chances) { return between(1, chances) == 1; }

  AddressRange range(uint32_t most_bytes) {
    const uint32_t begin = between(0, memory_bytes_);
    return {begin, begin + between(0, most_bytes)};
  }

  Operation operation(uint32_t instruction) {
    Operation made{instruction, Unit(between(1, unit_names.size() - 1))};
    made.access_count = between(1, 4);
    for (Access& access : made.access_slots) {
      access.range = range(100);
      access.run_bytes = between(1, 16);
      access.run_stride_bytes = access.run_bytes * between(1, 3);
      access.bytes = access.range.bytes();
      access.in_scratchpad = !one_in(3);
    }
    if (made.unit == Unit::count && one_in(2)) {
      made.result_register = between(1, 3);
    } else {
      made.access_slots[0].is_write = true;
    }
    made.work = work(made.unit);
    return made;
  }

  Work work(Unit unit) {
    const uint32_t size = between(0, 60);
    switch (unit) {
      case Unit::codec: return CodecWork{size, between(1, 2)};
      case Unit::count: return CountWork{size, between(1, 3)};
      case Unit::vector: return VectorWork{VectorWork::Kind(between(0, 4)), ElementType::f32, size};
      case Unit::mac:
        return MacWork{.positions = between(1, 8),
                       .kernels = between(1, 8),
                       .dense_macs = size,
                       .issued_macs = size,
                       .busiest_multiplier_macs = size};
      default: return DmaWork{one_in(4) ? size : 0};
    }
  }

  std::mt19937 random_;
  uint32_t memory_bytes_;
};

/// Does for one step what the control core does, and returns the cycle in which it starts.
uint64_t perform(Pipeline& pipeline, uint64_t now, const Step& step) {
  now = pipeline.await_registers(now, step.registers);
  switch (step.kind) {
    case Step::Kind::compute: return now;
    case Step::Kind::operation: return pipeline.dispatch(now, step.operation);
    case Step::Kind::fence: return pipeline.drain(now);
    default: return pipeline.await_memory(now, step.memory, step.kind == Step::Kind::store);
  }
}

uint64_t run(Pipeline& pipeline, uint64_t now, std::span<const Step> steps) {
  for (const Step& step : steps) now = perform(pipeline, now, step) + step.core_cycles;
  return now;
}

struct Recorder final : PipelineListener {
  std::vector<Scheduled> operations;

  void on_operation(const OperationEvent& event) override { operations.push_back(event.times); }
  void on_core_wait(const CoreWaitEvent& /*event*/) override {}
  void on_region_begin(uint64_t /*cycle*/, std::string_view /*name*/) override {}
  void on_region_end(uint64_t /*cycle*/) override {}
};

std::array<uint64_t, 6> times_of(const Scheduled& times) {
  return {times.dispatch, times.issue, times.start, times.release, times.finish, times.commit};
}

uint64_t sum_of_track(const Timeline& timeline, size_t track) {
  uint64_t sum = 0;
  for (const Timeline::Bucket& bucket : timeline.buckets()) {
    EXPECT_LE(bucket[track], timeline.bucket_cycles());
    sum += bucket[track];
  }
  return sum;
}

void expect_same_accounts(const Ledger& ledger, const TickingMachine::Result& expected) {
  const Tally total = ledger.total(expected.cycles, expected.step_cycles.size());
  ASSERT_EQ(total.cycles(), expected.cycles);
  ASSERT_EQ(total.waits.values, expected.waits.values);
  ASSERT_EQ(ledger.core_waits().values, expected.core_waits.values);
  ASSERT_EQ(ledger.channel_cycles(), expected.channel_cycles);
  ASSERT_EQ(sum_of_track(ledger.timeline(), Timeline::channel_track), expected.channel_cycles);
  for (size_t unit = 1; unit < unit_names.size(); ++unit) {
    ASSERT_EQ(total.busy.values[unit], expected.busy.values[unit]);
    ASSERT_EQ(sum_of_track(ledger.timeline(), unit), expected.busy.values[unit]);
  }
  for (uint32_t step = 0; step < expected.owned_cycles.size(); ++step) {
    const Ledger::Site* site = ledger.site(step);
    ASSERT_EQ(site != nullptr ? site->tally.cycles() : 0, expected.owned_cycles[step]);
  }
}

TEST(Pipeline, AgreesWithTheTickingModel) {
  CoreWaits core_waits_seen;
  Waits waits_seen;
  for (unsigned seed = 0; seed < 4000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Generator generator(seed);
    const MachineConfig config = generator.machine();
    const std::vector<Step> steps = generator.program(seed % 120);
    const TickingMachine::Result expected = TickingMachine(config, steps).run();

    Pipeline pipeline(config, steps.size());
    Recorder recorder;
    pipeline.add_listener(recorder);
    uint64_t now = 0;
    for (size_t index = 0; index < steps.size(); ++index) {
      now = perform(pipeline, now, steps[index]);
      ASSERT_EQ(now, expected.step_cycles[index]) << "step " << index;
      now += steps[index].core_cycles;
    }
    ASSERT_EQ(recorder.operations.size(), expected.operations.size());
    for (size_t index = 0; index < expected.operations.size(); ++index) {
      ASSERT_EQ(times_of(recorder.operations[index]), times_of(expected.operations[index]));
    }
    expect_same_accounts(pipeline.ledger(), expected);
    core_waits_seen += expected.core_waits;
    waits_seen += expected.waits;
  }
  // Agreement would mean little if the programs never met some kind of wait.
  EXPECT_GT(std::ranges::min(core_waits_seen.values), 10000U);
  EXPECT_GT(std::ranges::min(waits_seen.values), 10000U);
}

TEST(Pipeline, ASnapshotRunsOnAsTheOriginalAndLeavesTheListeners) {
  Generator generator(1);
  const MachineConfig config = generator.machine();
  const std::vector<Step> steps = generator.program(200);
  const auto rest = std::span(steps).subspan(100);
  Pipeline pipeline(config, steps.size());
  const uint64_t middle = run(pipeline, 0, std::span(steps).first(100));

  Recorder recorder;
  pipeline.add_listener(recorder);
  const Pipeline snapshot = pipeline;
  Pipeline copy = snapshot;
  const uint64_t end = run(copy, middle, rest);
  EXPECT_TRUE(recorder.operations.empty());

  EXPECT_EQ(run(pipeline, middle, rest), end);
  const size_t heard = recorder.operations.size();
  pipeline = snapshot;
  EXPECT_EQ(run(pipeline, middle, rest), end);
  EXPECT_EQ(recorder.operations.size(), 2 * heard);
  EXPECT_EQ(pipeline.ledger().total(end, 0).cycles(), end);
}

TEST(Pipeline, LimitsRegions) {
  Pipeline pipeline({}, 0);
  EXPECT_THROW(pipeline.end_region(0, 0), Error);
  for (size_t depth = 0; depth < Ledger::max_region_depth; ++depth) {
    pipeline.begin_region(0, 0, "r");
  }
  EXPECT_THROW(pipeline.begin_region(0, 0, "r"), Error);

  pipeline = Pipeline({}, 0);
  for (size_t name = 0; name < Ledger::max_regions; ++name) {
    pipeline.begin_region(0, 0, std::to_string(name));
    pipeline.end_region(0, 0);
  }
  EXPECT_THROW(pipeline.begin_region(0, 0, "new"), Error);
  EXPECT_NO_THROW(pipeline.begin_region(0, 0, "7"));
}

TEST(CountUnit, HasAsManyLayersAsItTakesToLeaveTwoOperands) {
  // 1; 2, 2, 1; 3, 2, 2, 1; and 32, 22, 15, 10, 7, 5, 3, 2, 2, 1.
  EXPECT_EQ(adder_tree_depth(1), 1U);
  EXPECT_EQ(adder_tree_depth(2), 3U);
  EXPECT_EQ(adder_tree_depth(3), 4U);
  EXPECT_EQ(adder_tree_depth(32), 10U);
}

}  // namespace
}  // namespace lacuna::test
