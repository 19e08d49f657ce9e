// sim/model/training/training_graph.hpp lists the operands of each kind and duty.
#include <algorithm>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"
#include "executor/run/bound_step.hpp"

namespace spillcast {
namespace {

using namespace kernels;

class NetworkArguments {
 public:
  explicit NetworkArguments(const BoundStep& bound)
      : bound_(bound),
        graph_(*bound.schedule.graph),
        operation_(bound.schedule.operation_of(bound.step)),
        forward_(operation_.origin < 0 ? operation_ : graph_.operations[operation_.origin]),
        set_(operation_.attributes) {}

  std::vector<Kernel> kernels() const {
    switch (operation_.duty) {
      case Duty::backward: return {backward()};
      case Duty::weight_gradient: return weight_gradients();
      case Duty::update: return {update()};
      default: return forward();
    }
  }

 private:
  std::vector<Kernel> forward() const {
    switch (operation_.kind) {
      case OperationKind::convolve: return {Convolve{convolution(), in(0), weight(), bias(), out(0)}};
      case OperationKind::batch_norm: return {batch_norm()};
      case OperationKind::max_pool:
      case OperationKind::average_pool: return {Pool{window(), pooling(), in(0), out(0)}};
      case OperationKind::concat: return concat();
      case OperationKind::take_batch: return {Assign{in(0), out(0)}, Assign{in(1), out(1)}};
      case OperationKind::cross_entropy:
        return {CrossEntropy{in(0), reinterpret_cast<const std::int32_t*>(bound_.read(1)), set_.scale,
                             written(1), out(0)}};
      default: throw no_kernel();
    }
  }

  Kernel backward() const {
    switch (operation_.kind) {
      case OperationKind::convolve: return ConvolveInputGradient{convolution(), in(0), weight(), out(0)};
      case OperationKind::matmul: return Matmul{in(0), {weight()}, {}, !set_.transposed, out(0)};
      case OperationKind::batch_norm: return batch_norm_gradient();
      case OperationKind::activate: return ReluGradient{in(1), in(0), out(0)};
      case OperationKind::max_pool: return PoolGradient{window(), pooling(), in(1), in(0), out(0)};
      case OperationKind::average_pool: return PoolGradient{window(), pooling(), {}, in(0), out(0)};
      case OperationKind::concat: return Assign{in(0), out(0)};
      case OperationKind::add: return Add{in(0), in(1), out(0)};
      default: throw no_kernel();
    }
  }

  std::vector<Kernel> weight_gradients() const {
    std::vector<Kernel> all;
    const bool convolves = operation_.kind == OperationKind::convolve;
    if (convolves) {
      all.emplace_back(ConvolveWeightGradient{convolution(), in(1), in(0), gradient(0)});
    } else {
      all.emplace_back(
          MatmulWeightGradient{in(set_.transposed ? 0 : 1), in(set_.transposed ? 1 : 0), gradient(0)});
    }
    if (operation_.outputs.size() > 1)
      all.emplace_back(BiasGradient{in(0), convolves ? window().output_plane() : 1, gradient(1)});
    return all;
  }

  std::vector<Kernel> concat() const {
    std::vector<Kernel> parts;
    parts.reserve(operation_.inputs.size());
    Output y = out(0);
    for (std::size_t index = 0; index < operation_.inputs.size(); ++index, y.data += y.columns) {
      y.columns = operation_.inputs[index].columns;
      parts.emplace_back(Assign{in(index), y});
    }
    return parts;
  }

  BatchNorm batch_norm() const {
    BatchNorm norm{in(0), plane(), weight(), bias(), set_.epsilon, graph_.trains()};
    norm.y = out(0);
    if (norm.training) {
      norm.statistics = written(1);
      if (operation_.duty == Duty::forward) norm.running = written(2);
    } else {
      norm.running = read(operation_.inputs.size() + 2);
    }
    return norm;
  }

  BatchNormGradient batch_norm_gradient() const {
    return {in(1), in(0), plane(), weight(), read(2), gradient(1), gradient(2), out(0)};
  }

  /// With PyTorch's defaults.
  Update update() const {
    const std::size_t states = operation_.outputs.size() - 1;
    double rate = bound_.schedule.training.value().learning_rate;
    Update step{graph_.tensors[operation_.outputs[0].tensor].values(), read(0), written(0)};
    if (states > 0) step.first_moment = written(1);
    if (states > 1) {
      const auto count = static_cast<double>(bound_.clock.step);
      step.second_moment = written(2);
      step.second_correction = static_cast<float>(1 / std::sqrt(1 - std::pow(0.999, count)));
      rate /= 1 - std::pow(0.9, count);
    }
    step.rate = static_cast<float>(rate);
    return step;
  }

  Gradient gradient(std::size_t output) const {
    const bool sums =
        std::ranges::count(operation_.inputs, operation_.outputs[output].tensor, &Operand::tensor) > 0;
    return {written(output), sums && !(operation_.opens_sums && bound_.clock.first_pass)};
  }

  const Tensor& forward_x() const { return graph_.tensors[forward_.inputs[0].tensor]; }
  const Tensor& forward_y() const { return graph_.tensors[forward_.outputs[0].tensor]; }
  std::int64_t plane() const { return forward_x().columns / graph_.tensors[operation_.weight].columns; }

  Window window() const {
    const auto axis = [](std::int32_t inputs, std::int32_t outputs, const Stride& stride) {
      return Axis{inputs, outputs, stride.size, stride.step, stride.padding, stride.dilation};
    };
    const ImageShape& x = forward_x().image;
    const ImageShape& y = forward_y().image;
    return {axis(x.height, y.height, set_.down), axis(x.width, y.width, set_.across)};
  }

  Convolution convolution() const {
    return {window(), set_.groups, forward_x().image.channels / set_.groups,
            forward_y().image.channels / set_.groups};
  }

  Pooling pooling() const {
    if (operation_.kind == OperationKind::max_pool) return Pooling::max;
    return set_.counts_padding ? Pooling::average_with_padding : Pooling::average;
  }

  Input in(std::size_t index) const { return bound_.in(index); }
  Output out(std::size_t index) const { return bound_.out(index); }
  float* read(std::size_t index) const { return reinterpret_cast<float*>(bound_.read(index)); }
  float* written(std::size_t index) const { return reinterpret_cast<float*>(bound_.written(index)); }
  const float* weight() const { return read(operation_.inputs.size()); }
  const float* bias() const {
    return operation_.bias == no_tensor ? nullptr : read(operation_.inputs.size() + 1);
  }

  Error no_kernel() const {
    return bad_input(printable(operation_.name), "the executor has no kernel for this operation",
                     "It can be predicted but not run.");
  }

  const BoundStep& bound_;
  const Graph& graph_;
  const Operation& operation_;
  /// The operation that this one repeats or differentiates, or itself.
  const Operation& forward_;
  const Attributes& set_;
};

}  // namespace

Compute network_compute_of(const BoundStep& bound) {
  const std::vector<Kernel> all = NetworkArguments(bound).kernels();
  return {.kernel = all.front(), .more = {all.begin() + 1, all.end()}};
}

}  // namespace spillcast
