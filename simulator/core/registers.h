#pragma once

#include <array>
#include <cstdint>

namespace lacuna {

/// The control core's scalar state.
struct Registers {
  /// Where writes to x0 go, so that no instruction has to test for it.
  static constexpr unsigned discard = 32;
  static constexpr unsigned ra = 1;
  static constexpr unsigned sp = 2;
  static constexpr unsigned a0 = 10;
  static constexpr unsigned a7 = 17;

  std::array<uint32_t, discard + 1> x{};
  uint64_t retired = 0;
  /// The next instruction's index in Program::code. It lies between the two counters because the
  /// host stalls if they are written apart and then read as one vector.
  uint32_t position = 0;
  uint64_t cycle = 0;

  void set(unsigned number, uint32_t value) { x[number == 0 ? discard : number] = value; }
};

}  // namespace lacuna
