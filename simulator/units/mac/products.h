// The ways in which the host computes a job. They give the same bits, because integer sums
// wrap and each float sum takes its terms in the order of the weights.
#pragma once

#include "simulator/units/mac/factor.h"

namespace lacuna::mac {

/// For any job whose factors are both dense on the host.
void multiply_dense(HostThreads& threads, const Job& job, Factor& x, Factor& w, const Results& y);

/// A faster way for such a job if it is a convolution with one channel and few kernels in each
/// group.
bool suits_depthwise(const Job& job);
void convolve_depthwise(HostThreads& threads, const Job& job, Factor& x, Factor& w,
                        const Results& y);

/// For a job with one or two sparse factors, walking one value at a time.
void multiply_columns(const Job& job, Factor& x, Factor& w, const Results& y);

/// A faster way if one factor is dense, and has rows enough to put one in each lane.
bool suits_bands(const Job& job, const Factor& x, const Factor& w);
void multiply_bands(HostThreads& threads, const Job& job, Factor& x, Factor& w, const Results& y);

/// For a job in which no product has two operands that are not zero.
void multiply_nothing(const Job& job, const Results& y);

}  // namespace lacuna::mac
