// Names and limits that the assembler, the linker script and the disassembler share.
#pragma once

#include <cstdint>
#include <string_view>

namespace lacuna {

/// NAME is a tensor's data, and NAME with this suffix is its descriptor.
inline constexpr std::string_view descriptor_suffix = ".descriptor";

/// Read-only, after the descriptors: tensors' and regions' names, and formats' parameters.
inline constexpr std::string_view strings_section = ".lacuna.strings";
/// `region.begin` can reach only even addresses.
inline constexpr uint32_t string_alignment = 2;

/// For tensors in main memory with an initialiser, and without. They end up in .data and .bss.
inline constexpr std::string_view filled_tensors_section = ".data.tensors";
inline constexpr std::string_view blank_tensors_section = ".bss.tensors";
/// Left unused in main memory, where the checker can see a loop run off a tensor's end.
inline constexpr uint32_t gap_after_tensor_bytes = 64;

/// With a global `main` and no `_start`, a program gets the C runtime's.
inline constexpr std::string_view main_symbol = "main";
inline constexpr std::string_view entry_symbol = "_start";
inline constexpr uint32_t first_address = 0x10000;

/// Whether source text can name a symbol so, without quotes.
constexpr bool is_symbol_name(std::string_view text) {
  constexpr std::string_view digits = "0123456789";
  return !text.empty() && digits.find(text.front()) == std::string_view::npos &&
         text.find_first_not_of(
             "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.$") ==
             std::string_view::npos;
}

}  // namespace lacuna
