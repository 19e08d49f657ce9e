#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/error.hpp"
#include "sim/model/graph.hpp"

namespace spillcast {

inline constexpr std::size_t max_network_operations = 20'000;
/// The values of one weight.
inline constexpr std::int64_t max_network_weight = 32'000'000'000;
/// A window's size, step, padding or dilation.
inline constexpr std::int64_t max_window = 100'000;

/// The sizes of one sample, outermost first: [channels, height, width] for an image.
using Extents = std::vector<std::int64_t>;

/// Throws bad input past `max_bytes`.
std::int64_t values_in(const Extents& shape);
/// "3 x 224 x 224"
std::string format_extents(const Extents& shape);

/// An activation seen with some shape. Reshaping makes another view of the same tensor.
struct Feature {
  TensorId tensor = no_tensor;
  Extents shape;
};

/// The names of an operation's parameters in a checkpoint. An empty name stands for none.
struct ParameterNames {
  std::string weight;
  std::string bias;
};

struct SlidingWindow {
  Stride down;
  Stride across;
  /// The padding after the last row and column, less that before the first.
  std::int32_t more_below = 0;
  std::int32_t more_right = 0;
  /// A last window that hangs over the edge counts.
  bool rounds_up = false;
};

/// Builds the graph of a network that has one row for each sample, and works out every shape. Each call
/// throws bad input, at the place last given to `begin`, if its operands do not suit it.
class NetworkWriter {
 public:
  /// Names the operations that follow, and the place to blame for them.
  void begin(std::string name, std::string where);
  Error error(const std::string& cause, const std::string& fix) const;

  Feature input(const Extents& shape);
  Feature convolve(const Feature& x, std::int64_t filters, const SlidingWindow& window, std::int64_t groups,
                   const ParameterNames& names);
  /// Timed as a product and a scatter.
  Feature convolve_transposed(const Feature& x, std::int64_t filters, const SlidingWindow& window,
                              std::int64_t groups, const ParameterNames& names);
  /// Over the last axis. A `transposed` weight is stored [inputs, outputs].
  Feature dense(const Feature& x, std::int64_t outputs, const ParameterNames& names, bool transposed = false);
  Feature batch_norm(const Feature& x, float epsilon, const ParameterNames& names,
                     const std::string& running_mean);
  /// Over each run of `run` values.
  Feature layer_norm(const Feature& x, std::int64_t run, float epsilon, const ParameterNames& names);
  /// Of [positions, 3 * width]: queries, keys and values. Every position sees every other.
  Feature attention(const Feature& x, std::int64_t heads);
  Feature pool(OperationKind kind, const Feature& x, const SlidingWindow& window,
               bool counts_padding = false);
  Feature pool_to(OperationKind kind, const Feature& x, std::int64_t height, std::int64_t width);
  Feature activate(const Feature& x, Activation function);
  Feature add(const Feature& a, const Feature& b);
  /// Along the first axis.
  Feature concat(std::span<const Feature> parts);
  /// Work that only streams its operands, and any parameters of `weight_values` each. `what` tells the
  /// user why the executor cannot run it.
  Feature stream(const std::string& what, std::span<const Feature> inputs, const Extents& shape,
                 const ParameterNames& names = {}, std::int64_t weight_values = 0);

  /// Says why the executor cannot run the last operation.
  void cannot_execute(const std::string& what);
  /// Gives the last product a bias, if `x` is its result and it has none.
  bool fold_bias(const Feature& x, const std::string& name, std::int64_t values);

  /// Drops what no output needs, joins several outputs into one, and groups the operations in layers.
  /// Weights have no sizes yet.
  Graph finish(std::span<const Feature> outputs);

 private:
  /// The feature as a tensor whose own shape is that image, which may need a copy.
  Feature as_image(const Feature& x);
  Feature write(OperationKind kind, std::span<const Feature> inputs, const Extents& shape);
  TensorId activation(const std::string& name, const Extents& shape);
  TensorId parameter(const std::string& name, std::int64_t rows, std::int64_t columns,
                     ImageShape filter = {});
  void give_parameters(const ParameterNames& names, std::int64_t rows, std::int64_t columns,
                       std::int64_t bias_values, ImageShape filter = {});
  Extents slide(const Extents& image, const SlidingWindow& window) const;
  void check_groups(std::int64_t channels, std::int64_t filters, std::int64_t groups) const;
  std::string unused_name(const std::string& wanted);
  Operation& last() { return graph_.operations.back(); }

  Graph graph_;
  std::string name_;
  std::string where_;
  /// How many times each name was asked for.
  std::unordered_map<std::string, int> names_;
  std::unordered_map<std::string, TensorId> parameters_;
  /// By the name of an operation.
  std::unordered_map<std::string, std::string> obstacles_;
};

}  // namespace spillcast
