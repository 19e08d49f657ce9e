#pragma once

#include "sim/machine/convolution_time.hpp"
#include "sim/model/graph.hpp"

namespace spillcast {

/// The forward pass of a `convolve` operation over `samples`, in the type of its result.
ConvolutionShape convolution_of(const Graph& graph, const Operation& operation, std::int64_t samples);

}  // namespace spillcast
