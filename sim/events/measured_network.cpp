#include "sim/events/measured_network.hpp"

#include "sim/events/image_kernels.hpp"
#include "sim/machine/network_points.hpp"
#include "sim/machine/profile.hpp"
#include "sim/model/network/network.hpp"

namespace spillcast {
namespace {

using Kind = OperationKind;

KernelPoint dense_point(const Operation& operation, const Tensor& weight, Duty duty, double samples) {
  if (duty == Duty::weight_gradient)
    return network_point(Kind::matmul, duty, samples, static_cast<double>(weight.values()));
  const bool transposed = operation.attributes.transposed != (duty == Duty::backward);
  return point_of(GemmShape{1, samples, weight.rows, weight.columns, weight.type.encoding},
                  {.attributes = {.transposed = transposed}});
}

KernelPoint point_in_network(const Graph& graph, const Operation& operation, std::int64_t sequences) {
  const Operation& forward = operation.origin >= 0 ? graph.operations[operation.origin] : operation;
  const Duty duty = operation.duty == Duty::recompute ? Duty::forward : operation.duty;
  const Tensor& result = graph.tensors[forward.outputs[0].tensor];
  const auto samples = static_cast<double>(sequences);
  const auto columns = static_cast<double>(operation.outputs[0].columns);
  switch (operation.kind) {
    case Kind::convolve: return point_of(convolution_of(graph, operation, sequences));
    case Kind::matmul: return dense_point(operation, graph.tensors[forward.weight], duty, samples);
    case Kind::batch_norm: {
      const auto channels = static_cast<double>(graph.tensors[forward.weight].columns);
      // With running statistics it is one pass over its values.
      if (!graph.trains()) return network_point(Kind::activate, duty, 1, samples * columns);
      return network_point(operation.kind, duty, static_cast<double>(result.columns) / channels,
                           samples * channels);
    }
    case Kind::max_pool:
    case Kind::average_pool: {
      const double taps =
          static_cast<double>(operation.attributes.down.size) * operation.attributes.across.size;
      return network_point(operation.kind, duty, taps * result.image.height * result.image.width,
                           samples * result.image.channels);
    }
    case Kind::cross_entropy: return network_point(operation.kind, duty, columns, samples);
    case Kind::update:
      return update_point(std::ssize(operation.outputs) - 1,
                          static_cast<double>(graph.tensors[operation.outputs[0].tensor].values()));
    case Kind::activate: return network_point(operation.kind, duty, 1, samples * columns);
    case Kind::add: return network_point(operation.kind, Duty::forward, 1, samples * columns);
    default: return network_point(Kind::concat, Duty::forward, 1, samples * columns);
  }
}

}  // namespace

KernelTime as_measured_in_network(const KernelCall& call, const KernelTime& modelled) {
  const Graph& graph = *call.schedule.graph;
  if (call.machine.profile == nullptr || !call.machine.device || !takes_samples(graph) ||
      !graph.not_executable.empty() || call.result.type != types::fp32 || call.schedule.execution.tf32) {
    return modelled;
  }
  KernelPoint point = point_in_network(graph, call.operation, call.sequences);
  if (call.step.tile.rows > 0) point.size *= call.step.tile.rows / static_cast<double>(call.result.columns);
  return call.as_measured(modelled, point);
}

}  // namespace spillcast
