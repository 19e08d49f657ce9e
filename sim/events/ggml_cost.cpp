#include "sim/events/ggml_cost.hpp"

#include "sim/machine/ggml/cpu_kernels.hpp"
#include "sim/machine/ggml/gpu_kernels.hpp"

namespace spillcast {
namespace {

namespace feature = ggml::feature;

/// Expanding a latent cache writes each value, converts it to fp16 and joins it to the rotary part.
constexpr double bytes_per_expanded_value = 10;

/// A graph that is kept is still checked node by node against the CUDA graph that was captured from it.
constexpr double reused_graph_share = 0.15;

double driver_factor(const Machine& machine) {
  return machine.os == Os::gnu_linux ? 1 : machine.engine.ggml_windows_driver_factor;
}

/// Breaks an operation into the nodes of ggml's graph, as far as that build fused them.
template <class Processor>
class Nodes {
 public:
  Nodes(const KernelCall& call, const Processor& processor)
      : call_(call),
        processor_(processor),
        settings_(call.schedule.execution.ggml),
        operation_(call.operation),
        sharers_(call.gpu != nullptr ? settings_.sharing_gpus : 1),
        result_bytes_(4 * static_cast<double>(call.rows) *
                      static_cast<double>(operation_.outputs[0].columns)) {}

  ggml::Work work() const {
    const double used = operation_.attributes.experts_used;
    switch (operation_.kind) {
      case OperationKind::matmul:
      case OperationKind::expert_matmul: return product();
      case OperationKind::attention: return attention();
      case OperationKind::layer_norm: return passes(3, 6);
      case OperationKind::rms_norm: return fuses(feature::fused_norms) ? passes(1, 2) : passes(2, 4);
      case OperationKind::rotary: return processor_.passes(2, call_.elementwise().bytes);
      case OperationKind::activate:
        if (fused_into_product()) return {};
        if (operation_.inputs.size() == 1) return passes(1, 2);
        return settings_.build.has(feature::fused_activation) ? passes(1, 3) : passes(2, 5);
      // A softmax, a sort, picking the shares, their sum and a division.
      case OperationKind::route:
        return processor_.passes(fuses(feature::fused_routing) ? 1 : 5, call_.elementwise().bytes);
      case OperationKind::mix_experts:
        return fuses(feature::fused_sums) ? passes(2, 3 * used + 1) : passes(used, 5 * used - 3);
      default: return processor_.passes(1, call_.elementwise().bytes);
    }
  }

 private:
  /// Mainline fuses kernels only on the GPU.
  bool fuses(ggml::Feature fusion) const {
    return settings_.build.has(fusion) && (call_.gpu != nullptr || settings_.build.is_ik());
  }
  ggml::Work passes(double kernels, double count) const {
    return processor_.passes(kernels, count * result_bytes_);
  }

  bool fuses_vector_kernels() const {
    return fuses(feature::fused_gates) && call_.rows == 1 &&
           (call_.gpu == nullptr || call_.gpu->compute_capability >= generation::volta);
  }

  /// Whether the gate, the up product and the activation are one kernel.
  bool fused_into_product() const {
    const bool routed = operation_.name.ends_with("_exps");
    if (settings_.build.is_ik() && routed)
      return settings_.fused_experts && (call_.gpu == nullptr || call_.rows == 1);
    return fuses_vector_kernels();
  }

  ggml::Work product() const {
    ggml::Product product{call_.gemm(), call_.schedule.graph->tensors[operation_.weight].type,
                          operation_.kind == OperationKind::expert_matmul, static_cast<double>(call_.rows)};
    const double result_bytes = 4 * product.outputs();
    product.n = ceil_div(product.n, sharers_);
    ggml::Work work = processor_.product(product);
    if (operation_.name.starts_with("ffn_up") && fused_into_product()) {
      work.time.seconds -= work.time.floor_seconds;
      work.time.floor_seconds = work.kernels = 0;
    }
    if (operation_.bias != no_tensor && !fuses_vector_kernels()) work = work + passes(1, 2);
    if (sharers_ == 1) return work;
    if (!settings_.shares_heads) return work + exchange(4 * product.inputs() + result_bytes / sharers_);
    const bool ends_half_layer = operation_.name == "attn_output" || operation_.name == "ffn_down" ||
                                 operation_.name == "ffn_down_exps";
    // Each sends and receives a part of the sum in 16 bits, twice.
    return ends_half_layer ? work + exchange(4.0 * call_.rows * product.n) : work;
  }

