#include "simulator/timing/machine_keys.h"

#include <fmt/core.h>

namespace lacuna {

std::vector<MachineKey> machine_keys(MachineConfig& config) {
  auto& [core, queue, dram, scratchpad, dma, codec, count, mac, vector, energy] = config;
  constexpr double most_cycles = 1000;
  constexpr double most_entries = 1024;
  constexpr double most_lanes = 65536;
  constexpr double most_pj = 1e9;
  // clang-format off
  return {
    {"core.clock_mhz", &core.clock_mhz, 0.001, 1e6, "turns cycles into seconds"},
    {"core.simple_cycles", &core.simple_cycles, 1, most_cycles, "any other instruction"},
    {"core.load_cycles", &core.load_cycles, 1, most_cycles, "a scalar load, or tload"},
    {"core.store_cycles", &core.store_cycles, 1, most_cycles, "a scalar store, or tstore"},
    {"core.multiply_cycles", &core.multiply_cycles, 1, most_cycles, "a scalar multiplication"},
    {"core.divide_cycles", &core.divide_cycles, 1, most_cycles, "a scalar division or remainder"},
    {"core.taken_branch_cycles", &core.taken_branch_cycles, 0, most_cycles,
     "extra, for a taken branch or a jump"},

    {"queue.instruction_entries", &queue.instruction_entries, 1, most_entries,
     "operations that wait in program order"},
    {"queue.dependency_entries", &queue.dependency_entries, 1, most_entries,
     "operations that wait while younger ones pass"},
    {"queue.reorder_entries", &queue.reorder_entries, 1, most_entries,
     "operations between dispatch and commit"},

    {"dram.bytes_per_cycle", &dram.bytes_per_cycle, 0.001, 1e9,
     "shared by all units; may have three decimals"},
    {"dram.latency_cycles", &dram.latency_cycles, 0, 1e6,
     "added to an operation that uses main memory"},
    {"dram.burst_bytes", &dram.burst_bytes, 1, 4096, "a shorter run of bytes costs this many"},

    {"scratchpad.bytes", &scratchpad.bytes, 1, 1 << 30, "the room for .scratch"},
    {"scratchpad.banks", &scratchpad.banks, 1, 1024, "each serves a unit one line a cycle"},
    {"scratchpad.bank_width_bytes", &scratchpad.bank_width_bytes, 1, 4096, "the length of a line"},

    {"dma.latency_cycles", &dma.latency_cycles, 0, most_cycles, "of the load and store engines"},

    {"codec.lanes", &codec.lanes, 1, most_lanes,
     "1 beside the main unit, or 1 more for each slave unit"},
    {"codec.lane_elements", &codec.lane_elements, 1, 4096, "what a lane takes in a cycle"},
    {"codec.latency_cycles", &codec.latency_cycles, 0, most_cycles, "its pipeline stages"},

    {"count.adders", &count.adders, 1, most_lanes,
     "in the tree's first layer; each takes 3 elements a cycle"},

    {"mac.rows", &mac.rows, 1, 4096, "slave units; each works on one kernel at a time"},
    {"mac.columns", &mac.columns, 1, 4096, "multipliers in each slave unit"},
    {"mac.accumulators", &mac.accumulators, 1, 1 << 20,
     "in each slave unit: the positions that share a read of w"},
    {"mac.cycles_8_bit", &mac.cycles_8_bit, 1, most_cycles, "for a product of i8 and u8"},
    {"mac.cycles_16_bit", &mac.cycles_16_bit, 1, most_cycles, "for a product with i16, f16 or bf16"},
    {"mac.cycles_32_bit", &mac.cycles_32_bit, 1, most_cycles, "for a product with f32"},
    {"mac.latency_cycles", &mac.latency_cycles, 0, most_cycles, "its pipeline stages"},
    {"mac.clock_gating", &mac.clock_gating, 0, 1, "a product with a zero costs no energy"},

    {"vector.lanes", &vector.lanes, 1, most_lanes, "elements that it works on at once"},
    {"vector.divide_cycles", &vector.divide_cycles, 1, most_cycles, "for a division in a lane"},
    {"vector.transcendental_cycles", &vector.transcendental_cycles, 1, most_cycles,
     "for exp, log and the like in a lane"},
    {"vector.latency_cycles", &vector.latency_cycles, 0, most_cycles, "its pipeline stages"},

    {"energy.instruction_pj", &energy.instruction_pj, 0, most_pj, "any instruction, on the core"},
    {"energy.add_i8_pj", &energy.add_i8_pj, 0, most_pj, "an element in the codec or count unit"},
    {"energy.add_i32_pj", &energy.add_i32_pj, 0, most_pj, "an integer addition"},
    {"energy.add_f32_pj", &energy.add_f32_pj, 0, most_pj, "a float addition"},
    {"energy.multiply_i8_pj", &energy.multiply_i8_pj, 0, most_pj, "a product of i8 and u8"},
    {"energy.multiply_i16_pj", &energy.multiply_i16_pj, 0, most_pj, "a product with i16"},
    {"energy.multiply_i32_pj", &energy.multiply_i32_pj, 0, most_pj, "a product of i32 in a lane"},
    {"energy.multiply_f16_pj", &energy.multiply_f16_pj, 0, most_pj, "a product of f16 and bf16"},
    {"energy.multiply_f32_pj", &energy.multiply_f32_pj, 0, most_pj, "a product with f32"},
    {"energy.scratchpad_word_pj", &energy.scratchpad_word_pj, 0, most_pj,
     "64 bits to or from the scratchpad"},
    {"energy.dram_word_pj", &energy.dram_word_pj, 0, most_pj, "64 bits to or from main memory"},
  };
  // clang-format on
}

std::vector<std::pair<std::string_view, MachineValue>> keys_of(const MachineConfig& config) {
  MachineConfig copy = config;
  std::vector<std::pair<std::string_view, MachineValue>> values;
  for (const MachineKey& key : machine_keys(copy)) {
    values.emplace_back(key.name,
                        std::visit([](auto* place) { return MachineValue(*place); }, key.place));
  }
  return values;
}

std::string to_toml(const MachineConfig& config) {
  MachineConfig copy = config;
  std::string text = fmt::format("version = {}\n", machine_file_version);
  std::string_view open_table;
  for (const MachineKey& key : machine_keys(copy)) {
    const size_t dot = key.name.find('.');
    if (const std::string_view table = key.name.substr(0, dot); table != open_table) {
      text += fmt::format("\n[{}]\n", table);
      open_table = table;
    }
    const std::string assignment = std::visit(
        [&](auto* place) { return fmt::format("{} = {}", key.name.substr(dot + 1), *place); },
        key.place);
    text += fmt::format("{:<28} # {}\n", assignment, key.meaning);
  }
  return text;
}

}  // namespace lacuna
