// Names and limits that the assembler, the linker script and the disassembler share.
#pragma once

#include <cstdint>
#include <string_view>

namespace lacuna {

/// NAME is a tensor's data, and NAME with this suffix is its descriptor.
inline constexpr std::string_view descriptor_suffix = ".descriptor";

/// Read-only, after the descriptors: tensors' and regions' names, and formats' parameters.
inline constexpr std::string_view strings_section = ".lacuna.strings";

inline constexpr std::string_view entry_symbol = "_start";
inline constexpr uint32_t first_address = 0x10000;

}  // namespace lacuna
