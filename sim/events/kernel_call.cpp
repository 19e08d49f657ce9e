#include "sim/events/kernel_call.hpp"

#include "sim/events/image_kernels.hpp"
#include "sim/machine/gpu_time.hpp"
#include "sim/machine/gpu_time_constants.hpp"
#include "sim/machine/gpu_time_gemm.hpp"
#include "sim/machine/profile.hpp"
#include "sim/model/network/network.hpp"
#include "sim/schedule/ranks.hpp"
#include "sim/schedule/sizes.hpp"

namespace spillcast {
namespace {

/// A profile times spillcast's own kernels, which say nothing of another library's.
template <class Shape>
KernelTime time_on_processor(const KernelCall& call, const Shape& shape) {
  const Cpu& cpu = call.machine.cpu;
  const KernelTime modelled = call.gpu != nullptr ? kernel_time(*call.gpu, shape) : kernel_time(cpu, shape);
  const Profile* profile = call.machine.profile.get();
  if (profile == nullptr || call.schedule.execution.library != KernelLibrary::own) return modelled;
  return call.as_measured(modelled, point_of(shape, call.operation));
}

}  // namespace

KernelCall::KernelCall(const Schedule& whole, const Machine& hardware, const Phase& loop,
                       const Step& computed, std::int64_t index)
    : schedule(whole),
      machine(hardware),
      phase(loop),
      step(computed),
      iteration(index),
      operation(schedule.operation_of(step)),
      result(schedule.graph->tensors[operation.outputs[0].tensor]),
      sequences(schedule.batch.sequences_in(step.slice)),
      rows(rows_of(result, sequences, phase.tokens)),
      gpu(schedule.streams[step.stream].kind == StreamKind::cpu
              ? nullptr
              : &card_of(schedule.execution, machine, schedule.streams[step.stream].device).gpu) {}

GemmShape KernelCall::gemm() const {
  const Tensor& weight = schedule.graph->tensors[operation.weight];
  const bool transposed = operation.attributes.transposed;
  const double values = static_cast<double>(weight.rows * weight.columns) * weight.experts;
  GemmShape shape{
      .m = static_cast<double>(rows) * static_cast<double>(positions_in_row(*schedule.graph, operation)),
      .n = step.tile.rows > 0 ? step.tile.rows
           : transposed       ? weight.columns
                              : weight.rows,
      .k = transposed ? weight.rows : weight.columns,
      .weights = weight.type.encoding,
      .weight_bits = 8 * static_cast<double>(weight.bytes) / values,
      .activation_bits = result.type.bits()};
  if (operation.kind == OperationKind::expert_matmul) {
    shape.batch = choice_of(*schedule.graph, operation, weight, sequences, phase.tokens).expected;
    shape.m *= operation.attributes.experts_used / shape.batch;
  }
  return shape;
}

AttentionShape KernelCall::attention() const {
  const Attributes& set = operation.attributes;
  const DataType& kv =
      operation.cache == no_tensor ? result.type : schedule.graph->tensors[operation.cache].type;
  AttentionShape shape{sequences,         set.heads,         set.kv_heads,      set.head_columns,
                       set.value_columns, set.value_columns, phase.tokens,      phase.past(iteration + 1),
                       set.window,        kv.bits(),         result.type.bits()};
  if (takes_samples(*schedule.graph)) {
    // Each patch sees all of them, as it would on average in a causal pass after half as many others.
    shape.q_len = positions_in_row(*schedule.graph, operation);
    shape.kv_len = shape.q_len + shape.q_len / 2;
  }
  // Decoding works on the cached latent rows as they are; a prompt is cheaper with them expanded.
  if (set.latent_columns > 0 && phase.tokens == 1) {
    shape.kv_heads = 1;
    shape.value_columns = std::max(1, set.latent_columns - (set.head_columns - set.value_columns));
    shape.head_columns = set.latent_columns;
    shape.cached_value_columns = 0;
  }
  return shape;
}

ElementwiseShape KernelCall::score_passes() const {
  const std::int64_t patches = positions_in_row(*schedule.graph, operation);
  const std::int64_t lines = rows * patches * operation.attributes.heads;
  const std::int64_t columns = patches * phase.past(iteration + 1);
  return {lines, columns, 4 * static_cast<double>(lines) * static_cast<double>(result.type.bytes_of(columns)),
          true};
}

ElementwiseShape KernelCall::elementwise() const {
  const OperationKind kind = operation.kind;
  const bool last_rows_only = kind == OperationKind::last_token || kind == OperationKind::argmax;
  ElementwiseShape shape{.rows = last_rows_only ? sequences : rows,
                         .reduces = kind == OperationKind::layer_norm || kind == OperationKind::rms_norm ||
                                    kind == OperationKind::route || kind == OperationKind::argmax};
  for (const auto* operands : {&operation.inputs, &operation.outputs}) {
    for (const Operand& operand : *operands) {
      const DataType& type = schedule.graph->tensors[operand.tensor].type;
      shape.bytes += static_cast<double>(shape.rows) * static_cast<double>(type.bytes_of(operand.columns));
      shape.columns = std::max(shape.columns, operand.columns);
    }
  }
  if (operation.weight != no_tensor) {
    shape.bytes += bytes_read(schedule, phase, step, phase.reads(step)[operation.inputs.size()], iteration);
  }
  if (kind == OperationKind::layer_norm && takes_samples(*schedule.graph)) {
    const std::int64_t run = schedule.graph->tensors[operation.weight].columns;
    shape.rows *= shape.columns / run;
    shape.columns = run;
  }
  return shape;
}

KernelTime KernelCall::time_of(const GemmShape& shape) const {
  if (gpu != nullptr && schedule.execution.tf32) return kernel_time(*gpu, shape, GemmMode{.tf32 = true});
  return time_on_processor(*this, shape);
}

KernelTime KernelCall::time_of(const AttentionShape& shape) const {
  return time_on_processor(*this, shape);
}

KernelTime KernelCall::time_of(const ElementwiseShape& shape) const {
  return time_on_processor(*this, shape);
}

KernelTime KernelCall::sustained_time_of(const GemmShape& shape) const {
  if (gpu == nullptr) return time_of(shape);
  const double usable = std::max(0.5, 1 - machine.engine.gpu_idle_watts / gpu->tdp_watts);
  KernelConstants hot = fitted_kernel_constants();
  for (double* joules : {&hot.tensor_joules_per_flop, &hot.fp32_joules_per_flop, &hot.dram_joules_per_byte})
    *joules /= usable;
  return kernel_time(*gpu, shape, GemmMode{.tf32 = schedule.execution.tf32}, hot);
}

KernelTime KernelCall::tuned_time() const {
  switch (operation.kind) {
    case OperationKind::matmul:
    case OperationKind::expert_matmul: return time_of(gemm());
    case OperationKind::convolve: {
      ConvolutionShape shape = convolution_of(*schedule.graph, operation, sequences);
      shape.tf32 = schedule.execution.tf32;
      return gpu != nullptr ? kernel_time(*gpu, shape) : kernel_time(machine.cpu, shape);
    }
    case OperationKind::attention: {
      const KernelTime fused = time_of(attention());
      return schedule.plain_attention ? fused + time_of(score_passes()) : fused;
    }
    default: return time_of(elementwise());
  }
}

KernelTime KernelCall::as_measured(const KernelTime& modelled, const KernelPoint& point) const {
  const Profile& profile = *machine.profile;
  if (gpu != nullptr) return profile.gpu_kernels.apply(modelled, point, operation.kind, 1);
  const double slowdown = profile.threads > 0 ? static_cast<double>(profile.threads) / machine.cpu.cores : 1;
  return profile.cpu_kernels.apply(modelled, point, operation.kind, slowdown);
}

}  // namespace spillcast
