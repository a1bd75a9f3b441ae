#include "assembler/tensor_files/packing.h"

#include "assembler/tensor_files/conversion.h"
#include "isa/error.h"

namespace lacuna {
namespace {

bool needs_i32(const HostArray& doubles) {
  bool rounds = false;
  for (size_t index = 0; index < doubles.size(); ++index) {
    const auto value = load_unaligned<double>(&doubles.elements[index * sizeof(double)]);
    if (!fits(value, traits_of(ElementType::i32))) return false;
    rounds |= static_cast<float>(value) != value;
  }
  return rounds;
}

ElementType type_for(const HostArray& values) {
  switch (values.type) {
    case HostType::boolean: return ElementType::bit;
    case HostType::i8: return ElementType::i8;
    case HostType::u8: return ElementType::u8;
    case HostType::i16: return ElementType::i16;
    case HostType::f16: return ElementType::f16;
    case HostType::f32: return ElementType::f32;
    case HostType::f64: return needs_i32(values) ? ElementType::i32 : ElementType::f32;
    default: return ElementType::i32;
  }
}

}  // namespace

Descriptor declaration_for(const HostTensor& tensor, const ElementChoice& choice) {
  Descriptor declared{.shape = shape_of(tensor)};
  if (const auto* packed = std::get_if<HostImage>(&tensor)) {
    const ImageHeader header = read_header(packed->image);
    declared.type = choice.type.value_or(header.type);
    declared.zero = is_float(declared.type) ? 0 : header.zero;
  } else if (choice.type) {
    declared.type = *choice.type;
  } else {
    const auto* entries = std::get_if<HostEntries>(&tensor);
    declared.type = type_for(entries != nullptr ? entries->values : std::get<HostArray>(tensor));
  }
  const int64_t zero = choice.zero.value_or(declared.zero);
  if (!is_legal_zero(declared.type, zero)) {
    fail("{} cannot be the zero of {}: a zero other than 0 is a value of i8, u8, i16 or i32", zero,
         name_of(declared.type));
  }
  declared.zero = zero;
  return declared;
}

HostImage pack_tensor(const HostTensor& tensor, const Format& format, const ElementChoice& choice,
                      Pruning pruning) {
  Descriptor declared = declaration_for(tensor, choice);
  declared.format = kind_of(format);
  if (declared.type == ElementType::bit && declared.is_packed() && !choice.type) {
    declared.type = ElementType::u8;
  }
  if (pruning == Pruning::allow) declared.flags = Descriptor::prune;
  validate(format, declared.type, declared.zero);
  return {std::move(pack_tiles(tensor, declared, format).front())};
}

}  // namespace lacuna
