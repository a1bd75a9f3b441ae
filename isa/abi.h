// What the assembler and the loader agree on about a program's ELF file.
#pragma once

#include <cstdint>
#include <string_view>

namespace lacuna::abi {

inline constexpr uint32_t isa_version = 1;

/// Not loaded. One little-endian word for each object file: the ISA version that it was built for.
inline constexpr std::string_view version_section = ".lacuna.version";

/// Read-only, right after the code: an array with the Descriptor of each declared tensor.
inline constexpr std::string_view descriptor_section = ".lacuna.tensors";

/// Takes no room in the file. The scratchpad is where the linker puts it: on pages of its own,
/// after all other sections.
inline constexpr std::string_view scratchpad_section = ".scratch";

/// Code and data must not share a page, since a page is the unit of protection.
inline constexpr uint32_t page_bytes = 4096;

inline constexpr uint32_t tensor_alignment = 64;

/// The most that one tensor, and that all of a program's sections together, may reserve.
inline constexpr uint64_t max_tensor_bytes = uint64_t{1} << 30;
inline constexpr uint64_t max_program_bytes = uint64_t{3} << 30;
inline constexpr uint32_t max_code_bytes = 32 << 20;

}  // namespace lacuna::abi
