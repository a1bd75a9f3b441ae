// The three ways in which the host computes a job. They give the same bits, because integer sums
// wrap and each float sum takes its terms in the order of the weights.
#pragma once

#include "simulator/units/mac/factor.h"

namespace lacuna::mac {

/// For any job whose factors are both dense on the host.
void multiply_dense(HostThreads& threads, const Job& job, Factor& x, Factor& w, const Results& y);

/// A faster way for such a job if it is a convolution with one channel in each group.
bool suits_depthwise(const Job& job);
void convolve_depthwise(HostThreads& threads, const Job& job, Factor& x, Factor& w,
                        const Results& y);

/// For a job with one or two sparse factors. It adds to what `sums` holds.
void multiply_sparse(HostThreads& threads, const Job& job, Factor& x, Factor& w,
                     const Matrices& sums);

/// Gives float sums their one form of zero and of NaN.
void finish_sums(const Job& job, const Matrices& sums);

}  // namespace lacuna::mac
