#pragma once

#include "sim/machine/convolution_time.hpp"
#include "sim/machine/measured_kernels.hpp"

namespace spillcast {

// Where the executor's kernels for networks of samples fall in a profile's tables.

/// Its rows are the filters, or for the input's gradient the channels, that share each unfolded patch.
KernelPoint point_of(const ConvolutionShape& shape);

/// Any other kernel, which treats `pieces` planes or rows of `values` each.
KernelPoint network_point(OperationKind kind, Duty duty, double values, double pieces);

KernelPoint update_point(std::int64_t states, double values);

}  // namespace spillcast
