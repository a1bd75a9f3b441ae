#include "simulator/units/mac/spmac.h"

#include "simulator/units/mac/accounts.h"
#include "simulator/units/mac/products.h"

namespace lacuna::mac {
namespace {

/// The results and the bias as matrices. A view whose strides do not allow that is worked on as a
/// copy.
class Destination {
 public:
  Destination(const Job& job, const Operand& y, const Operand* bias)
      : y_(y), sums_(as_matrices(y.view(), job, Role::results)), start_(bias_matrices(job, bias)) {
    if (sums_ && (start_ || bias == nullptr)) return;
    View sums = y.view();
    if (!sums_) {
      copy_.resize(bytes_of(y.type(), y.shape().elements()));
      sums = copy_view();
      sums_ = as_matrices(sums, job, Role::results);
    }
    if (!start_ && bias != nullptr) {
      copy_elements(sums, broadcast(bias->view(), y.shape()));
      start_ = sums_;
    }
  }

  Results results() const { return {*sums_, start_ ? &*start_ : nullptr}; }

  void finish() {
    if (!copy_.empty()) copy_elements(y_.view(), copy_view());
  }

 private:
  std::optional<Matrices> bias_matrices(const Job& job, const Operand* bias) const {
    if (bias == nullptr) return std::nullopt;
    if (bias->shape() == y_.shape()) return as_matrices(bias->view(), job, Role::results);
    return as_matrices(broadcast(bias->view(), y_.shape()), job, Role::results);
  }

  View copy_view() { return contiguous_view(copy_.data(), y_.type(), y_.shape()); }

  const Operand& y_;
  std::optional<Matrices> sums_;
  std::optional<Matrices> start_;
  Bytes copy_;
};

MacWork multiply(UnitContext& context, const Operand& y, const Operand& activations,
                 const Operand& weights, const Operand* bias) {
  const Job job = plan_job(y, activations, weights, bias);
  Factor w(context.cache, job, weights, Role::weights);
  Factor x(context.cache, job, activations, Role::activations);
  choose_forms(job, x, w);
  MacWork work = count_work(job, context.mac_grid, x, w);
  if (y.shape().elements() == 0) return work;

  Destination destination(job, y, bias);
  const Results results = destination.results();
  if (context.detect_overflow && !job.is_float && work.effectual_macs != 0) {
    work.overflowed_sums = count_overflows(job, x, w, results.start);
  }
  if (work.effectual_macs == 0) {
    multiply_nothing(job, results);
  } else if (suits_bands(job, x, w)) {
    multiply_bands(context.threads, job, x, w, results);
  } else if (x.sparse() != nullptr || w.sparse() != nullptr) {
    multiply_columns(job, x, w, results);
  } else if (suits_depthwise(job)) {
    convolve_depthwise(context.threads, job, x, w, results);
  } else {
    multiply_dense(context.threads, job, x, w, results);
  }
  destination.finish();
  return work;
}

}  // namespace
}  // namespace lacuna::mac

namespace lacuna {

MacWork spmac(UnitContext& context, const Operand& y, const Operand& x, const Operand& w) {
  return mac::multiply(context, y, x, w, nullptr);
}

MacWork spmac(UnitContext& context, const Operand& y, const Operand& x, const Operand& w,
              const Operand& bias) {
  return mac::multiply(context, y, x, w, &bias);
}

}  // namespace lacuna
