// The decoders of packed images, on every host target, which must agree.

#include "isa/formats/image_parts.h"
#include "isa/host_target.h"
#include "tests/fuzz/fuzz.h"

void lacuna::fuzz(ByteSpan input) {
  const Bytes room = copy_of(input);
  const ImageHeader header = read_header(room);
  if (!is_small(header.shape)) return;
  allowing_errors([&] { read_parts(room); });
  allowing_errors([&] { read_format(room); });
  allowing_errors([&] { read_columns(room); });
  allowing_errors([&] { count_nonzero(room); });

  std::vector<std::optional<Bytes>> results;
  for (const std::string& target : host_targets()) {
    use_host_target(target);
    results.emplace_back();
    allowing_errors([&] {
      DenseTensor tensor{header.type, header.shape, header.zero};
      std::ranges::fill(tensor.bytes, 0);
      expand(room, tensor.view());
      results.back() = std::move(tensor.bytes);
    });
    if (results.back() != results.front()) std::abort();
  }
}
