// NumPy's .npy files, versions 1 to 3.
#pragma once

#include "assembler/tensor_files/host_array.h"
#include "isa/files.h"

namespace lacuna {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

Shape parse_npy_shape(const FileContents& file);

/// The result refers to the file's bytes if they are row-major and little-endian.
HostArray parse_npy(const FileContents& file);

void write_npy(OutputFile& file, const HostArray& array);

}  // namespace lacuna
