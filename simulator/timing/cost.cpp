#include "simulator/timing/cost.h"

#include <algorithm>
#include <numeric>
#include <optional>

namespace lacuna {
namespace {

bool is_contiguous(const Access& access) {
  return access.run_bytes == 0 || access.run_bytes >= access.bytes;
}

/// A memory that moves at least `granule` bytes at a time spends that on each shorter run, unless
/// the next run starts sooner.
uint64_t occupied_bytes(const Access& access, uint32_t granule) {
  if (is_contiguous(access)) return std::max<uint64_t>(access.bytes, granule);
  const uint32_t run_cost = std::min(granule, access.run_stride_bytes);
  if (run_cost <= access.run_bytes) return std::max<uint64_t>(access.bytes, granule);
  return std::max<uint64_t>(divide_up(access.bytes, access.run_bytes) * run_cost, granule);
}

/// Lines lie in the banks by turns, so short runs at a whole number of lines' distance may keep
/// returning to the same few.
uint32_t banks_reached(const MachineConfig::Scratchpad& scratchpad, const Access& access) {
  const uint32_t width = scratchpad.bank_width_bytes;
  if (is_contiguous(access) || access.run_stride_bytes % width != 0) return scratchpad.banks;
  const uint32_t period = std::gcd(access.run_stride_bytes / width, scratchpad.banks);
  const uint64_t lines = divide_up(access.run_bytes, width);
  return lines >= period ? scratchpad.banks : scratchpad.banks / period * lines;
}

/// Applies the formula of the unit that did the work.
class Estimator {
 public:
  Estimator(const MachineConfig& config, const Operation& operation, Cost& cost)
      : config_(config), operation_(operation), demand_(cost.demand), usage_(cost.usage) {}

  void operator()(const DmaWork& work) {
    if (work.expanded_elements != 0) run_codec(work.expanded_elements, 1);
    demand_.unit_latency_cycles = config_.dma.latency_cycles;
  }

  void operator()(const CodecWork& work) {
    run_codec(work.elements, work.passes);
    passes_[source] = work.passes;
    demand_.unit_latency_cycles = config_.codec.latency_cycles;
  }

  void operator()(const CountWork& work) {
    const uint32_t adders = config_.count.adders;
    const uint64_t elements_each = divide_up(work.elements, std::max<uint64_t>(work.results, 1));
    compute(work.results * divide_up(elements_each, 3 * adders));
    // Fetching, comparing and accumulating take a cycle each.
    demand_.unit_latency_cycles = 3 + adder_tree_depth(adders);
    usage_.energy_pj[Consumer::count] = work.elements * config_.energy.add_i8_pj;
  }

  void operator()(const VectorWork& work) {
    const MachineConfig::Energy& energy = config_.energy;
    const double add_pj = is_float(work.type) ? energy.add_f32_pj : energy.add_i32_pj;
    const double multiply_pj =
        is_float(work.type) ? energy.multiply_f32_pj : energy.multiply_i32_pj;
    uint32_t steps = 1;
    double step_pj = multiply_pj + add_pj;
    switch (work.kind) {
      case VectorWork::Kind::move: step_pj = 0; break;
      case VectorWork::Kind::add: step_pj = add_pj; break;
      case VectorWork::Kind::multiply: step_pj = multiply_pj; break;
      case VectorWork::Kind::divide: steps = config_.vector.divide_cycles; break;
      case VectorWork::Kind::transcendental: steps = config_.vector.transcendental_cycles; break;
    }
    compute(divide_up(work.lane_operations, config_.vector.lanes) * steps);
    demand_.unit_latency_cycles = config_.vector.latency_cycles;
    if (work.picks.operand != 0) pick(work.picks);
    usage_.energy_pj[Consumer::vector] = step_pj * steps * work.lane_operations;
  }

  void operator()(const MacWork& work) {
    const MachineConfig::Mac& mac = config_.mac;
    const unsigned bits = std::max(bits_of(work.activation_type), bits_of(work.weight_type));
    const uint32_t steps = bits <= 8    ? mac.cycles_8_bit
                           : bits == 16 ? mac.cycles_16_bit
                                        : mac.cycles_32_bit;
    compute(work.busiest_multiplier_macs * steps);
    demand_.unit_latency_cycles = mac.latency_cycles;

    reread(activations, work.activation_type, divide_up(work.kernels, mac.rows), work.issued_macs);
    reread(weights, work.weight_type, divide_up(work.positions, mac.accumulators),
           work.issued_macs);

    usage_.macs.values = {work.dense_macs, work.issued_macs, work.effectual_macs};
    usage_.multiplier_cycles = work.issued_macs * steps;
    const uint64_t clocked = mac.clock_gating ? work.effectual_macs : work.issued_macs;
    usage_.energy_pj[Consumer::mac] = clocked * mac_pj(is_float(work.weight_type), bits);
  }

