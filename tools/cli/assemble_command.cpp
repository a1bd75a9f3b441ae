#include <cstdio>

#include "isa/error.h"
#include "isa/files.h"
#include "tools/cli/commands.h"

namespace lacuna::cli {

void assemble_command(const AssembleOptions& options) {
  if (options.object_only && options.files.size() != 1) {
    fail("-c takes one source file, not {}", options.files.size());
  }
  for (const std::string& file : sources_of(options)) check_keeps_source(options.output, file);
  const Assembly assembly = options.object_only
                                ? assemble_object(options.files.front(), options.assembly)
                                : build_program(options.files, options.assembly);
  std::fputs(assembly.warnings.c_str(), stderr);
  write_file(options.output, assembly.elf,
             options.object_only ? OutputFile::Mode::plain : OutputFile::Mode::executable);
}

void disassemble_command(const std::string& file) {
  const FileContents contents = read_file(file);
  std::string source;
  try {
    source = disassemble(contents.bytes);
  } catch (const Error& error) {
    fail("cannot disassemble '{}': {}", file, error.what());
  }
  std::fputs(source.c_str(), stdout);
}

}  // namespace lacuna::cli