  /// With each of the other GPUs that share a product.
  ggml::Work exchange(double bytes) const {
    const Accelerator& card = call_.machine.gpus[call_.schedule.streams[call_.step.stream].device];
    const double rate = card.peer_bytes_per_s > 0 ? card.peer_bytes_per_s : card.link.h2d_bytes_per_s / 2;
    const double others = static_cast<double>(sharers_ - 1);
    const double floor = others * 2 * (card.link.latency_s + call_.machine.driver.synchronize_s);
    return {{floor + others * bytes / rate, floor}, 4 * others};
  }

  ggml::Work attention() const {
    AttentionShape shape = call_.attention();
    const Attributes& set = operation_.attributes;
    const std::int64_t rank = set.latent_columns - (set.head_columns - set.value_columns);
    if (settings_.shares_heads) {
      shape.heads = ceil_div(shape.heads, sharers_);
      shape.kv_heads = ceil_div(shape.kv_heads, sharers_);
    }
    if (set.latent_columns == 0 || shape.q_len == 1) return processor_.attention(shape);
    if (!settings_.expands_latents) {
      shape.kv_heads = 1;
      shape.head_columns = set.latent_columns;
      shape.value_columns = std::max<std::int64_t>(rank, 1);
      shape.cached_value_columns = 0;
      return processor_.attention(shape);
    }
    // The graph already expands the new tokens.
    const ggml::Product past{{.m = static_cast<double>(shape.batch * (shape.kv_len - shape.q_len)),
                              .n = shape.heads * 2 * shape.value_columns,
                              .k = std::max<std::int64_t>(rank, 1),
                              .weight_bits = 8.5},
                             data_type("q8_0")};
    shape.kv_bits = 16;
    const ggml::Work work =
        processor_.attention(shape) +
        processor_.passes(4, bytes_per_expanded_value * ggml::AttentionCounts(shape, false).cached);
    return past.m > 0 ? work + processor_.product(past) : work;
  }

  const KernelCall& call_;
  const Processor& processor_;
  const ggml::Settings& settings_;
  const Operation& operation_;
  std::int64_t sharers_;
  double result_bytes_;
};

}  // namespace

Kernels ggml_kernels(const KernelCall& call) {
  const Execution& execution = call.schedule.execution;
  const EngineConstants& constants = call.machine.engine;
  if (call.gpu != nullptr) {
    ggml::Work work = Nodes(call, ggml::GpuKernels(*call.gpu, constants, execution.ggml)).work();
    // Windows submits single kernels in batches, between which the GPU idles.
    const double gaps =
        call.phase.launch == Launch::graph ? 0 : (driver_factor(call.machine) - 1) * work.time.floor_seconds;
    work.time.seconds += gaps;
    work.time.floor_seconds += gaps;
    return {work.time, work.kernels};
  }
  const bool batched = call.sequences * call.phase.tokens > 1 && execution.ggml.batch_threads > 0;
  const int threads = batched ? execution.ggml.batch_threads : execution.cpu_threads;
  return {Nodes(call, ggml::CpuKernels(call.machine.cpu, threads, constants, execution.ggml)).work().time};
}

double ggml_host_seconds(HostTask task, const Graph& graph, const Machine& machine) {
  const EngineConstants& constants = machine.engine;
  if (task == HostTask::start_split) return constants.ggml_split_s * driver_factor(machine);
  const double building =
      static_cast<double>(graph.operations.size()) * constants.ggml_build_clocks / machine.cpu.clock_hz;
  return task == HostTask::reuse_graph ? reused_graph_share * building : building;
}

double ggml_launch_seconds(const Machine& machine) {
  return machine.engine.ggml_launch_clocks / machine.cpu.clock_hz * driver_factor(machine);
}

}  // namespace spillcast
