#include "sim/machine/network_points.hpp"

#include <fmt/format.h>

namespace spillcast {

KernelPoint point_of(const ConvolutionShape& shape) {
  constexpr std::int64_t few_channels = 8;
  const char* form = shape.channels / shape.groups < few_channels    ? " of few channels"
                     : shape.filter_height * shape.filter_width == 1 ? " pointwise"
                                                                     : "";
  const bool by_input = shape.pass == ConvolutionPass::input_gradient;
  const Duty duty = by_input                                 ? Duty::backward
                    : shape.pass == ConvolutionPass::forward ? Duty::forward
                                                             : Duty::weight_gradient;
  const std::int64_t rows = (by_input ? shape.channels : shape.filters) / shape.groups;
  return {fmt::format("convolve{}{} {}", form, shape.stride > 1 ? " strided" : "", name_of(duty)),
          static_cast<double>(rows), shape.flops() / static_cast<double>(rows)};
}

KernelPoint network_point(OperationKind kind, Duty duty, double values, double pieces) {
  return {fmt::format("{} {}", name_of(kind), name_of(duty)), values, pieces};
}

KernelPoint update_point(std::int64_t states, double values) {
  return {fmt::format("update with {} states", states), 1, values};
}

}  // namespace spillcast
