// The machine's parameters. They decide cycles and energy, and never a program's results. Members
// mirror the keys of the TOML file, and start as the default machine.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "isa/unit.h"

namespace lacuna {

struct MachineConfig {
  struct Core {
    double clock_mhz = 1000;
    uint32_t simple_cycles = 1;
    uint32_t load_cycles = 2;
    uint32_t store_cycles = 1;
    uint32_t multiply_cycles = 3;
    uint32_t divide_cycles = 16;
    /// On top of the instruction's own, for each taken branch or jump.
    uint32_t taken_branch_cycles = 1;

    constexpr uint32_t cycles_of(CoreCost cost) const {
      const std::array cycles = {simple_cycles, load_cycles, store_cycles, multiply_cycles,
                                 divide_cycles};
      return cycles[static_cast<size_t>(cost)];
    }
  } core;

  struct Queue {
    uint32_t instruction_entries = 24;
    uint32_t dependency_entries = 32;
    uint32_t reorder_entries = 64;
  } queue;

  struct Dram {
    double bytes_per_cycle = 32;
    uint32_t latency_cycles = 100;
    uint32_t burst_bytes = 32;
  } dram;

  struct Scratchpad {
    uint32_t bytes = 1 << 20;
    uint32_t banks = 4;
    uint32_t bank_width_bytes = 64;
  } scratchpad;

  struct Dma {
    uint32_t latency_cycles = 2;
  } dma;

  struct Codec {
    uint32_t lanes = 33;
    uint32_t lane_elements = 4;
    uint32_t latency_cycles = 2;
  } codec;

  struct Count {
    uint32_t adders = 32;
  } count;

  struct Mac {
    uint32_t rows = 32;
    uint32_t columns = 32;
    uint32_t accumulators = 64;
    uint32_t cycles_8_bit = 1;
    uint32_t cycles_16_bit = 2;
    uint32_t cycles_32_bit = 4;
    uint32_t latency_cycles = 8;
    bool clock_gating = true;

    constexpr uint64_t multipliers() const { return uint64_t{rows} * columns; }
  } mac;

  struct Vector {
    uint32_t lanes = 32;
    uint32_t divide_cycles = 4;
    uint32_t transcendental_cycles = 4;
    uint32_t latency_cycles = 4;
  } vector;

  struct Energy {
    double instruction_pj = 10;
    double add_i8_pj = 0.03;
    double add_i32_pj = 0.1;
    double add_f32_pj = 0.9;
    double multiply_i8_pj = 0.2;
    double multiply_i16_pj = 0.8;
    double multiply_i32_pj = 3.1;
    double multiply_f16_pj = 1.1;
    double multiply_f32_pj = 3.7;
    double scratchpad_word_pj = 100;
    double dram_word_pj = 1300;
  } energy;
};

/// A preset or a TOML file (the default machine if empty), then each KEY=VALUE of `settings`.
/// Raises an Error that lists everything wrong with the result.
MachineConfig load_machine(const std::string& file_or_preset,
                           const std::vector<std::string>& settings = {});

/// The same from a file's text; messages call it `name`.
MachineConfig parse_machine(std::string_view toml, const std::string& name,
                            const std::vector<std::string>& settings = {});

std::vector<std::string_view> preset_names();

/// A machine file with every key and its meaning.
std::string to_toml(const MachineConfig& config);

using MachineValue = std::variant<uint32_t, double, bool>;

/// Every key, such as "mac.rows", with its value.
std::vector<std::pair<std::string_view, MachineValue>> keys_of(const MachineConfig& config);

}  // namespace lacuna
