#include "assembler/tensor_files/lac.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/Support/CRC.h>

#include "isa/error.h"

namespace lacuna {
namespace {

constexpr uint32_t lac_version = 1;

/// Lies between the magic number and the image, which holds the type, shape and zero.
struct Header {
  uint32_t version;
  uint32_t image_bytes;
  uint32_t image_crc32;
};

uint32_t checksum(ByteSpan image) { return llvm::crc32({image.data(), image.size()}); }

}  // namespace

HostImage parse_lac(const FileContents& file) {
  if (!file.text().starts_with(lac_magic)) {
    fail("it is not a .lac file, as lacuna pack writes them");
  }
  const ByteSpan rest = file.bytes.subspan(lac_magic.size());
  if (rest.size() < sizeof(Header)) fail("it is truncated: it ends in its header");
  const auto header = load_unaligned<Header>(rest.data());
  if (header.version != lac_version) {
    fail("it is a .lac file of version {}, and this Lacuna reads version {}", header.version,
         lac_version);
  }
  const ByteSpan image = rest.subspan(sizeof header);
  if (image.size() != header.image_bytes) {
    fail("it is {}: its image should have {} bytes, but has {}",
         image.size() < header.image_bytes ? "truncated" : "damaged", header.image_bytes,
         image.size());
  }
  if (const uint32_t found = checksum(image); found != header.image_crc32) {
    fail("it is damaged: its checksum should be {:08x}, but is {:08x}", header.image_crc32, found);
  }
  HostImage tensor{copy_of(image)};
  if (const uint32_t stated = read_header(tensor.image).bytes; stated != image.size()) {
    fail("it is damaged: an image of {} bytes says that it has {}", image.size(), stated);
  }
  return tensor;
}

void write_lac(OutputFile& file, ByteSpan image) {
  std::array<uint8_t, sizeof(Header)> header;
  store_unaligned(header.data(),
                  Header{lac_version, static_cast<uint32_t>(image.size()), checksum(image)});
  file.write(lac_magic);
  file.write(header);
  file.write(image);
}

}  // namespace lacuna
