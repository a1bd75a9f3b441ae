#include "isa/shape.h"

#include <fmt/format.h>

namespace lacuna {

std::string to_string(const Shape& shape) { return fmt::format("[{}]", fmt::join(shape, ", ")); }

std::string to_string(ElementType type, const Shape& shape) {
  return std::string(name_of(type)) + to_string(shape);
}

}  // namespace lacuna
