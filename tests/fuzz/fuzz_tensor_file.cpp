// .npy, Matrix Market, .smtx and .lac, on their way to each format.

#include "assembler/tensor_files/format_grammar.h"
#include "assembler/tensor_files/inspection.h"
#include "isa/files.h"
#include "tests/fuzz/fuzz.h"

void lacuna::fuzz(ByteSpan input) {
  // The others are known by their first bytes.
  const HostTensor tensor = parse_tensor_file({input}, "input.smtx");
  const Shape shape = shape_of(tensor);
  if (shape.elements() > most_elements / 16 || shape.columns() > most_elements) return;
  to_text(tensor);
  allowing_errors([&] { to_json(inspect(tensor, {}), tensor); });
  const auto type = static_cast<ElementType>(input.size() % element_traits.size());
  for (const char* format : {"dense", "rle", "csc", "nm(2:4)"}) {
    allowing_errors([&] {
      to_array(pack_tensor(tensor, parse_format(format), {.type = type}, Pruning::allow));
    });
  }
}
