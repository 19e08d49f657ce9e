#include <algorithm>

#include "sim/machine/ggml/work.hpp"
#include "sim/policies/engines/llama_cpp/devices.hpp"
#include "sim/schedule/sizes.hpp"

namespace spillcast::llama_cpp {
namespace {

constexpr std::int64_t default_threshold = 32;
constexpr Side cpu{true};

Side side_of(int device) {
  return device == host ? cpu : Side{false, device};
}

bool has_cuda_kernel(const Session& session, const DataType& type) {
  if (!ggml::is_interleaved(type)) return true;
  const bool ported = type.name.starts_with("iq1") ||
                      (type.name.starts_with("iq") && type.name.find("_k") != std::string_view::npos);
  return ported && session.has(feature::interleaved_types_on_gpu);
}

/// Whether an operation whose weights are in RAM runs on the first GPU.
bool is_streamed(const Session& session, const Operation& operation, std::int64_t rows) {
  const std::int64_t threshold = session.flags.offload_threshold.value_or(default_threshold);
  if (session.gpus.empty() || rows < threshold || operation.layer == 0) return false;
  const Flags& flags = session.flags;
  const bool is_ik = session.build().is_ik();
  if (operation.kind != OperationKind::matmul && operation.kind != OperationKind::expert_matmul) {
    // ik_llama.cpp counts the second dimension, which for the experts' bias is not the tokens.
    if (is_ik && operation.kind == OperationKind::add) return false;
    return flags.offload_dense && session.has(feature::operation_offload);
  }
  const Tensor& weight = session.graph.tensors[operation.weight];
  if (!has_cuda_kernel(session, weight.type)) return false;
  if (operation.kind == OperationKind::matmul) return flags.offload_dense;
  return flags.offload_experts && (!session.has(feature::expert_threshold) ||
                                   rows * session.routed_width >= threshold * weight.experts);
}

/// Empty for an operation that goes with its neighbours.
std::optional<Side> own_side(const Session& session, const Devices& devices, const Operation& operation,
                             std::int64_t tokens) {
  if (operation.kind == OperationKind::argmax) return cpu;
  const std::int64_t rows =
      rows_of(session.graph.tensors[operation.outputs[0].tensor], session.sequences, tokens);
  if (operation.kind == OperationKind::attention) {
    if (operation.cache == no_tensor) return {};
    const int device = devices.tensors[operation.cache];
    if (device != host) return side_of(device);
    const bool streamed = is_streamed(session, operation, rows) &&
                          session.has(feature::cache_follows_layers) &&
                          (session.flags.cache_offload || session.kernels.flash_attention);
    return streamed ? std::nullopt : std::optional(cpu);
  }
  const TensorId weight = operation.weight != no_tensor ? operation.weight : operation.bias;
  if (weight == no_tensor) {
    return session.has(feature::operation_offload) ? std::nullopt
                                                   : std::optional(side_of(devices.layers[operation.layer]));
  }
  const int device = devices.tensors[weight];
  return side_of(device == host && is_streamed(session, operation, rows) ? session.gpus.front() : device);
}

}  // namespace

// As ggml-backend.cpp does: an operation runs where its weight lies. One with no weight runs on the GPU of
// the operation before it, or else of the one after it, and on the CPU only between two that do.
std::vector<Side> sides_of(const Session& session, const Devices& devices, std::int64_t tokens) {
  std::vector<std::optional<Side>> own;
  own.reserve(session.graph.operations.size());
  for (const Operation& operation : session.graph.operations)
    own.push_back(own_side(session, devices, operation, tokens));
  std::vector<Side> sides(own.size(), cpu);
  Side neighbour = cpu;
  for (std::size_t index = own.size(); index-- > 0;)
    sides[index] = neighbour = own[index].value_or(neighbour);
  neighbour = cpu;
  for (std::size_t index = 0; index < own.size(); ++index) {
    neighbour = own[index].value_or(neighbour);
    if (!neighbour.cpu) sides[index] = neighbour;
  }
  return sides;
}

}  // namespace spillcast::llama_cpp
