// Puts a program into memory.
#pragma once

#include "simulator/core/program.h"
#include "simulator/memory/memory.h"

namespace lacuna {

inline constexpr uint32_t stack_bytes = 8 << 20;
inline constexpr uint32_t stack_gap_bytes = 1 << 20;

/// Above everything else, and past a gap that catches an overflow.
AddressRange stack_of(const Program& program);

MemoryMap memory_map_of(const Program& program);

/// Copies the segments, and gives each tensor without an initialiser its zero.
void load(const Program& program, Memory& memory);

/// The bytes that a declared tensor reserves.
AddressRange storage_of(const DeclaredTensor& tensor, const Memory& memory, Direction direction);

}  // namespace lacuna
