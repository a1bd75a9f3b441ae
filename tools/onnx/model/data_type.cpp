#include "tools/onnx/model/data_type.h"

#include "isa/error.h"
#include "isa/numeric.h"

namespace lacuna::onnx {
namespace {

struct Traits {
  std::string_view name;
  unsigned bytes = 0;
};

/// Indexed by ONNX's numbers.
constexpr std::array<Traits, 23> all_traits = {{
    {"undefined"},      {"float", 4},    {"uint8", 1},     {"int8", 1},        {"uint16", 2},
    {"int16", 2},       {"int32", 4},    {"int64", 8},     {"string"},         {"bool", 1},
    {"float16", 2},     {"double", 8},   {"uint32", 4},    {"uint64", 8},      {"complex64"},
    {"complex128"},     {"bfloat16", 2}, {"float8e4m3fn"}, {"float8e4m3fnuz"}, {"float8e5m2"},
    {"float8e5m2fnuz"}, {"uint4"},       {"int4"},
}};

const Traits& traits_of(DataType type) {
  const auto number = static_cast<uint32_t>(type);
  return all_traits[number < all_traits.size() ? number : 0];
}

}  // namespace

std::string name_of(DataType type) { return std::string(traits_of(type).name); }

unsigned size_of(DataType type) { return traits_of(type).bytes; }

bool is_real(DataType type) {
  using enum DataType;
  return type == f32 || type == f16 || type == bf16 || type == f64;
}

bool is_eight_bit(DataType type) { return type == DataType::i8 || type == DataType::u8; }

ElementType machine_type(DataType type) {
  switch (type) {
    case DataType::f32: return ElementType::f32;
    case DataType::f16: return ElementType::f16;
    case DataType::bf16: return ElementType::bf16;
    case DataType::boolean:
    case DataType::u8: return ElementType::u8;
    case DataType::i8: return ElementType::i8;
    case DataType::i16: return ElementType::i16;
    case DataType::i32:
    case DataType::i64: return ElementType::i32;
    default: fail("the machine has no type for {} values", name_of(type));
  }
}

Number load_number(DataType type, const uint8_t* source) {
  switch (type) {
    case DataType::u16: return load_unaligned<uint16_t>(source);
    case DataType::u32: return load_unaligned<uint32_t>(source);
    case DataType::u64: return load_unaligned<uint64_t>(source);
    case DataType::i64: return load_unaligned<int64_t>(source);
    case DataType::f64: return load_unaligned<double>(source);
    default: return load_value(machine_type(type), source, 0);
  }
}

void store_number(DataType type, uint8_t* destination, Number value) {
  if (type == DataType::f64) {
    store_unaligned(destination, static_cast<double>(value));
  } else if (is_real(type)) {
    const ElementType element = machine_type(type);
    store_bits(element, destination, 0, element_bits(element, static_cast<double>(value)));
  } else {
    const Number bounded = std::isnan(value) ? 0 : std::clamp<Number>(value, INT64_MIN, INT64_MAX);
    const auto whole = static_cast<int64_t>(bounded);
    std::memcpy(destination, &whole, size_of(type));
  }
}

}  // namespace lacuna::onnx
