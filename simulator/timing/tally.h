// The counters that a profile keeps for any part of a run: an instruction, a line, a region or all
// of it. docs/profiling.md defines each.
#pragma once

#include <array>
#include <cstdint>
#include <numeric>
#include <string_view>

#include "isa/unit.h"

namespace lacuna {

/// One number for each member of an enumeration, whose names are `Names`.
template <typename Key, const auto& Names, typename Number = uint64_t>
struct Breakdown {
  static constexpr const auto& names = Names;
  std::array<Number, Names.size()> values{};

  Number& operator[](Key key) { return values[static_cast<size_t>(key)]; }
  Number operator[](Key key) const { return values[static_cast<size_t>(key)]; }
  Number total() const { return std::accumulate(values.begin(), values.end(), Number{}); }

  Breakdown& operator+=(const Breakdown& other) {
    for (size_t index = 0; index < values.size(); ++index) values[index] += other.values[index];
    return *this;
  }
};

/// What keeps the oldest unfinished instruction from computing, while the core waits.
enum class Stall : uint8_t {
  dram_bandwidth,
  dram_latency,
  scratchpad_bandwidth,
  bank_conflicts,
  unit_latency,
};
inline constexpr std::array<std::string_view, 5> stall_names = {
    "dram_bandwidth", "dram_latency", "scratchpad_bandwidth", "bank_conflicts", "unit_latency"};

/// Why the core waits.
enum class CoreWait : uint8_t { instruction_queue, reorder_buffer, result, memory, drain };
inline constexpr std::array<std::string_view, 5> core_wait_names = {
    "instruction_queue", "reorder_buffer", "result", "memory", "drain"};

/// What held an instruction back although its unit was free. Units wait side by side, so unlike
/// stalls these are not parts of the total.
enum class Wait : uint8_t { dependency, queue, channel };
inline constexpr std::array<std::string_view, 3> wait_names = {"dependency", "queue", "channel"};

enum class Macs : uint8_t { dense, issued, effectual };
inline constexpr std::array<std::string_view, 3> macs_names = {"dense", "issued", "effectual"};

enum class Traffic : uint8_t { dram_read, dram_written, scratchpad_read, scratchpad_written };
inline constexpr std::array<std::string_view, 4> traffic_names = {
    "dram_read", "dram_written", "scratchpad_read", "scratchpad_written"};

enum class Consumer : uint8_t { core, mac, vector, codec, count, scratchpad, dram };
inline constexpr std::array<std::string_view, 7> consumer_names = {
    "core", "mac", "vector", "codec", "count", "scratchpad", "dram"};

using ByUnit = Breakdown<Unit, unit_names>;
using Stalls = Breakdown<Stall, stall_names>;
using Waits = Breakdown<Wait, wait_names>;
using CoreWaits = Breakdown<CoreWait, core_wait_names>;

/// What instructions consume, whenever they run.
struct Usage {
  Breakdown<Macs, macs_names> macs;
  /// Issued MACs, each times the cycles that it occupies its multiplier.
  uint64_t multiplier_cycles = 0;
  Breakdown<Traffic, traffic_names> bytes;
  /// Those from main memory that the same operation had already read.
  uint64_t dram_reread_bytes = 0;
  Breakdown<Consumer, consumer_names, double> energy_pj;

  uint64_t dram_bytes() const { return bytes[Traffic::dram_read] + bytes[Traffic::dram_written]; }

  Usage& operator+=(const Usage& other) {
    macs += other.macs;
    multiplier_cycles += other.multiplier_cycles;
    bytes += other.bytes;
    dram_reread_bytes += other.dram_reread_bytes;
    energy_pj += other.energy_pj;
    return *this;
  }
};

struct Tally : Usage {
  uint64_t instructions = 0;
  /// Each cycle of a run is in the `work` or the `stalls` of exactly one instruction.
  ByUnit work;
  Stalls stalls;
  /// The cycles for which each unit was occupied, whoever they belong to.
  ByUnit busy;
  /// Those of `busy` that it would need even if memory kept up.
  ByUnit computing;
  Waits waits;

  uint64_t cycles() const { return work.total() + stalls.total(); }

  using Usage::operator+=;
  Tally& operator+=(const Tally& other) {
    Usage::operator+=(other);
    instructions += other.instructions;
    work += other.work;
    stalls += other.stalls;
    busy += other.busy;
    computing += other.computing;
    waits += other.waits;
    return *this;
  }
};

/// What the control core spends on instructions of any kind.
inline Tally core_tally(uint64_t instructions, uint64_t cycles, double instruction_pj) {
  Tally tally;
  tally.instructions = instructions;
  tally.work[Unit::core] = tally.busy[Unit::core] = tally.computing[Unit::core] = cycles;
  tally.energy_pj[Consumer::core] = instructions * instruction_pj;
  return tally;
}

}  // namespace lacuna
