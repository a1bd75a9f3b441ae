// Models, for machines and weight formats that the input's length picks. Changing bytes at random
// nearly always breaks protobuf's nested lengths, so the mutator changes one field at a time.

#include <llvm/Support/DataExtractor.h>
#include <llvm/Support/LEB128.h>
#include <llvm/Support/raw_ostream.h>

#include <random>

#include "simulator/timing/machine_config.h"
#include "tests/fuzz/fuzz.h"
#include "tools/onnx/compiler.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace lacuna {
namespace {

enum WireType : uint8_t { varint = 0, fixed64 = 1, counted = 2, fixed32 = 5 };

struct Field {
  uint64_t tag = 0;
  uint64_t number = 0;
  std::string bytes;

  WireType type() const { return static_cast<WireType>(tag % 8); }
};

/// None if the bytes are not a message.
std::vector<Field> fields_of(llvm::StringRef message) {
  llvm::DataExtractor data(message, /*IsLittleEndian=*/true, 0);
  llvm::DataExtractor::Cursor cursor(0);
  std::vector<Field> fields;
  bool is_known = true;
  while (cursor && is_known && !data.eof(cursor)) {
    Field& field = fields.emplace_back(data.getULEB128(cursor));
    switch (field.type()) {
      case varint: field.number = data.getULEB128(cursor); break;
      case counted: field.bytes = data.getBytes(cursor, data.getULEB128(cursor)); break;
      case fixed32: field.bytes = data.getBytes(cursor, 4); break;
      case fixed64: field.bytes = data.getBytes(cursor, 8); break;
      default: is_known = false;
    }
  }
  if (llvm::errorToBool(cursor.takeError()) || !is_known) return {};
  return fields;
}

std::string message_of(const std::vector<Field>& fields) {
  std::string message;
  llvm::raw_string_ostream stream(message);
  for (const Field& field : fields) {
    llvm::encodeULEB128(field.tag, stream);
    if (field.type() == varint) llvm::encodeULEB128(field.number, stream);
    if (field.type() == counted) llvm::encodeULEB128(field.bytes.size(), stream);
    stream << field.bytes;
  }
  return message;
}

/// Mostly small, and else beside a power of two.
uint64_t telling_number(std::minstd_rand& random) {
  if (random() % 4 != 0) return random() % 16 - 4;
  const uint64_t magnitude = (uint64_t{1} << random() % 64) - random() % 2;
  return random() % 4 != 0 ? magnitude : -magnitude;
}

void mutate_bytes(Field& field, std::minstd_rand& random) {
  std::string& bytes = field.bytes;
  const size_t size = bytes.size();
  if (field.type() == counted && random() % 2 == 0) bytes.resize(size + 16);
  if (bytes.empty()) return;
  auto* data = reinterpret_cast<uint8_t*>(bytes.data());
  if (bytes.size() > size) {
    bytes.resize(LLVMFuzzerMutate(data, size, bytes.size()));
  } else if (size % 8 == 0) {
    store_unaligned(data + random() % (size / 8) * 8, telling_number(random));
  } else {
    LLVMFuzzerMutate(data, size, size);
  }
}

void mutate(std::vector<Field>& fields, std::minstd_rand& random) {
  const auto pick = [&] { return fields.begin() + random() % fields.size(); };
  // The longer of two fields is more often the graph than a name.
  const auto field = std::max(pick(), pick(), [](auto left, auto right) {
    return left->bytes.size() < right->bytes.size();
  });
  const unsigned choice = random() % 32;
  if (choice == 0) {
    fields.erase(field);
  } else if (choice == 1) {
    fields.insert(pick(), Field(*field));
  } else if (field->type() == varint) {
    field->number = telling_number(random);
  } else if (auto inner = fields_of(field->bytes); field->type() == counted && !inner.empty()) {
    mutate(inner, random);
    field->bytes = message_of(inner);
  } else {
    mutate_bytes(*field, random);
  }
}

}  // namespace

void fuzz(ByteSpan input) {
  MachineConfig machine;
  if (input.size() % 2 != 0) machine.scratchpad.bytes = 2048;
  OnnxOptions options;
  if (input.size() % 5 == 0) options.weights = CscFormat{};
  if (input.size() % 5 == 1) options = {.weights = NmFormat{}, .prune = true};
  compile_onnx(input, LACUNA_FUZZ_FOLDER, machine, options);
}

}  // namespace lacuna

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size,
                                          unsigned seed) {
  using namespace lacuna;
  std::minstd_rand random(seed);
  std::vector<Field> fields = fields_of(as_text({data, size}));
  if (fields.empty() || random() % 16 == 0) return LLVMFuzzerMutate(data, size, max_size);
  mutate(fields, random);
  return message_of(fields).copy(reinterpret_cast<char*>(data), max_size);
}
