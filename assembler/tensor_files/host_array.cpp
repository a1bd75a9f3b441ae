#include "assembler/tensor_files/host_array.h"

#include <fmt/core.h>

#include <charconv>

#include "isa/numeric.h"

namespace lacuna {
namespace {

template <typename Stored, typename Function>
void widen_each(const uint8_t* source, std::span<double> values, Function to_double) {
  for (size_t index = 0; index < values.size(); ++index) {
    values[index] = to_double(load_unaligned<Stored>(source + index * sizeof(Stored)));
  }
}

template <typename Stored>
void widen_each(const uint8_t* source, std::span<double> values) {
  widen_each<Stored>(source, values, [](Stored stored) {
    if constexpr (std::is_integral_v<Stored> && sizeof(Stored) == 8) {
      // A double holds all but the low 11 bits. The next bit up records that they were not 0.
      const bool is_long = std::abs(static_cast<double>(stored)) >= 0x1p53;
      if (is_long && (stored & 0x7FF) != 0) stored = (stored & ~Stored{0x7FF}) | 0x800;
    }
    return static_cast<double>(stored);
  });
}

/// The number with the fewest digits that rounds to this f16.
float shortest_f16(uint16_t bits) {
  const float exact = f16_to_f32(bits);
  for (int digits = 1; digits <= 5; ++digits) {
    const std::string text = fmt::format("{:.{}g}", exact, digits);
    float shorter = 0;
    std::from_chars(text.data(), text.data() + text.size(), shorter);
    if (f32_to_f16(shorter) == bits) return shorter;
  }
  return exact;
}

}  // namespace

HostArray to_array(ElementType type, const Shape& shape, ByteSpan elements) {
  const size_t count = shape.elements();
  if (has_host_layout(type)) {
    return {host_type_of(type), shape, elements.first(bytes_of(type, count))};
  }
  if (type == ElementType::bit) {
    Bytes booleans(count);
    for (size_t index = 0; index < count; ++index) {
      booleans[index] = load_bits(type, elements.data(), index);
    }
    return make_array(HostType::boolean, shape, std::move(booleans));
  }
  Buffer<float> floats(count);
  for (size_t index = 0; index < count; ++index) {
    floats[index] = bf16_to_f32(load_unaligned<uint16_t>(&elements[2 * index]));
  }
  return make_array(HostType::f32, shape, std::move(floats));
}

HostArray to_array(DenseTensor tensor) {
  if (!has_host_layout(tensor.type)) return to_array(tensor.type, tensor.shape, tensor.bytes);
  return make_array(host_type_of(tensor.type), tensor.shape, std::move(tensor.bytes));
}

void widen(const HostArray& array, size_t first, std::span<double> values) {
  const uint8_t* source = array.elements.data() + first * traits_of(array.type).bytes;
  switch (array.type) {
    case HostType::boolean:
      return widen_each<uint8_t>(source, values, [](uint8_t byte) { return byte != 0; });
    case HostType::i8: return widen_each<int8_t>(source, values);
    case HostType::u8: return widen_each<uint8_t>(source, values);
    case HostType::i16: return widen_each<int16_t>(source, values);
    case HostType::u16: return widen_each<uint16_t>(source, values);
    case HostType::i32: return widen_each<int32_t>(source, values);
    case HostType::u32: return widen_each<uint32_t>(source, values);
    case HostType::i64: return widen_each<int64_t>(source, values);
    case HostType::u64: return widen_each<uint64_t>(source, values);
    case HostType::f16:
      return widen_each<uint16_t>(source, values, [](uint16_t bits) { return f16_to_f32(bits); });
    case HostType::f32: return widen_each<float>(source, values);
    case HostType::f64: return widen_each<double>(source, values);
  }
}

std::string element_text(const HostArray& array, size_t index) {
  const uint8_t* source = array.elements.data() + index * traits_of(array.type).bytes;
  switch (array.type) {
    case HostType::i64: return fmt::format("{}", load_unaligned<int64_t>(source));
    case HostType::u64: return fmt::format("{}", load_unaligned<uint64_t>(source));
    case HostType::f16: return fmt::format("{}", shortest_f16(load_unaligned<uint16_t>(source)));
    case HostType::f32: return fmt::format("{}", load_unaligned<float>(source));
    default: {
      double value = 0;
      widen(array, index, {&value, 1});
      return fmt::format("{}", value);
    }
  }
}

}  // namespace lacuna
