#include <algorithm>
#include <optional>
#include <utility>

#include "sim/model/training/derivation.hpp"

namespace spillcast::derivation {
namespace {

using Kind = OperationKind;

/// A fused loss scores the tokens in this many chunks, and holds the logits of one.
constexpr std::int64_t loss_chunks = 16;

/// What has reached one activation from its readers so far.
struct Inflow {
  std::optional<Operand> whole;
  /// From readers of only some of its columns.
  std::vector<Operand> parts;
  std::int32_t made = 0;
};

/// Reverse-mode differentiation: each forward operation, last first, turns the gradients of its results
/// into those of its inputs and weights.
class Backward {
 public:
  explicit Backward(Draft& draft)
      : draft_(draft), operations_(draft.graph.operations), inflows_(draft.graph.tensors.size()) {}

  void derive() {
    const Operation& head = operations_.back();
    const bool fuses_head = !draft_.eager() && head.kind == Kind::matmul &&
                            head.outputs[0].tensor == draft_.graph.logits &&
                            draft_.tensor(head.outputs[0]).per == Rows::token;
    const auto last = static_cast<std::int32_t>(operations_.size()) - (fuses_head ? 2 : 1);
    fuses_head ? fuse_head_and_loss() : add_losses();
    for (origin_ = last; origin_ > 0; --origin_) differentiate();
  }

 private:
  Operand labels() const { return operations_.front().outputs[1]; }
  bool wanted(const Operand& x) const { return draft_.needs_gradient[x.tensor]; }

  Operand new_gradient(const Operand& x) {
    const std::int32_t number = inflows_[x.tensor].made++;
    const std::string name = "d " + draft_.tensor(x).name + (number > 0 ? " #" + std::to_string(number) : "");
    return draft_.activation(name, x, x.columns, draft_.tensor(x).type);
  }

  Operation derived(const std::string& suffix, std::vector<Operand> inputs,
                    Duty duty = Duty::backward) const {
    const Operation& forward = operations_[origin_];
    return {.name = forward.name + " " + suffix,
            .kind = forward.kind,
            .layer = forward.layer,
            .inputs = std::move(inputs),
            .attributes = forward.attributes,
            .duty = duty,
            .origin = origin_};
  }

  Operand combine(Kind kind, const Operand& x, std::vector<Operand> gradients) {
    Operation sum = derived("sum " + std::to_string(sums_++), std::move(gradients));
    sum.kind = kind;
    sum.outputs = {new_gradient(x)};
    return operations_.emplace_back(std::move(sum)).outputs[0];
  }

  void flow_to(const Operand& x, const Operand& gradient) {
    Inflow& inflow = inflows_[x.tensor];
    if (x.columns < draft_.tensor(x).columns) return inflow.parts.push_back(gradient);
    inflow.whole = inflow.whole ? combine(Kind::add, x, {gradient, *inflow.whole}) : gradient;
  }

  std::optional<Operand> gradient_of(const Operand& y) {
    Inflow& inflow = inflows_[y.tensor];
    // A few at a time, since a step has only so many ranges.
    constexpr std::ptrdiff_t most_joined = 8;
    while (!inflow.parts.empty()) {
      const auto from = inflow.parts.end() - std::min(most_joined, std::ssize(inflow.parts));
      std::vector<Operand> joined(from, inflow.parts.end());
      inflow.parts.erase(from, inflow.parts.end());
      if (inflow.whole) joined.push_back(*inflow.whole);
      inflow.whole = combine(Kind::elementwise, y, std::move(joined));
    }
    return inflow.whole;
  }

  void add_weight_gradients(Operation& operation, TensorId weight, TensorId bias) {
    std::optional<bool> first;
    for (const TensorId id : {weight, bias}) {
      if (!draft_.trains(id)) continue;
      if (!first) first = draft_.gradient_of[id] == no_tensor;
      if (draft_.gradient_of[id] == no_tensor) {
        const Tensor like = draft_.graph.tensors[id];
        const Operand made = draft_.fixed("d " + like.name, Role::gradient, id, like.columns, like.type);
        draft_.gradient_of[id] = made.tensor;
      }
      operation.outputs.push_back(draft_.whole(draft_.gradient_of[id]));
      if (draft_.recipe.accumulates || !*first) operation.inputs.push_back(operation.outputs.back());
    }
    operation.opens_sums = first.value_or(false);
  }

  Operation loss_of(const Operand& x, Kind kind, std::string name) const {
    return {.name = std::move(name),
            .kind = kind,
            .layer = operations_.back().layer,
            .inputs = {x, labels()},
            .attributes = {.scale = 1 / static_cast<float>(draft_.recipe.loss_rows)}};
  }

  Operand losses() { return draft_.activation("losses", labels(), 1, types::fp32); }

  void fuse_head_and_loss() {
    const Operation head = operations_.back();
    const Operand& logits = head.outputs[0];
    Operation loss = loss_of(head.inputs[0], Kind::cross_entropy, "loss");
    loss.weight = head.weight;
    loss.bias = head.bias;
    loss.outputs = {new_gradient(head.inputs[0]), losses(),
                    draft_.activation("chunk of logits", logits, ceil_div(logits.columns, loss_chunks),
                                      draft_.tensor(logits).type)};
    add_weight_gradients(loss, head.weight, head.bias);
    flow_to(head.inputs[0], loss.outputs[0]);
    operations_.back() = std::move(loss);
  }

