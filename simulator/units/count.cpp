#include "simulator/units/count.h"

#include <limits>

#include "isa/numeric.h"
#include "simulator/units/checks.h"
#include "simulator/units/vector/tally.h"

namespace lacuna {
namespace {

using enum ElementType;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr uint64_t max_pattern_elements = 1 << 28;

/// A bound that leaves out `value` itself. Nothing lies beyond an infinity, nor within a NaN bound.
double beyond(double value, double direction) {
  return value == direction ? canonical_nan : std::nextafter(value, direction);
}

/// `high` matters only to `range`. Doubles hold the values of every type exactly.
Tally tally_of(Condition condition, const Operand& source, double value, double high = 0) {
  const ElementType type = source.type();
  switch (condition) {
    case Condition::ne:
    case Condition::nz: return Tally::outside_interval(type, value, value);
    case Condition::lt: return Tally::of_interval(type, -infinity, beyond(value, -infinity));
    case Condition::le: return Tally::of_interval(type, -infinity, value);
    case Condition::gt: return Tally::of_interval(type, beyond(value, infinity), infinity);
    case Condition::ge: return Tally::of_interval(type, value, infinity);
    case Condition::range: return Tally::of_interval(type, value, high);
    case Condition::div:
      require_integers(source, "count.div takes integers");
      return Tally::of_multiples(type, static_cast<int32_t>(value));
    default: return Tally::of_interval(type, value, value);
  }
}

Tally tally_of(Condition condition, const Operand& source, const Operand& values) {
  const View view = values.view();
  const uint64_t given = view.shape.elements();
  if (condition == Condition::match) {
    if (given > max_pattern_elements) {
      fail("the pattern {} is longer than the limit of {} elements", to_string(values),
           max_pattern_elements);
    }
    return Tally::of_groups(source.type(), view);
  }
  if (given != (condition == Condition::range ? 2 : 1)) {
    fail("the condition {} must have {}", to_string(values),
         condition == Condition::range ? "two elements, the ends of the interval" : "one element");
  }
  if (condition == Condition::div) require_integers(values, "count.div takes integers");
  Bytes storage;
  const uint8_t* const data = as_contiguous(view, storage).data;
  return tally_of(condition, source, load_value(view.type, data, 0),
                  load_value(view.type, data, given - 1));
}

double register_value(const Operand& source, uint32_t bits) {
  return element_value(wide_lanes(source.type()), bits);
}

void require_fit(uint64_t count, uint64_t limit, const Operand& source, std::string_view place) {
  if (count > limit) {
    fail("the count in {} is {}, which does not fit {}", to_string(source), count, place);
  }
}

CountWork total_to_register(const Tally& tally, uint32_t& total, const Operand& source) {
  const uint64_t count = tally.total_in(source.view());
  require_fit(count, UINT32_MAX, source, "a 32-bit register");
  total = count;
  return {source.shape().elements()};
}

CountWork counts_to_memory(const Tally& tally, const Operand& destination, const Operand& source) {
  const View results = destination.view();
  const View elements = source.view();
  const uint64_t sums = results.shape.elements();
  if (results.type != i32 || (sums != 1 && sums != elements.shape.rows())) {
    fail("{} must be i32, with one element for the total or {} for the rows of {}",
         to_string(destination), elements.shape.rows(), to_string(source));
  }
  if (sums == 1) {
    const uint64_t total = tally.total_in(elements);
    require_fit(total, INT32_MAX, source, "an i32");
    store_bits(i32, results.data, 0, total);
  } else {
    Buffer<uint32_t> counts(sums);
    tally.rows_in(elements, counts);
    if (sums > 0 && elements.shape.columns() > INT32_MAX) {
      require_fit(std::ranges::max(counts), INT32_MAX, source, "an i32");
    }
    copy_elements(results,
                  contiguous_view(reinterpret_cast<uint8_t*>(counts.data()), i32, results.shape));
  }
  return {elements.shape.elements(), sums};
}

}  // namespace

CountWork count_total(UnitContext& /*context*/, Condition condition, uint32_t& total,
                      const Operand& source) {
  return total_to_register(tally_of(condition, source, source.zero()), total, source);
}

CountWork count_total(UnitContext& context, Condition condition, uint32_t& total,
                      const Operand& source, uint32_t value) {
  return count_total(context, condition, total, source, value, value);
}

CountWork count_total(UnitContext& /*context*/, Condition condition, uint32_t& total,
                      const Operand& source, uint32_t low, uint32_t high) {
  return total_to_register(
      tally_of(condition, source, register_value(source, low), register_value(source, high)), total,
      source);
}

CountWork count_total(UnitContext& /*context*/, Condition condition, uint32_t& total,
                      const Operand& source, const Operand& pattern) {
  return total_to_register(tally_of(condition, source, pattern), total, source);
}

CountWork count_into(UnitContext& /*context*/, Condition condition, const Operand& counts,
                     const Operand& source) {
  return counts_to_memory(tally_of(condition, source, source.zero()), counts, source);
}

CountWork count_into(UnitContext& /*context*/, Condition condition, const Operand& counts,
                     const Operand& source, const Operand& values) {
  return counts_to_memory(tally_of(condition, source, values), counts, source);
}

}  // namespace lacuna
