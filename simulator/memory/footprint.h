// Which bits of memory a dense view covers.
#pragma once

#include <array>
#include <cstdint>

#include "isa/descriptor.h"
#include "simulator/memory/address_range.h"

namespace lacuna {

/// A view's elements without regard to their order: equal runs of adjacent bits, repeated along
/// axes. An axis of stride 0 adds no bits and is left out.
class Footprint {
 public:
  /// Raises an Error if the view reaches further than the address space does.
  explicit Footprint(const Descriptor& dense);
  explicit Footprint(AddressRange range);

  /// The byte addresses that it lies between, which may be outside the address space.
  int64_t begin() const { return first_bit_ >> 3; }
  int64_t end() const { return run_bits_ == 0 ? begin() : (first_bit_ + span_bits_ + 7) >> 3; }

  /// Those of all its runs.
  uint64_t bytes() const;
  uint32_t run_bytes() const { return divide_up(run_bits_, 8); }
  uint32_t run_stride_bytes() const { return axis_count_ == 0 ? run_bytes() : axes_[0].step / 8; }

  /// Whether two of the view's elements share a bit.
  bool overlaps_itself() const;
  /// Exact: views that merely interleave do not overlap.
  bool overlaps(const Footprint& other) const;

  /// Calls `visit(first_bit, bits)` for each run, and stops with true as soon as that returns true.
  template <typename Visit>
  bool any_run(Visit&& visit) const {
    return run_bits_ != 0 && any_run_from(first_bit_, axis_count_, visit);
  }

 private:
  struct Axis {
    int64_t step;
    int64_t length;
  };

  template <typename Visit>
  bool any_run_from(int64_t bit, unsigned axes, Visit& visit) const {
    if (axes == 0) return visit(bit, run_bits_);
    const Axis& axis = axes_[axes - 1];
    for (int64_t index = 0; index < axis.length; ++index) {
      if (any_run_from(bit + index * axis.step, axes - 1, visit)) return true;
    }
    return false;
  }

  uint64_t runs() const;
  /// The length of the stretch that it covers when addresses are taken modulo `period`.
  int64_t span_modulo(int64_t period) const;
  bool interleaves_with(const Footprint& other) const;

  int64_t first_bit_ = 0;
  int64_t span_bits_ = 0;
  int64_t run_bits_ = 0;
  /// By ascending step, in bits.
  std::array<Axis, max_rank> axes_{};
  unsigned axis_count_ = 0;
  bool repeats_ = false;
};

}  // namespace lacuna
