// The meaning of a `.tensor` directive's attributes. Faults raise a SourceError.
#pragma once

#include "assembler/mc/expressions.h"
#include "assembler/mc/random_tensor.h"
#include "assembler/mc/tensor_grammar.h"

namespace lacuna::mc {

/// The attributes by their job, each given at most once. They are evaluated only after the
/// dimensions, which they may use.
struct TensorAttributes {
  explicit TensorAttributes(const std::vector<Attribute>& attributes);

  std::optional<Attribute> format, initialiser, zero, prune, pattern, flatten, window, tile, bytes,
      at;
};

ElementType evaluate_type(std::string_view text);
Format evaluate_format(Expressions& expressions, const Attribute& attribute);
Window evaluate_window(Expressions& expressions, const Attribute& attribute);
RandomSettings evaluate_random(Expressions& expressions, const Attribute& attribute,
                               const Descriptor& declared);
/// The bytes of `hex("00ff")`.
std::string evaluate_hex(const Attribute& attribute);
/// A list such as "[[1, 0], [0, 2]]".
HostArray evaluate_list(Expressions& expressions, std::string_view text, ElementType type);

/// A constant that must lie between two bounds, both included. `what` begins the message.
int64_t evaluate_between(Expressions& expressions, std::string_view text, std::string_view what,
                         int64_t lowest, int64_t highest);

}  // namespace lacuna::mc
