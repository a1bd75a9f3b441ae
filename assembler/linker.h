#pragma once

#include <string>
#include <vector>

#include "isa/bytes.h"

namespace lacuna {

inline constexpr std::string_view linker_program = "ld.lld-19";

struct LinkerInput {
  /// The file that the user named, which may be the object file's source.
  std::string name;
  std::string object_file;
  bool is_archive = false;
};

/// Lays a program out as isa/abi.h says. Raises Diagnostics that point into the source.
Bytes link(const std::vector<LinkerInput>& inputs);

/// The linker's messages, with each place in an object file turned into a place in the source.
std::string explain_link_errors(std::string_view messages, const std::vector<LinkerInput>& inputs);

}  // namespace lacuna
