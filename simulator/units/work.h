// What a unit did for one instruction, in counts that the timing model turns into cycles and
// energy. The bytes of its operands are not here: the core records those for every unit alike.
#pragma once

#include <cstdint>
#include <variant>

#include "isa/element_type.h"

namespace lacuna {

struct DmaWork {
  /// The elements that it expanded from an image; 0 for a plain copy.
  uint64_t expanded_elements = 0;
};

struct CodecWork {
  /// The elements that go through the lanes in one pass: all of a dense or `rle` operand's, or only
  /// the stored ones if both operands are compressed `csc`.
  uint64_t elements = 0;
  /// Choosing parameters or measuring sparsity is a pass over the source of its own.
  uint32_t passes = 1;
};

struct CountWork {
  uint64_t elements = 0;
  /// The number of sums: 1 for a total, or one for each row.
  uint64_t results = 1;
};

struct VectorWork {
  enum class Kind : uint8_t { move, add, multiply, divide, transcendental };

  Kind kind = Kind::move;
  /// What the lanes compute in: i32 or f32.
  ElementType type = ElementType::i32;
  /// One for each result of an elementwise instruction, and each element that a reduction or a
  /// pooling window takes in.
  uint64_t lane_operations = 0;

  /// Of a look-up or a gather: the table's place among the tensor operands, and what it gave.
  struct Picks {
    uint32_t operand = 0;
    uint32_t bytes_each = 0;
    uint64_t count = 0;
  } picks;
};

/// The array is `rows` slave units of `columns` multipliers. The weight of kernel n at reduction
/// index k belongs to multiplier (n mod rows, k mod columns), with n and k counted in the stored,
/// shrunken array if w is `nm`.
struct MacGrid {
  uint32_t rows = 32;
  uint32_t columns = 32;
};

struct MacWork {
  ElementType activation_type = ElementType::i8;
  ElementType weight_type = ElementType::i8;
  /// The job as `products` independent matrix products (groups or batches), each of which makes
  /// `positions` x `kernels` results. `kernels` counts stored ones if w is `nm`.
  uint64_t products = 1;
  uint64_t positions = 0;
  uint64_t kernels = 0;
  /// What a dense machine would multiply.
  uint64_t dense_macs = 0;
  /// The products that reach a multiplier, after `nm` and compressed `csc` have skipped theirs.
  uint64_t issued_macs = 0;
  /// Those with two operands that are not zero.
  uint64_t effectual_macs = 0;
  /// The most products that any one multiplier of the grid was issued.
  uint64_t busiest_multiplier_macs = 0;
  /// Sums that left the range of i32; counted only if UnitContext::detect_overflow is set.
  uint64_t overflowed_sums = 0;
};

using Work = std::variant<DmaWork, CodecWork, CountWork, VectorWork, MacWork>;

}  // namespace lacuna
