// .lac files: a packed image under a magic number, a version and a checksum.
#pragma once

#include "assembler/tensor_files/host_tensor.h"

namespace lacuna {

/// As in PNG, the high bit and the line ends show up a transfer that treated the file as text.
inline constexpr std::string_view lac_magic = "\x89LAC\r\n\x1a\n";

HostImage parse_lac(const FileContents& file);

void write_lac(OutputFile& file, ByteSpan image);

}  // namespace lacuna
