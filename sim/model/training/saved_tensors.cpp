#include <utility>

#include "sim/model/network/network.hpp"
#include "sim/model/training/derivation.hpp"

namespace spillcast::derivation {
namespace {

using Kind = OperationKind;

/// What one operation leaves for its backward pass. The eager cases follow autograd's formulas for the
/// operators that torchvision's and transformers' models call.
class Saver {
 public:
  Saver(Draft& draft, Operation& operation)
      : draft_(draft), operation_(operation), x_(operation.inputs[0]), y_(operation.outputs[0]) {}

  std::vector<Operand> saved() && {
    switch (operation_.kind) {
      case Kind::matmul:
      case Kind::convolve:
        if (draft_.trains(operation_.weight)) saved_ = {x_};
        break;
      case Kind::expert_matmul:
        saved_ = {operation_.inputs.begin() + (draft_.trains(operation_.weight) ? 0 : 1),
                  operation_.inputs.end()};
        break;
      case Kind::embed:
      case Kind::mix_experts:
      case Kind::elementwise: saved_ = operation_.inputs; break;
      case Kind::route: saved_ = {x_, y_}; break;
      case Kind::layer_norm:
      case Kind::rms_norm: norm(); break;
      case Kind::batch_norm: batch_norm(); break;
      case Kind::attention: attention(); break;
      case Kind::activate: activate(); break;
      case Kind::max_pool:
        saved_ = {x_};
        if (draft_.eager()) keep("indices", 2 * y_.columns, types::int32);  // of 64 bits each
        break;
      default: break;
    }
    return std::move(saved_);
  }

 private:
  DataType type() const { return draft_.tensor(y_).type; }

  void keep(const char* suffix, std::int64_t columns, DataType as) {
    saved_.push_back(draft_.activation(draft_.tensor(y_).name + " " + suffix, y_, columns, as));
    operation_.outputs.push_back(saved_.back());
  }

  void norm() {
    const std::int64_t runs = x_.columns / draft_.graph.tensors[operation_.weight].columns;
    const bool composed = draft_.eager() && operation_.kind == Kind::rms_norm;
    if (composed && type() != types::fp32) {
      keep("in fp32", x_.columns, types::fp32);
    } else {
      saved_ = {x_};
    }
    keep("statistics", (operation_.kind == Kind::layer_norm ? 2 : 1) * runs, types::fp32);
    if (composed && draft_.trains(operation_.weight)) keep("unscaled", x_.columns, type());
  }

  void batch_norm() {
    const std::int64_t channels = draft_.graph.tensors[operation_.weight].values();
    const Operand statistics = draft_.add({.name = draft_.tensor(y_).name + " statistics",
                                           .type = types::fp32,
                                           .layer = operation_.layer,
                                           .per = Rows::fixed,
                                           .columns = channels,
                                           .rows = 2,
                                           .bytes = types::fp32.bytes_of(2 * channels)});
    saved_ = {x_, statistics};
    operation_.outputs.push_back(statistics);
    if (operation_.cache == no_tensor) return;
    const Operand running = draft_.whole(std::exchange(operation_.cache, no_tensor));
    operation_.inputs.push_back(running);
    operation_.outputs.push_back(running);
  }

  void attention() {
    saved_ = operation_.inputs;
    const std::int64_t positions = positions_in_row(draft_.graph, operation_);
    const std::int64_t queries = positions * operation_.attributes.heads;
    if (!draft_.recipe.plain_attention) {
      saved_.push_back(y_);
      return keep("log sums", queries, types::fp32);
    }
    const std::int64_t scores = checked_product(queries, positions * draft_.recipe.tokens);
    keep("scores", scores, type());
    if (draft_.eager() && type() != types::fp32) keep("scores in fp32", scores, types::fp32);
  }

  void activate() {
    const Activation function = operation_.attributes.activation;
    const bool gated = operation_.inputs.size() > 1;
    saved_ = function == Activation::relu && !gated ? std::vector{y_} : operation_.inputs;
    if (!draft_.eager()) return;
    if (gated) return keep("gate", y_.columns, type());
    // GPT-2's form is written out in Python, which saves x / 2, the tanh, and the tanh plus one.
    if (function == Activation::gelu_tanh) keep("factors", 3 * y_.columns, type());
  }

  Draft& draft_;
  Operation& operation_;
  Operand x_;
  Operand y_;
  std::vector<Operand> saved_;
};

}  // namespace

void save_for_backward(Draft& draft) {
  draft.saved.reserve(draft.graph.operations.size());
  for (Operation& operation : draft.graph.operations) draft.saved.push_back(Saver(draft, operation).saved());
}

}  // namespace spillcast::derivation
