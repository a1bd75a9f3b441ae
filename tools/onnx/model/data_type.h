// ONNX's element types, their values at compile time, and what the machine keeps them as.
#pragma once

#include <string>

#include "isa/element_type.h"

namespace lacuna::onnx {

/// The numbers are ONNX's. A model may hold others, which have a name but no values here.
enum class DataType : int32_t {
  f32 = 1,
  u8 = 2,
  i8 = 3,
  u16 = 4,
  i16 = 5,
  i32 = 6,
  i64 = 7,
  boolean = 9,
  f16 = 10,
  f64 = 11,
  u32 = 12,
  u64 = 13,
  bf16 = 16,
};

/// Holds a value of any of these types exactly.
using Number = long double;

/// As ONNX writes it, for instance "int64".
std::string name_of(DataType type);
/// 0 for a type whose values cannot be read.
unsigned size_of(DataType type);
bool is_real(DataType type);
bool is_eight_bit(DataType type);

/// int64 narrows to `i32`, and bool is a `u8`. Raises an Error if the machine has no such type.
ElementType machine_type(DataType type);

Number load_number(DataType type, const uint8_t* source);
/// An integer type takes the whole part of `value`, saturated to 64 bits and then wrapped.
void store_number(DataType type, uint8_t* destination, Number value);

}  // namespace lacuna::onnx
