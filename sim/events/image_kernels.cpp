#include "sim/events/image_kernels.hpp"

#include <algorithm>

namespace spillcast {

ConvolutionShape convolution_of(const Graph& graph, const Operation& operation, std::int64_t samples) {
  const Operation& forward = operation.origin >= 0 ? graph.operations[operation.origin] : operation;
  const ImageShape& in = graph.tensors[forward.inputs[0].tensor].image;
  const Tensor& result = graph.tensors[forward.outputs[0].tensor];
  const Attributes& set = forward.attributes;
  const ConvolutionPass pass = operation.duty == Duty::backward          ? ConvolutionPass::input_gradient
                               : operation.duty == Duty::weight_gradient ? ConvolutionPass::weight_gradient
                                                                         : ConvolutionPass::forward;
  return {.pass = pass,
          .batch = samples,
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
