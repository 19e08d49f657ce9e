#include "sim/events/image_kernels.hpp"

#include <algorithm>

namespace spillcast {

ConvolutionShape convolution_of(const Graph& graph, const Operation& operation, std::int64_t samples) {
  const ImageShape& in = graph.tensors[operation.inputs[0].tensor].image;
  const Tensor& result = graph.tensors[operation.outputs[0].tensor];
  const Attributes& set = operation.attributes;
  return {.batch = samples,
          .channels = in.channels,
          .height = in.height,
          .width = in.width,
          .filters = result.image.channels,
          .filter_height = set.down.size,
          .filter_width = set.across.size,
          .output_height = result.image.height,
          .output_width = result.image.width,
          .stride = std::max(set.down.step, set.across.step),
          .dilation = std::max(set.down.dilation, set.across.dilation),
          .groups = set.groups,
          .bits = result.type.bits()};
}

}  // namespace spillcast
