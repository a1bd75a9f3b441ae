#include "simulator/units/mac/spmac.h"

#include "simulator/units/mac/accounts.h"
#include "simulator/units/mac/products.h"

namespace lacuna::mac {
namespace {

/// The results and the bias as matrices. A view whose strides do not allow that is worked on as a
/// copy.
class Destination {
 public:
  Destination(const Job& job, const Operand& y, const Operand* bias) : y_(y.view()), sums_(y_) {
    auto matrices = as_matrices(sums_, job, Role::results);
    if (!matrices) {
      copy_.resize(bytes_of(y_.type, y_.shape.elements()));
      sums_ = contiguous_view(copy_.data(), y_.type, y_.shape);
      matrices = as_matrices(sums_, job, Role::results);
    }
    results_.sums = *matrices;
    if (bias == nullptr) return;
    const View start = broadcast(bias->view(), y_.shape);
    results_.start = as_matrices(start, job, Role::results);
    if (results_.start) return;
    copy_elements(sums_, start);
    results_.start = results_.sums;
  }

  const Results& results() const { return results_; }

  void finish() const {
    if (!copy_.empty()) copy_elements(y_, sums_);
  }

 private:
  View y_;
  View sums_;
  Bytes copy_;
  Results results_;
};

MacWork multiply(UnitContext& context, const Operand& y, const Operand& activations,
                 const Operand& weights, const Operand* bias) {
  const Job job = plan_job(y, activations, weights, bias);
  if (y.shape().elements() == 0) {
    return {activations.type(), weights.type(), job.products, job.positions, job.kernels};
  }
  Factor w = Factor::weights(context.cache, job, weights);
  Factor x = Factor::activations(context.cache, job, activations, w);
  MacWork work = count_work(job, context.mac_grid, x, w);

  Destination destination(job, y, bias);
  const Results& results = destination.results();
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