  // A detector has several results, each with a loss that only streams it.
  void add_losses() {
    std::vector<bool> read(inflows_.size());
    for (const Operation& operation : operations_) {
      for (const Operand& input : operation.inputs) read[input.tensor] = true;
    }
    const std::size_t forward_count = operations_.size();
    for (std::size_t index = 1; index < forward_count; ++index) {
      const Operand y = operations_[index].outputs[0];
      if (read[y.tensor] || y.tensor == draft_.graph.logits || !wanted(y)) continue;
      Operation loss = loss_of(y, Kind::elementwise, "loss of " + draft_.tensor(y).name);
      loss.outputs = {new_gradient(y)};
      flow_to(y, operations_.emplace_back(std::move(loss)).outputs[0]);
    }
    add_cross_entropy(draft_.whole(draft_.graph.logits));
  }

  void add_cross_entropy(const Operand& logits) {
    const Operand gradient = new_gradient(logits);
    Operation loss = loss_of(logits, Kind::cross_entropy, "loss");
    loss.outputs = {gradient, losses()};
    origin_ = static_cast<std::int32_t>(operations_.size());
    operations_.push_back(std::move(loss));
    if (draft_.eager()) {
      // Autograd saves the log-softmax in fp32, and goes back through two more tensors of that size.
      const Operand saved = draft_.activation("log-softmax", logits, logits.columns, types::fp32);
      operations_.back().outputs[0] = saved;
      Operation back = derived("backward", {labels(), saved});
      const std::int64_t wide = draft_.tensor(logits).type == types::fp32 ? 1 : 2;
      back.outputs = {gradient,
                      draft_.activation("d log-softmax", logits, wide * logits.columns, types::fp32)};
      operations_.push_back(std::move(back));
    }
    flow_to(logits, gradient);
  }

  void differentiate() {
    const Operation forward = operations_[origin_];
    sums_ = 0;
    std::vector<Operand> reads;
    for (const Operand& y : forward.outputs) {
      if (const std::optional<Operand> dy = gradient_of(y)) reads.push_back(*dy);
    }
    if (reads.empty()) return;
    const Operand dy = reads[0];
    reads.insert(reads.end(), draft_.saved[origin_].begin(), draft_.saved[origin_].end());
    switch (forward.kind) {
      case Kind::concat: return split(forward, dy);
      case Kind::add:
      case Kind::add_positions:
        weights_backward(forward, std::move(reads));
        for (const Operand& x : forward.inputs) {
          if (wanted(x)) flow_to(x, dy);
        }
        return;
      case Kind::embed:
      case Kind::convolve:
      case Kind::matmul:
      case Kind::expert_matmul:
        weights_backward(forward, std::move(reads));
        reads = forward.inputs;
        reads[0] = dy;
        return inputs_backward(forward, std::move(reads), false);
      default: return inputs_backward(forward, std::move(reads), true);
    }
  }

  void weights_backward(const Operation& forward, std::vector<Operand> reads) {
    Operation back = derived("weight gradient", std::move(reads), Duty::weight_gradient);
    add_weight_gradients(back, forward.weight, forward.bias);
    if (!back.outputs.empty()) operations_.push_back(std::move(back));
  }

  void inputs_backward(const Operation& forward, std::vector<Operand> reads, bool with_weights) {
    Operation back = derived("backward", std::move(reads));
    back.weight = forward.weight;
    std::vector<std::pair<Operand, Operand>> flows;
    for (const Operand& x : forward.inputs) {
      // Batch norm's kernel gives dx even where the input is the data itself.
      if (!wanted(x) && (forward.kind != Kind::batch_norm || &x != forward.inputs.data())) continue;
      back.outputs.push_back(new_gradient(x));
      if (wanted(x)) flows.emplace_back(x, back.outputs.back());
    }
    if (with_weights) add_weight_gradients(back, forward.weight, forward.bias);
    if (back.outputs.empty()) return;
    operations_.push_back(std::move(back));
    for (const auto& [x, gradient] : flows) flow_to(x, gradient);
  }

  void split(const Operation& forward, const Operand& dy) {
    std::int64_t first = 0;
    for (const Operand& x : forward.inputs) {
      const Operand part{dy.tensor, std::exchange(first, first + x.columns), x.columns};
      if (!wanted(x)) continue;
      Operation back = derived("backward " + std::to_string(&x - forward.inputs.data()), {part});
      const Operand gradient = new_gradient(x);
      back.outputs = {gradient};
      operations_.push_back(std::move(back));
      flow_to(x, gradient);
    }
  }

  Draft& draft_;
  std::vector<Operation>& operations_;
  /// By tensor of the forward pass.
  std::vector<Inflow> inflows_;
  /// The forward operation in hand, and the sums that were made for it.
  std::int32_t origin_ = 0;
  std::int32_t sums_ = 0;
};

}  // namespace

void add_loss_and_backward(Draft& draft) {
  Backward(draft).derive();
}

}  // namespace spillcast::derivation
