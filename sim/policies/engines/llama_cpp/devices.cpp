#include "sim/policies/engines/llama_cpp/devices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "sim/policies/engines/llama_cpp/tensor_pattern.hpp"

namespace spillcast::llama_cpp {
namespace {

/// The name in the GGUF file, which a tied output matrix shares with the embeddings.
std::string_view name_in_file(const Tensor& weight) {
  return std::string_view(weight.name).substr(0, weight.name.rfind(".copy"));
}

bool takes_experts(const Session& session, const Override& rule, const Tensor& weight) {
  if (weight.role != Role::expert || (session.build().is_ik() && weight.name.ends_with(".bias")))
    return false;
  if (session.has(feature::cpu_moe_takes_last_layers) && session.gpus.size() == 1)
    return weight.layer > session.graph.blocks - rule.expert_layers;
  return weight.layer <= rule.expert_layers;
}

std::vector<std::string> weight_names(const Graph& graph) {
  std::vector<std::string> names;
  names.reserve(graph.tensors.size());
  for (const Tensor& tensor : graph.tensors)
    names.emplace_back(tensor.is_weight() ? name_in_file(tensor) : "");
  return names;
}

void match_patterns(Session& session) {
  std::vector<std::string> names;
  for (Override& rule : session.flags.overrides) {
    if (!rule.pattern || !rule.matches.empty()) continue;
    if (names.empty()) names = weight_names(session.graph);
    rule.matches = TensorPattern(*rule.pattern).matches(names, session.pattern_steps);
  }
}

void apply_override(Session& session, const Override& rule, Devices& devices) {
  if (rule.device >= std::ssize(session.visible))
    return session.refuse(fmt::format("-ot names CUDA{}, which this machine does not have", rule.device));
  bool matched = false;
  for (TensorId id = 0; id < std::ssize(session.graph.tensors); ++id) {
    const Tensor& weight = session.graph.tensors[id];
    if (!weight.is_weight() || (matched && devices.overrides[id] != nullptr)) continue;
    if (!(rule.pattern ? rule.matches[id] : takes_experts(session, rule, weight))) continue;
    matched = true;
    if (devices.overrides[id] != nullptr) continue;
    devices.overrides[id] = &rule;
    devices.tensors[id] = rule.device == host ? host : session.visible[rule.device];
  }
  if (matched) return;
  session.warn(rule.pattern ? "-ot " + in_quotes(*rule.pattern) + " matches no tensor of this model."
                            : "--cpu-moe and --n-cpu-moe find no routed experts to move.");
}

std::optional<DataType> interleaved(const DataType& type) {
  if (type.name == "fp16") return find_data_type("bf16_r16");
  for (const char* suffix : {"_r4", "_r8", "_r16"}) {
    if (const std::optional<DataType> found = find_data_type(std::string(type.name) + suffix)) return found;
  }
  return {};
}

bool is_repacked(const Session& session, const Tensor& weight) {
  const std::string_view type = weight.type.name;
  if (session.build().is_ik()) {
    // Its 16-bit kernel needs AVX-512, and the two iq1 types have no interleaved form of the same size.
    const bool possible = weight.type.is_plain()
                              ? session.machine.cpu.isa == Isa::avx512 || session.machine.cpu.isa == Isa::amx
                              : !type.starts_with("iq1");
    return session.flags.run_time_repack && possible;
  }
  // With a GPU, mainline prefers buffers that it can stream from.
  if (!session.flags.repack || (!session.gpus.empty() && session.flags.pinned)) return false;
  if (type == "q4_k") return session.has(feature::repacked_q4_k);
  return (type == "q4_0" || type == "iq4_nl") ? session.has(feature::repacked_q4_0)
                                              : type == "mxfp4" && session.has(feature::repacked_mxfp4);
}

}  // namespace

std::int64_t gpu_layers(const Session& session) {
  if (session.flags.gpu_layers) return *session.flags.gpu_layers;
  constexpr std::int64_t bench_default = 99;
  if (session.flags.program == Program::bench) return session.build().is_ik() ? all_layers : bench_default;
  return session.has(feature::all_layers_by_default) ? all_layers : 0;
}

std::vector<int> split_layers(const Session& session, std::int64_t count, std::vector<double> shares) {
  const std::int64_t blocks = session.graph.blocks;
  std::vector<int> layers(blocks + 2, host);
  if (session.gpus.empty()) return layers;
  shares.resize(session.gpus.size());
  if (std::ranges::max(shares) <= 0) {
    std::ranges::transform(session.gpus, shares.begin(), [&](int gpu) {
      return std::max(1.0, static_cast<double>(session.machine.gpus[gpu].memory.usable()));
    });
  }
  std::partial_sum(shares.begin(), shares.end(), shares.begin());
  count = std::min(count, blocks + 1);
  const std::int64_t end =
      session.has(feature::output_layer_first) || count > blocks ? blocks + 2 : blocks + 1;
  for (std::int64_t index = 0; index < count; ++index) {
    const double point = shares.back() * static_cast<double>(index) / static_cast<double>(count);
    layers[end - count + index] = session.gpus[std::ranges::upper_bound(shares, point) - shares.begin()];
  }
  return layers;
}

Devices place_tensors(Session& session, std::vector<int> layers) {
  const Graph& graph = session.graph;
  Devices devices{std::move(layers), std::vector<int>(graph.tensors.size(), host),
                  std::vector<const Override*>(graph.tensors.size())};
  // At first the cache counted as two more layers, after the output.
  const bool caches_follow = session.flags.cache_offload && (session.has(feature::cache_follows_layers) ||
                                                             gpu_layers(session) > graph.blocks + 2);
  for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
    const Tensor& tensor = graph.tensors[id];
    if (tensor.is_weight() || (tensor.role == Role::kv && caches_follow))
      devices.tensors[id] = devices.layers[tensor.layer];
  }
  match_patterns(session);
  for (const Override& rule : session.flags.overrides) apply_override(session, rule, devices);
  return devices;
}

void repack(Session& session, const Devices& devices) {
  for (const Operation& operation : session.graph.operations) {
    const bool multiplies =
        operation.kind == OperationKind::matmul || operation.kind == OperationKind::expert_matmul;
    if (!multiplies || devices.tensors[operation.weight] != host) continue;
    Tensor& weight = session.graph.tensors[operation.weight];
    if (is_repacked(session, weight)) weight.type = interleaved(weight.type).value_or(weight.type);
  }
}

}  // namespace spillcast::llama_cpp
