// .npy, Matrix Market, .smtx and .lac, on their way to each format.

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/CRC.h>

#include "assembler/tensor_files/format_grammar.h"
#include "assembler/tensor_files/inspection.h"
#include "assembler/tensor_files/lac.h"
#include "tests/fuzz/fuzz.h"

namespace lacuna {
namespace {

/// Gives a .lac file the checksum of its image, which no fuzzer would guess.
Bytes sealed(ByteSpan input) {
  constexpr size_t image_start = 20;
  Bytes file = copy_of(input);
  if (as_text(input).starts_with(lac_magic) && file.size() > image_start) {
    store_unaligned(&file[image_start - sizeof(uint32_t)],
                    llvm::crc32({&file[image_start], file.size() - image_start}));
  }
  return file;
}

}  // namespace

void fuzz(ByteSpan input) {
  const Bytes file = sealed(input);
  // The others are known by their first bytes.
  const HostTensor tensor = parse_tensor_file({file}, "input.smtx");
  if (!is_small(shape_of(tensor))) return;
  allowing_errors([&] { to_text(tensor); });
  allowing_errors([&] { to_entries(tensor); });
  allowing_errors([&] { to_json(inspect(tensor, {}), tensor); });
  const auto type = static_cast<ElementType>(input.size() % element_traits.size());
  for (const char* format : {"dense", "rle", "csc", "nm(2:4)"}) {
    allowing_errors([&] {
      to_array(pack_tensor(tensor, parse_format(format), {.type = type}, Pruning::allow));
    });
  }
}

}  // namespace lacuna
