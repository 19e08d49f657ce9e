#include "sim/events/kernel_cost.hpp"

#include "sim/machine/gpu_time.hpp"
#include "sim/schedule/sizes.hpp"

namespace spillcast {
namespace {

KernelTime operator+(const KernelTime& a, const KernelTime& b) {
  return {a.seconds + b.seconds, a.floor_seconds + b.floor_seconds, a.memory_seconds + b.memory_seconds,
          a.bytes + b.bytes, a.flops + b.flops};
}

/// The shapes of one compute step's kernels.
class Shapes {
 public:
  Shapes(const Schedule& schedule, const Phase& phase, const Step& step, std::int64_t iteration)
      : schedule_(schedule),
        phase_(phase),
        step_(step),
        iteration_(iteration),
        operation_(schedule.operation_of(step)),
        result_(schedule.graph->tensors[operation_.outputs[0].tensor]),
        sequences_(schedule.batch.sequences_in(step.slice)),
        rows_(rows_of(result_, sequences_, phase.tokens)) {}

  template <class Processor>
  KernelTime time_on(const Processor& processor) const {
    switch (operation_.kind) {
      case OperationKind::matmul:
      case OperationKind::expert_matmul: return kernel_time(processor, gemm());
      case OperationKind::attention: {
        const KernelTime fused = kernel_time(processor, attention());
        return schedule_.plain_attention ? fused + kernel_time(processor, score_passes()) : fused;
      }
      default: return kernel_time(processor, elementwise());
    }
  }

 private:
  GemmShape gemm() const {
    const Tensor& weight = schedule_.graph->tensors[operation_.weight];
    const bool transposed = operation_.attributes.transposed;
    const double values = static_cast<double>(weight.rows * weight.columns) * weight.experts;
    GemmShape shape{.m = static_cast<double>(rows_),
                    .n = step_.tile.rows > 0 ? step_.tile.rows
                         : transposed        ? weight.columns
                                             : weight.rows,
                    .k = transposed ? weight.rows : weight.columns,
                    .weights = weight.type.encoding,
                    .weight_bits = 8 * static_cast<double>(weight.bytes) / values,
                    .activation_bits = result_.type.bits()};
    if (operation_.kind == OperationKind::expert_matmul) {
      shape.batch = choice_of(*schedule_.graph, operation_, weight, sequences_, phase_.tokens).expected;
      shape.m *= operation_.attributes.experts_used / shape.batch;
    }
    return shape;
  }

  AttentionShape attention() const {
    const Attributes& set = operation_.attributes;
    const DataType& kv =
        operation_.cache == no_tensor ? result_.type : schedule_.graph->tensors[operation_.cache].type;
    AttentionShape shape{
        sequences_,        set.heads,         set.kv_heads,       set.head_columns,
        set.value_columns, set.value_columns, phase_.tokens,      phase_.past(iteration_ + 1),
        set.window,        kv.bits(),         result_.type.bits()};
    // Decoding works on the cached latent rows as they are; a prompt is cheaper with them expanded.
    if (set.latent_columns > 0 && phase_.tokens == 1) {
      shape.kv_heads = 1;
      shape.value_columns = std::max(1, set.latent_columns - (set.head_columns - set.value_columns));
      shape.head_columns = set.latent_columns;
      shape.cached_value_columns = 0;
    }
    return shape;
  }

  /// Scores that are not fused are written, read and written by the softmax, and read again.
  ElementwiseShape score_passes() const {
    const std::int64_t rows = rows_ * operation_.attributes.heads;
    const std::int64_t columns = phase_.past(iteration_ + 1);
    return {rows, columns,
            4 * static_cast<double>(rows) * static_cast<double>(result_.type.bytes_of(columns)), true};
  }

  ElementwiseShape elementwise() const {
    const OperationKind kind = operation_.kind;
    const bool last_rows_only = kind == OperationKind::last_token || kind == OperationKind::argmax;
    ElementwiseShape shape{.rows = last_rows_only ? sequences_ : rows_,
                           .reduces = kind == OperationKind::layer_norm || kind == OperationKind::rms_norm ||
                                      kind == OperationKind::route || kind == OperationKind::argmax};
    for (const auto* operands : {&operation_.inputs, &operation_.outputs}) {
      for (const Operand& operand : *operands) {
        const DataType& type = schedule_.graph->tensors[operand.tensor].type;
        shape.bytes += static_cast<double>(shape.rows) * static_cast<double>(type.bytes_of(operand.columns));
        shape.columns = std::max(shape.columns, operand.columns);
      }
    }
    if (operation_.weight != no_tensor) {
      shape.bytes +=
          bytes_read(schedule_, phase_, step_, phase_.reads(step_)[operation_.inputs.size()], iteration_);
    }
    return shape;
  }

  const Schedule& schedule_;
  const Phase& phase_;
  const Step& step_;
  std::int64_t iteration_;
  const Operation& operation_;
  const Tensor& result_;
  std::int64_t sequences_;
  std::int64_t rows_;
};

}  // namespace

KernelTime kernel_cost(const Schedule& schedule, const Machine& machine, const Phase& phase, const Step& step,
                       std::int64_t iteration) {
  const Shapes shapes(schedule, phase, step, iteration);
  if (schedule.streams[step.stream].kind == StreamKind::cpu) return shapes.time_on(machine.cpu);
  return shapes.time_on(machine.gpus.front().gpu);
}

}  // namespace spillcast
