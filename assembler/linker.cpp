#include "assembler/linker.h"

#include <llvm/BinaryFormat/ELF.h>

#include "assembler/conventions.h"
#include "assembler/subprocess.h"
#include "isa/abi.h"
#include "isa/error.h"

namespace lacuna {
namespace {

constexpr std::string_view script_template = R"(
SECTIONS {{
  . = {start};
  .text : {{ *(.text .text.*) }}
  {descriptors} : {{ *({descriptors}) }}
  {strings} : {{ *({strings}) }}
  .rodata : {{ *(.rodata .rodata.* .srodata .srodata.*) }}
  . = ALIGN({page});
  .data : {{ *(.sdata .sdata.* .data .data.*) }}
  .bss : {{ *(.sbss .sbss.* .bss .bss.* COMMON) }}
  .init_array : {{ *(.init_array* .fini_array*) }}
  ASSERT(SIZEOF(.init_array) == 0, "constructors and destructors do not run; call them from main")
  . = ALIGN({page});
  {scratchpad} (NOLOAD) : {{ *({scratchpad}) }}
  ASSERT(. - {start} <= {limit}, "the program's sections take more than {limit} bytes")
}}
)";

std::string script() {
  return fmt::format(script_template, fmt::arg("start", first_address),
                     fmt::arg("descriptors", abi::descriptor_section),
                     fmt::arg("strings", strings_section), fmt::arg("page", abi::page_bytes),
                     fmt::arg("scratchpad", abi::scratchpad_section),
                     fmt::arg("limit", abi::max_program_bytes));
}

/// Without the entry symbol, the linker leaves the entry address at 0.
void enter_at_first_address_by_default(Bytes& elf) {
  uint8_t* entry = &elf.at(offsetof(llvm::ELF::Elf32_Ehdr, e_entry));
  if (load_unaligned<uint32_t>(entry) == 0) store_unaligned(entry, first_address);
}

}  // namespace

Bytes link(const std::vector<LinkerInput>& inputs) {
  const MemoryFile script_file(script());
  std::vector<std::string> arguments = {
      "-melf32lriscv",    "--script=" + script_file.path(),
      "--no-rosegment",   "--no-relax",
      "--discard-locals", "--threads=1",
      "-znorelro",        "-O0",
      "--output=-",       fmt::format("--entry={}", entry_symbol)};
  for (const LinkerInput& input : inputs) arguments.push_back(input.object_file);

  const MemoryFile output;
  const ToolResult result =
      run_tool(find_tool(linker_program, "linker", "lld-19"), arguments, &output);
  if (!result.cause_of_death.empty()) fail("the linker died: {}", result.cause_of_death);
  if (!result.succeeded) throw Diagnostics(explain_link_errors(result.messages, inputs));
  Bytes elf = output.bytes();
  enter_at_first_address_by_default(elf);
  return elf;
}

}  // namespace lacuna
