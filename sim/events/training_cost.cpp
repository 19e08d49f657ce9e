#include "sim/events/training_cost.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "sim/events/measured_network.hpp"
#include "sim/schedule/sizes.hpp"

namespace spillcast {
namespace {

using Kind = OperationKind;

/// How eager PyTorch does what one fused kernel could: in so many kernels, which together move so many
/// times the bytes of the operation's result. Counted from the operators that transformers' models call.
struct Composite {
  double kernels;
  double results;
};

/// Casts, square, mean, root and two products; backward, the gradient of each.
constexpr Composite rms_norm_forward{8, 18};
constexpr Composite rms_norm_backward{14, 40};
/// For queries and for keys: two products, a negation, a concatenation and a sum.
constexpr Composite rotary_forward{10, 10};
constexpr Composite rotary_backward{16, 15};
constexpr Composite gated_forward{2, 5};
constexpr Composite gated_backward{3, 9};
/// GPT-2's GELU: a power, four products, two sums and a tanh.
constexpr Composite tanh_gelu_forward{8, 18};
constexpr Composite tanh_gelu_backward{12, 30};
/// Adam's seven operators pass over 18 tensors of a weight's size, where one kernel reads 4 and writes 3.
constexpr double eager_adam_passes = 18.0 / 7;

class TrainingKernels {
 public:
  TrainingKernels(const KernelCall& call, const KernelCall& forward)
      : call_(call),
        forward_(forward),
        operation_(call.operation),
        graph_(*call.schedule.graph),
        eager_(call.schedule.training->kernels == JobKernels::eager),
        backward_(operation_.duty == Duty::backward || operation_.duty == Duty::weight_gradient) {}

  Kernels kernels() {
    switch (operation_.kind) {
      case Kind::matmul:
      case Kind::expert_matmul: product(forward_.gemm(), operation_.duty); break;
      case Kind::convolve: convolve(); break;
      case Kind::attention: attention(); break;
      case Kind::batch_norm: batch_norm(); break;
      case Kind::cross_entropy: loss(); break;
      case Kind::update: update(); break;
      case Kind::embed: lookup(); break;
      default: streams();
    }
    if (operation_.duty == Duty::weight_gradient && forward_.operation.bias != no_tensor)
      pass(bytes_of(operation_.inputs[0]));
    total_.time = as_measured_in_network(call_, total_.time);
    return total_;
  }

 private:
  /// The fitted shares describe frameworks on a GPU, and not spillcast's executor.
  double share(double EngineConstants::*constant) const {
    return call_.gpu != nullptr && !call_.machine.device ? call_.machine.engine.*constant : 1;
  }

  double values_of(const Operand& operand) const {
    const Tensor& tensor = graph_.tensors[operand.tensor];
    const std::int64_t rows = tensor.is_weight() ? tensor.experts * tensor.rows
                                                 : rows_of(tensor, call_.sequences, call_.phase.tokens);
    return static_cast<double>(rows) * static_cast<double>(operand.columns);
  }
  double bytes_of(const Operand& operand) const {
    return values_of(operand) * graph_.tensors[operand.tensor].type.bits() / 8;
  }
  double operand_bytes() const {
    double bytes = 0;
    for (const Operand& input : operation_.inputs) bytes += bytes_of(input);
    for (const Operand& output : operation_.outputs) bytes += bytes_of(output);
    return bytes;
  }

  /// Kernels that only pass over memory, and together move `bytes`.
  void pass(double bytes, double count = 1, double speed = 1) {
    const Operand& widest = operation_.outputs[0];
    const Kind kind = operation_.kind;
    const bool reduces =
        count == 1 && (kind == Kind::layer_norm || kind == Kind::rms_norm || kind == Kind::route);
    const auto rows = static_cast<std::int64_t>(values_of(widest) / static_cast<double>(widest.columns));
    total_.add(call_.time_of(ElementwiseShape{rows, widest.columns, bytes / count, reduces}), count,
               speed * share(&EngineConstants::training_pass_share));
  }

  void product(GemmShape shape, Duty duty) {
    const auto tokens = static_cast<std::int64_t>(std::max(1.0, shape.m));
    const double weights = shape.batch * static_cast<double>(shape.n) * static_cast<double>(shape.k);
    if (shape.weight_bits < 16) {
      // Quantised weights are expanded before each product, as bitsandbytes does.
      pass(weights * (shape.weight_bits + 16) / 8);
      shape.weights = Encoding::fp16;
      shape.weight_bits = 16;
    }
    if (duty == Duty::backward) std::swap(shape.n, shape.k);
    if (duty == Duty::weight_gradient) {
      shape = {shape.batch,       static_cast<double>(shape.n), shape.k, tokens, shape.weights,
               shape.weight_bits, shape.activation_bits};
      // A fused product adds to the gradient as it ends. Autograd adds in a kernel of its own.
      const bool adds = operation_.inputs.back() == operation_.outputs.back();
      if (adds && eager_) pass(3 * weights * shape.weight_bits / 8);
    }
    const double modules = eager_ ? std::exchange(shape.batch, 1) : 1;
    total_.add(call_.machine.device ? call_.time_of(shape) : call_.sustained_time_of(shape), modules,
               share(&EngineConstants::training_product_share));
  }

  void convolve() {
    total_.add(call_.tuned_time(), 1, share(&EngineConstants::training_convolution_share));
    // cuDNN's callers add the bias in a pass of its own.
    if (eager_ && !backward_ && operation_.bias != no_tensor) pass(2 * bytes_of(operation_.outputs[0]));
  }

