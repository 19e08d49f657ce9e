#include <optional>

#include "executor/kernel_terms.hpp"
#include "executor/run/bound_step.hpp"

namespace spillcast {
namespace {

class Arguments {
 public:
  explicit Arguments(const BoundStep& bound)
      : bound_(bound),
        graph_(*bound.schedule.graph),
        operation_(bound.schedule.operation_of(bound.step)),
        set_(operation_.attributes),
        sequences_(bound.schedule.batch.sequences_in(bound.step.slice)),
        tokens_(bound.phase.tokens),
        past_(bound.phase.past(bound.iteration)) {}

  /// None for the kinds that only a network has.
  std::optional<kernels::Kernel> kernel() const {
    using namespace kernels;
    switch (operation_.kind) {
      case OperationKind::embed:
        return Embed{gathered() ? nullptr : indices_in(0), weight(), set_.scale, out(0)};
      case OperationKind::add_positions:
        return AddPositions{in(0), weight(), gathered() ? 0 : past_ + set_.position_offset, tokens_, out(0)};
      case OperationKind::layer_norm:
      case OperationKind::rms_norm:
        return Norm{in(0),        weight(),
                    bias(),       weight_tensor().columns,
                    set_.epsilon, operation_.kind == OperationKind::layer_norm,
                    out(0)};
      case OperationKind::matmul: return matmul();
      case OperationKind::rotary:
        return Rotary{
            in(0),  in(1), bound_.rotary_frequencies, set_.head_columns, set_.rotary_columns, past_, tokens_,
            out(0), out(1)};
      case OperationKind::attention: return attention();
      case OperationKind::activate:
        return Activate{in(0), operation_.inputs.size() > 1 ? in(1) : Input{}, function_of(set_.activation),
                        out(0)};
      case OperationKind::add: return Add{in(0), in(1), out(0)};
      case OperationKind::route: return Route{in(0), set_.normalize_shares, indices_out(0), out(1)};
      case OperationKind::expert_matmul:
        return ExpertMatmul{in(0),    indices_in(1),           set_.experts_used, weight_tensor().experts,
                            weight(), weight_tensor().columns, gathered(),        out(0)};
      case OperationKind::mix_experts: return MixExperts{in(0), in(1), out(0)};
      case OperationKind::last_token: return LastToken{in(0), out(0)};
      case OperationKind::argmax: return Argmax{last_rows(in(0)), indices_out(0)};
      default: return std::nullopt;
    }
  }

 private:
  std::byte* read(std::size_t index) const { return bound_.read(index); }
  std::byte* written(std::size_t index) const { return bound_.written(index); }
  kernels::Input in(std::size_t index) const { return bound_.in(index); }
  kernels::Output out(std::size_t index) const { return bound_.out(index); }
  const std::int32_t* indices_in(std::size_t index) const {
    return reinterpret_cast<const std::int32_t*>(read(index));
  }
  std::int32_t* indices_out(std::size_t index) const {
    return reinterpret_cast<std::int32_t*>(written(index));
  }

  const Tensor& weight_tensor() const { return graph_.tensors[operation_.weight]; }
  bool gathered() const { return bound_.phase.reads(bound_.step)[operation_.inputs.size()].gathered; }
  kernels::Weights weight() const {
    return {read(operation_.inputs.size()), precision_of(weight_tensor().type)};
  }

  /// A tile takes the part of the bias that goes with its rows.
  kernels::Weights bias() const {
    if (operation_.bias == no_tensor) return {};
    const DataType& type = graph_.tensors[operation_.bias].type;
    return {read(operation_.inputs.size() + 1) + type.bytes_of(bound_.step.tile.first_row),
            precision_of(type)};
  }

  kernels::Matmul matmul() const {
    kernels::Output y = out(0);
    if (const Tile& tile = bound_.step.tile; tile.rows > 0)
      y = {y.data + tile.first_row, y.rows, tile.rows, y.stride};
    return {in(0), weight(), bias(), set_.transposed, y};
  }

  kernels::Attention attention() const {
    kernels::Attention attention{.q = in(0),
                                 .k = in(1),
                                 .v = in(2),
                                 .tokens = tokens_,
                                 .head_columns = set_.head_columns,
                                 .window = set_.window,
                                 .scale = set_.scale,
                                 .y = out(0)};
    if (operation_.cache == no_tensor) return attention;
    const Tensor& cache = graph_.tensors[operation_.cache];
    attention.cache = written(1);
    attention.cache_precision = precision_of(cache.type);
    attention.slots = bound_.phase.writes(bound_.step)[1].bytes / cache_row_bytes(cache, sequences_);
    attention.past = past_;
    return attention;
  }

  kernels::Input last_rows(const kernels::Input& x) const {
    const std::int64_t each = x.rows / sequences_;
    return {x.row(each - 1), sequences_, x.columns, x.stride * each};
  }

  const BoundStep& bound_;
  const Graph& graph_;
  const Operation& operation_;
  const Attributes& set_;
  std::int64_t sequences_;
  std::int64_t tokens_;
  std::int64_t past_;
};

}  // namespace

Compute compute_of(const BoundStep& bound) {
  if (bound.schedule.operation_of(bound.step).duty <= Duty::recompute) {
    if (const std::optional<kernels::Kernel> kernel = Arguments(bound).kernel()) return {*kernel};
  }
  return network_compute_of(bound);
}

}  // namespace spillcast
