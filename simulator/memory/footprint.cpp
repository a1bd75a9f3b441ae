#include "simulator/memory/footprint.h"

#include <llvm/ADT/BitVector.h>

#include <algorithm>

#include "isa/error.h"

namespace lacuna {
namespace {

constexpr int64_t address_space_bits = int64_t{8} << 32;

/// One flag for each cell of a stretch of memory. Runs are cut to the stretch.
class Coverage {
 public:
  Coverage(int64_t first_bit, int64_t end_bit, bool by_bytes)
      : first_bit_(first_bit), end_bit_(end_bit), shift_(by_bytes ? 3 : 0) {
    if (((end_bit - first_bit) >> shift_) > INT32_MAX) {
      fail("the interleaved views are too large to be checked for overlap");
    }
    cells_.resize(cell_of(end_bit));
  }

  void cover(int64_t bit, int64_t bits) { cells_.set(cell_of(bit), cell_of(bit + bits)); }
  bool touches(int64_t bit, int64_t bits) const {
    return cells_.find_first_in(cell_of(bit), cell_of(bit + bits)) >= 0;
  }

 private:
  unsigned cell_of(int64_t bit) const {
    return (std::clamp(bit, first_bit_, end_bit_) - first_bit_) >> shift_;
  }

  int64_t first_bit_;
  int64_t end_bit_;
  int shift_;
  llvm::BitVector cells_;
};

}  // namespace

Footprint::Footprint(AddressRange range)
    : first_bit_(int64_t{range.begin} * 8),
      span_bits_(int64_t{range.bytes()} * 8),
      run_bits_(span_bits_) {}

Footprint::Footprint(const Descriptor& dense)
    : first_bit_(int64_t{dense.address} * 8 + dense.first_bit) {
  if (dense.shape.elements() == 0) return;
  const int64_t element_bits = bits_of(dense.type);
  span_bits_ = run_bits_ = element_bits;

  for (unsigned index = dense.shape.rank; index-- > 0;) {
    const int64_t step = std::abs(int64_t{dense.strides[index]}) * element_bits;
    const int64_t length = dense.shape[index];
    if (length == 1) continue;
    repeats_ |= step == 0;
    if (step == 0) continue;
    int64_t reach = 0;
    if (__builtin_mul_overflow(step, length - 1, &reach) || reach > address_space_bits) {
      fail("axis {}, of length {} and stride {}, reaches beyond the address space", index, length,
           dense.strides[index]);
    }
    span_bits_ += reach;
    if (dense.strides[index] < 0) first_bit_ -= reach;
    if (step == run_bits_) {
      run_bits_ += reach;
      continue;
    }
    unsigned place = axis_count_++;
    for (; place > 0 && axes_[place - 1].step > step; --place) axes_[place] = axes_[place - 1];
    axes_[place] = {step, length};
  }
  // In a transposed view, the axes that continue the run come in another order.
  while (axis_count_ > 0 && axes_[0].step == run_bits_) {
    run_bits_ *= axes_[0].length;
    std::shift_left(axes_.begin(), axes_.end(), 1);
    --axis_count_;
  }
}

uint64_t Footprint::runs() const {
  if (axis_count_ <= 1) return axis_count_ == 0 ? 1 : axes_[0].length;
  Shape lengths;
  for (unsigned index = 0; index < axis_count_; ++index) lengths.push_back(axes_[index].length);
  return lengths.elements();
}

uint64_t Footprint::bytes() const {
  // Runs that slide over each other cannot cover more than lies between the ends.
  const uint64_t limit = end() - begin();
  uint64_t bytes = 0;
  return __builtin_mul_overflow(runs(), run_bytes(), &bytes) ? limit : std::min(bytes, limit);
}

bool Footprint::overlaps_itself() const {
  if (repeats_) return true;
  // The usual case: each axis steps over all that the finer ones cover.
  int64_t covered = run_bits_;
  unsigned nested = 0;
  for (; nested < axis_count_ && axes_[nested].step >= covered; ++nested) {
    covered += axes_[nested].step * (axes_[nested].length - 1);
  }
  if (nested == axis_count_) return false;

  Coverage coverage(first_bit_, first_bit_ + span_bits_, /*by_bytes=*/false);
  return any_run([&](int64_t bit, int64_t bits) {
    if (coverage.touches(bit, bits)) return true;
    coverage.cover(bit, bits);
    return false;
  });
}

int64_t Footprint::span_modulo(int64_t period) const {
  int64_t span = run_bits_;
  for (unsigned index = 0; index < axis_count_; ++index) {
    if (axes_[index].step % period != 0) span += axes_[index].step * (axes_[index].length - 1);
  }
  return span;
}

/// Settles the usual case, such as two ranges of one matrix's columns, without visiting the runs.
bool Footprint::interleaves_with(const Footprint& other) const {
  return std::any_of(axes_.begin(), axes_.begin() + axis_count_, [&](const Axis& axis) {
    const int64_t period = axis.step;
    const int64_t offset = ((other.first_bit_ - first_bit_) % period + period) % period;
    return offset >= span_modulo(period) && offset + other.span_modulo(period) <= period;
  });
}

bool Footprint::overlaps(const Footprint& other) const {
  const int64_t first = std::max(first_bit_, other.first_bit_);
  const int64_t end = std::min(first_bit_ + span_bits_, other.first_bit_ + other.span_bits_);
  if (first >= end || interleaves_with(other) || other.interleaves_with(*this)) return false;
  if (axis_count_ == 0 && other.axis_count_ == 0) return true;

  int64_t boundaries = first_bit_ | run_bits_ | other.first_bit_ | other.run_bits_;
  for (unsigned index = 0; index < max_rank; ++index) {
    boundaries |= axes_[index].step | other.axes_[index].step;
  }
  Coverage coverage(first, end, /*by_bytes=*/boundaries % 8 == 0);
  any_run([&](int64_t bit, int64_t bits) {
    coverage.cover(bit, bits);
    return false;
  });
  return other.any_run([&](int64_t bit, int64_t bits) { return coverage.touches(bit, bits); });
}

}  // namespace lacuna