  void add_traffic() {
    const MachineConfig::Scratchpad& scratchpad = config_.scratchpad;
    uint64_t dram_bytes = 0;
    uint64_t bank_bytes = 0;
    uint64_t unhindered_bank_bytes = 0;
    for (unsigned slot = 0; slot < operation_.access_count; ++slot) {
      const Access& access = slot == picked_slot_ ? picked_ : operation_.access_slots[slot];
      if (access.bytes == 0) continue;
      const uint64_t passes = passes_[slot];
      if (access.in_scratchpad) {
        uint64_t bytes = occupied_bytes(access, scratchpad.bank_width_bytes);
        if (const uint32_t banks = banks_reached(scratchpad, access); banks != scratchpad.banks) {
          bytes = divide_up(bytes * scratchpad.banks, banks);
        }
        bank_bytes += passes * bytes;
        unhindered_bank_bytes +=
            passes * std::max<uint64_t>(access.bytes, scratchpad.bank_width_bytes);
        usage_.bytes[access.is_write ? Traffic::scratchpad_written : Traffic::scratchpad_read] +=
            passes * access.bytes;
      } else {
        dram_bytes += passes * occupied_bytes(access, config_.dram.burst_bytes);
        usage_.bytes[access.is_write ? Traffic::dram_written : Traffic::dram_read] +=
            passes * access.bytes;
        usage_.dram_reread_bytes += (passes - 1) * access.bytes;
      }
    }
    if (bank_bytes != 0) use_scratchpad(bank_bytes, unhindered_bank_bytes);
    if (dram_bytes != 0) use_dram(dram_bytes);
  }

 private:
  /// Places among an instruction's tensor operands.
  static constexpr unsigned source = 1, activations = 1, weights = 2;
  /// A large prime: runs this far apart share no burst, and favour no bank.
  static constexpr uint32_t scattered_stride = INT32_MAX;
  static constexpr double word_bytes = 8;

  void compute(uint64_t cycles) { demand_.compute_cycles = std::max<uint64_t>(cycles, 1); }

  void run_codec(uint64_t elements, uint32_t passes) {
    compute(passes * divide_up(elements, config_.codec.lanes * config_.codec.lane_elements));
    usage_.energy_pj[Consumer::codec] = config_.energy.add_i8_pj * passes * elements;
  }

  /// The input circuits fetch only what the indices select, so very sparse work makes fewer passes.
  void reread(unsigned slot, ElementType type, uint64_t passes, uint64_t issued_macs) {
    const uint64_t bytes = operation_.access_slots[slot].bytes;
    if (passes <= 1 || bytes == 0) return;
    passes_[slot] = std::clamp<uint64_t>(divide_up(bytes_of(type, issued_macs), bytes), 1, passes);
  }

  /// The unit fetches just the rows that it is asked for, unless the whole table costs less.
  void pick(const VectorWork::Picks& picks) {
    const Access& table = operation_.access_slots[picks.operand];
    picked_ = table;
    picked_.bytes = picks.count * picks.bytes_each;
    picked_.run_bytes =
        is_contiguous(table) ? picks.bytes_each : std::min(picks.bytes_each, table.run_bytes);
    picked_.run_stride_bytes = scattered_stride;
    const uint32_t granule =
        table.in_scratchpad ? config_.scratchpad.bank_width_bytes : config_.dram.burst_bytes;
    if (occupied_bytes(picked_, granule) <= occupied_bytes(table, granule)) {
      picked_slot_ = picks.operand;
    }
  }

  double mac_pj(bool floats, unsigned bits) const {
    const MachineConfig::Energy& energy = config_.energy;
    if (floats) {
      return energy.add_f32_pj + (bits == 16 ? energy.multiply_f16_pj : energy.multiply_f32_pj);
    }
    return energy.add_i32_pj + (bits == 16 ? energy.multiply_i16_pj : energy.multiply_i8_pj);
  }

  void use_scratchpad(uint64_t bytes, uint64_t unhindered_bytes) {
    const uint32_t bytes_per_cycle = config_.scratchpad.banks * config_.scratchpad.bank_width_bytes;
    demand_.scratchpad_cycles = divide_up(bytes, bytes_per_cycle);
    if (bytes != unhindered_bytes) {
      demand_.conflict_cycles =
          demand_.scratchpad_cycles - divide_up(unhindered_bytes, bytes_per_cycle);
    }
    const uint64_t moved =
        usage_.bytes[Traffic::scratchpad_read] + usage_.bytes[Traffic::scratchpad_written];
    usage_.energy_pj[Consumer::scratchpad] = moved / word_bytes * config_.energy.scratchpad_word_pj;
  }

  void use_dram(uint64_t bytes) {
    // In thousandths, so that 256 bytes at 25.6 a cycle take 10 cycles whatever the rounding.
    // Further decimals are dropped, as rounding up would beat the stated bandwidth.
    const auto rate = static_cast<uint64_t>(config_.dram.bytes_per_cycle * 1000 + 1e-3);
    demand_.channel_cycles = divide_up(bytes * 1000, rate);
    demand_.dram_latency_cycles = config_.dram.latency_cycles;
    usage_.energy_pj[Consumer::dram] =
        usage_.dram_bytes() / word_bytes * config_.energy.dram_word_pj;
  }

  const MachineConfig& config_;
  const Operation& operation_;
  Demand& demand_;
  Usage& usage_;
  /// How often the unit goes through each operand.
  std::array<uint64_t, 4> passes_{1, 1, 1, 1};
  /// What stands in for a table of which only some rows are read.
  std::optional<unsigned> picked_slot_;
  Access picked_;
};

}  // namespace

uint32_t adder_tree_depth(uint32_t adders) {
  // Layer m has ceil(adders * (2/3)^(m-1)) adders, and a layer of one leaves two operands.
  uint32_t depth = 1;
  for (uint64_t above = adders, below = 1; above > below; above *= 2, below *= 3) ++depth;
  return depth;
}

Cost cost_of(const MachineConfig& config, const Operation& operation) {
  Cost cost;
  Estimator estimator(config, operation, cost);
  std::visit(estimator, operation.work);
  estimator.add_traffic();
  return cost;
}

}  // namespace lacuna
