#include "simulator/units/expansion.h"

namespace lacuna {
namespace {

struct Expansion {
  DenseTensor tensor;

  size_t bytes() const { return tensor.bytes.size(); }
};

template <typename Derive>
std::shared_ptr<Expansion> find_or_derive(DerivedCache& cache, const Operand& packed,
                                          const Shape& shape, Derive derive) {
  // Only what the elements depend on, so that setting a window, say, does not lose them.
  const Descriptor key{.type = packed.type(), .zero = packed.zero(), .shape = shape};
  return cache.find_or_derive<Expansion>(key, packed.range, 0, derive);
}

}  // namespace

std::shared_ptr<const DenseTensor> cached_expansion(DerivedCache& cache, const Operand& packed) {
  const auto found = find_or_derive(cache, packed, packed.shape(),
                                    [&] { return Expansion{expand(packed.image)}; });
  return {found, &found->tensor};
}

void remember_expansion(DerivedCache& cache, const Operand& packed, const View& elements) {
  find_or_derive(cache, packed, elements.shape, [&] {
    Expansion copy{{elements.type, elements.shape, elements.zero}};
    copy_elements(copy.tensor.view(), elements);
    return copy;
  });
}

}  // namespace lacuna
