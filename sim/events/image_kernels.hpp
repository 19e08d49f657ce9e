#pragma once

#include "sim/machine/convolution_time.hpp"
#include "sim/model/graph.hpp"

namespace spillcast {

/// A `convolve` operation of any duty over `samples`, in the type of its forward result.
ConvolutionShape convolution_of(const Graph& graph, const Operation& operation, std::int64_t samples);

}  // namespace spillcast
