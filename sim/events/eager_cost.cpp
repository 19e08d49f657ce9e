#include "sim/events/eager_cost.hpp"

#include <algorithm>
#include <utility>

namespace spillcast {
namespace {

// Bytes moved for each 16-bit value, counted from the operators that the programs call.

/// Two shifts or masks and two strided copies unpack it (5), and a division and an addition scale it (8).
constexpr double expansion_bytes = 13;
/// Minimum, maximum, subtraction, scaling, clamp, rounding, cast and packing.
constexpr double compression_bytes = 26;
/// A cast to fp32, square, mean, product, cast back and product, against 4 for one kernel.
constexpr double rms_norm_bytes = 36;

class Eager {
 public:
  explicit Eager(const KernelCall& call)
      : call_(call),
        traits_(call.schedule.execution.eager),
        constants_(call.machine.engine),
        flexgen_(call.schedule.execution.library == KernelLibrary::flexgen) {}

  Kernels kernels() {
    switch (call_.operation.kind) {
      case OperationKind::matmul:
      case OperationKind::expert_matmul: product(); break;
      case OperationKind::attention: call_.gpu != nullptr ? gpu_attention() : cpu_attention(); break;
      case OperationKind::rms_norm: passes(rms_norm_bytes / 4, 8); break;
      // For queries and for keys: two products, a negation, a concatenation and a sum.
      case OperationKind::rotary: passes(5, 10); break;
      case OperationKind::activate:
        call_.operation.inputs.size() > 1 ? passes(10.0 / 6, 2) : passes(1, 1);
        break;
      // Softmax, top-k, normalising, and finding each expert's tokens.
      case OperationKind::route: passes(4, 10); break;
      default: passes(1, 1);
    }
    const TensorId weight = call_.operation.weight;
    if (weight == no_tensor) return total_;
    if (expands(tensor(weight))) expand(static_cast<double>(tensor(weight).values()));
    // Calling a module and looking up its weights cost about what two operators do.
    total_.launches += flexgen_ ? 0 : 2;
    return total_;
  }

 private:
  const Tensor& tensor(TensorId id) const { return call_.schedule.graph->tensors[id]; }
  bool expands(const Tensor& weight) const { return traits_.expands_weights && !weight.type.is_plain(); }

  void add(const KernelTime& time, double count = 1, double share = 1) { total_.add(time, count, share); }

  /// `count` kernels that together move `times` what one fused kernel would.
  void passes(double times, double count) {
    ElementwiseShape shape = call_.elementwise();
    shape.bytes *= times / count;
    shape.reduces &= count == 1;
    add(call_.time_of(shape), count);
  }

  /// Kernels that broadcast or stride, and so cannot use wide loads.
  void strided_passes(double bytes, double count) {
    const double share =
        call_.gpu != nullptr ? constants_.strided_kernel_share : constants_.cpu_operator_share;
    add(call_.time_of(ElementwiseShape{.rows = 1, .columns = 1, .bytes = bytes / count}), count, share);
  }

  void expand(double values) { strided_passes(expansion_bytes * values, 6); }

  void product() {
    GemmShape shape = call_.gemm();
    if (expands(tensor(call_.operation.weight))) {
      shape.weights = Encoding::fp16;
      shape.weight_bits = 16;
    }
    // Experts are modules, called one by one, each with its own selection and scatter of rows.
    const double modules = std::exchange(shape.batch, 1);
    add(call_.sustained_time_of(shape), modules);
    if (call_.operation.kind == OperationKind::expert_matmul) total_.launches += 4 * modules;
  }

  static double cached_values(const AttentionShape& shape) {
    const std::int64_t positions =
        shape.window > 0 ? std::min(shape.kv_len, shape.window + shape.q_len) : shape.kv_len;
    return static_cast<double>(shape.batch * shape.kv_heads) *
           static_cast<double>(positions * (shape.head_columns + shape.cached_value_columns));
  }

  void gpu_attention() {
    AttentionShape shape = call_.attention();
    const double cached = cached_values(shape);
    const double value_bytes = shape.activation_bits / 8;
    if (shape.kv_bits < 16 && traits_.expands_weights) {
      if (call_.phase.has_past()) expand(cached);
      strided_passes(compression_bytes * cached * shape.q_len / shape.kv_len, 24);
    }
    // transformers appends by concatenating, which copies the whole cache.
    if (!flexgen_ && call_.phase.has_past())
      add(call_.time_of(ElementwiseShape{1, 1, cached * value_bytes}), 2);
    if (traits_.repeats_kv_heads && shape.heads > shape.kv_heads) {
      strided_passes(cached * value_bytes * (1 + static_cast<double>(shape.heads) / shape.kv_heads), 2);
      shape.kv_heads = shape.heads;
    }
    // Four views cost the host about what an operator does. transformers also has masks and a cache to tend.
    total_.launches += flexgen_ ? 4 : 10;
    call_.schedule.plain_attention ? plain_attention(shape) : add(call_.time_of(shape));
  }

  // Two batched products over every score, masked or not, with passes over the scores between them.
  void plain_attention(const AttentionShape& shape) {
    const auto heads = static_cast<double>(shape.batch * shape.heads);
    const auto queries = static_cast<double>(shape.q_len);
    const double bits = shape.activation_bits;
    const Encoding encoding = call_.result.type.encoding;
    add(call_.time_of(GemmShape{heads, queries, shape.kv_len, shape.head_columns, encoding, bits, bits}));
    add(call_.time_of(GemmShape{heads, queries, shape.value_columns, shape.kv_len, encoding, bits, bits}));
    // FlexGen masks and takes the softmax. transformers also scales or clamps, and goes through fp32.
    const double scores = heads * queries * static_cast<double>(shape.kv_len) * bits / 8;
    strided_passes((flexgen_ ? 4 : 10) * scores, flexgen_ ? 2 : 4);
    // Queries are scaled, and with keys, values and the result put in the order of heads.
    strided_passes(10 * heads * queries * static_cast<double>(shape.head_columns) * bits / 8,
                   shape.q_len == 1 ? 3 : 5);
  }

  // The products read fp32, into which a narrower cache is first converted.
  void cpu_attention() {
    const AttentionShape shape = call_.attention();
    const double group = static_cast<double>(shape.heads) / static_cast<double>(shape.kv_heads);
    double bytes = 4 * (group > 1 && traits_.repeats_kv_heads ? 1 + 2 * group : 1);
    if (shape.kv_bits < 32) bytes += shape.kv_bits < 16 ? 2 * expansion_bytes : shape.kv_bits / 8 + 4;
    if (shape.q_len > 1) return add(call_.tuned_time());
    strided_passes(bytes * cached_values(shape), 20);
  }

  const KernelCall& call_;
  const EagerTraits& traits_;
  const EngineConstants& constants_;
  bool flexgen_;
  Kernels total_{.launches = 0};
};

}  // namespace

Kernels eager_kernels(const KernelCall& call) {
  return Eager(call).kernels();
}

}  // namespace spillcast
