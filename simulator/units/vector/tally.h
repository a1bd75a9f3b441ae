#pragma once

#include <optional>
#include <span>

#include "isa/loop_nest.h"
#include "isa/view.h"
#include "simulator/units/vector/kernels.h"

namespace lacuna {

/// Counts the elements of one type that meet a condition. A kernel marks each with a bit, and the
/// marks are then counted, in total or row by row. The total in an interval needs no marks.
class Tally {
 public:
  /// Both ends are included, and need not be values of the type.
  static Tally of_interval(ElementType type, double low, double high);
  static Tally outside_interval(ElementType type, double low, double high);
  static Tally of_multiples(ElementType type, int32_t divisor);
  /// Counts the consecutive groups that equal `pattern`, in row-major order.
  static Tally of_groups(ElementType type, const View& pattern);

  /// Saturates.
  uint64_t total_in(const View& source) const;
  void rows_in(const View& source, std::span<uint32_t> counts) const;

  struct Found {
    /// In row-major order.
    uint64_t position;
    double value;
  };
  std::optional<Found> first_in(const View& source) const;

 private:
  class Marker;

  uint64_t count_directly(const View& source, const LoopNest<1>& nest) const;
  uint64_t count_by_marks(const View& source, const LoopNest<1>& nest) const;

  /// A null function means that the elements are bits, and are their own marks.
  MapKernel kernel_{.sources = {ElementType::bit}};
  CountFunction counter_ = nullptr;
  KernelInputs inputs_;
  bool marks_nothing_ = false;
  bool inverted_ = false;
  /// Of a pattern, in the kernel's lanes.
  Bytes group_;
  int64_t group_length_ = 1;
};

}  // namespace lacuna