  void attention() {
    const AttentionShape shape = forward_.attention();
    if (!call_.schedule.plain_attention) {
      total_.add(call_.time_of(shape), 1, backward_ ? 1 / call_.machine.engine.attention_gradient_factor : 1);
      return;
    }
    // Two batched products over every score, masked or not, and backward two for each.
    const auto heads = static_cast<double>(shape.batch * shape.heads);
    const auto queries = static_cast<double>(shape.q_len);
    const double bits = shape.activation_bits;
    const Encoding encoding = forward_.result.type.encoding;
    const double times = backward_ ? 2 : 1;
    total_.add(
        call_.time_of(GemmShape{heads, queries, shape.kv_len, shape.head_columns, encoding, bits, bits}),
        times);
    total_.add(
        call_.time_of(GemmShape{heads, queries, shape.value_columns, shape.kv_len, encoding, bits, bits}),
        times);
    pass((eager_ ? 10 : 3) * heads * queries * static_cast<double>(shape.kv_len) * bits / 8, eager_ ? 4 : 1);
  }

  // The statistics, or their gradients, take a pass before the one that writes.
  void batch_norm() {
    const double result = bytes_of(operation_.outputs[0]);
    pass((backward_ ? 5 : 3) * result, 2,
         share(&EngineConstants::batch_norm_share) / share(&EngineConstants::training_pass_share));
  }

  void loss() {
    if (operation_.weight == no_tensor) {
      // Eager: a cast and the log-softmax; backward, a fill, the gradient of each.
      return eager_ ? pass(operand_bytes() + 2 * bytes_of(operation_.inputs[backward_ ? 1 : 0]), 3)
                    : pass(operand_bytes());
    }
    const Tensor& head = graph_.tensors[operation_.weight];
    const double bits = call_.result.type.bits();
    const GemmShape shape{
        1,   static_cast<double>(call_.rows), head.rows, head.columns, head.type.encoding, head.type.bits(),
        bits};
    product(shape, Duty::forward);
    pass(3 * shape.m * static_cast<double>(head.rows) * bits / 8);
    product(shape, Duty::backward);
    if (graph_.tensors[operation_.outputs.back().tensor].role == Role::gradient)
      product(shape, Duty::weight_gradient);
  }

  // A table's gradient is dense, so it is cleared before the rows are added to it.
  void lookup() {
    if (!backward_) return pass(2 * bytes_of(operation_.outputs[0]));
    const bool adds = operation_.inputs.back() == operation_.outputs.back();
    const double tables = (eager_ || !adds ? 1 : 0) + (eager_ && adds ? 3 : 0);
    pass(3 * bytes_of(operation_.inputs[0]) + tables * bytes_of(operation_.outputs[0]), 2);
  }

  void update() {
    const bool composed =
        eager_ && call_.gpu != nullptr && call_.schedule.training->optimizer >= Optimizer::adam;
    const bool framework_on_cpu = call_.gpu == nullptr && !call_.machine.device;
    // States that are pinned for a GPU lie in the memory of its socket.
    const int sockets = call_.machine.gpus.empty() ? 1 : call_.machine.cpu.sockets;
    pass(operand_bytes() * (composed ? eager_adam_passes : 1), 1,
         framework_on_cpu ? call_.machine.engine.cpu_update_share / sockets : 1);
  }

  std::optional<Composite> composite() const {
    const Operation& origin = forward_.operation;
    if (!eager_ || origin.kind != operation_.kind) return {};
    if (origin.kind == Kind::rms_norm) return backward_ ? rms_norm_backward : rms_norm_forward;
    if (origin.kind == Kind::rotary) return backward_ ? rotary_backward : rotary_forward;
    if (origin.kind != Kind::activate) return {};
    if (origin.inputs.size() > 1) return backward_ ? gated_backward : gated_forward;
    if (origin.attributes.activation != Activation::gelu_tanh) return {};
    return backward_ ? tanh_gelu_backward : tanh_gelu_forward;
  }

  void streams() {
    const std::optional<Composite> parts = composite();
    if (!parts) return pass(operand_bytes());
    const std::vector<Operand>& results = forward_.operation.outputs;
    const double keys = operation_.kind == Kind::rotary ? bytes_of(results[1]) : 0;
    pass(parts->results * (bytes_of(results[0]) + keys), parts->kernels);
  }

  const KernelCall& call_;
  /// Of the operation's origin, or of itself if it has none.
  const KernelCall& forward_;
  const Operation& operation_;
  const Graph& graph_;
  bool eager_;
  bool backward_;
  Kernels total_{.launches = 0};
};

}  // namespace

Kernels training_kernels(const KernelCall& call) {
  const Step origin{.stream = call.step.stream,
                    .operation = call.operation.origin >= 0 ? call.operation.origin : call.step.operation};
  // Every micro-batch starts at position 0.
  return TrainingKernels(call, {call.schedule, call.machine, call.phase, origin, 0}).kernels();
}

std::vector<double> operation_seconds(const Schedule& schedule, const Machine& machine, std::int64_t tokens) {
  Schedule trial = schedule;
  trial.streams = {{machine.gpus.empty() ? StreamKind::cpu : StreamKind::gpu}};
  const Phase phase{{"train", 1, tokens}};
  std::vector<double> seconds(schedule.graph->operations.size());
  for (std::int32_t index = 0; index < std::ssize(seconds); ++index)
    seconds[index] = training_kernels({trial, machine, phase, {.operation = index}, 0}).time.seconds;
  return seconds;
}

}  // namespace spillcast
