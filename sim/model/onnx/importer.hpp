#pragma once

#include <unordered_map>

#include "sim/model/onnx/onnx_file.hpp"

namespace spillcast::onnx {

/// What is known of one of the file's tensors before anything runs.
struct Symbol {
  /// With the batch, as the file has it.
  Extents shape;
  /// Set where it depends on the samples' values. Otherwise it is a constant.
  TensorId tensor = no_tensor;
  /// Of a small constant.
  std::optional<Numbers> numbers;
  bool is_integer = false;
  /// A constant's name, where its values lie if they are in a file, and whether they lie transposed.
  std::string name;
  const Constant* stored = nullptr;
  bool transposed = false;
  /// The activation of which this is the sigmoid.
  TensorId sigmoid_of = no_tensor;
  /// It comes straight from a product, with no view between.
  bool is_product = false;
  /// A zero that was expanded, as an exporter writes for a bias that is not there.
  bool is_blank = false;

  bool flows() const { return tensor != no_tensor; }
  std::int64_t rank() const { return std::ssize(shape); }
};

/// The state of a walk over a file's nodes, as the rule for one operator sees it. Every accessor throws bad
/// input that names the node.
class Importer {
 public:
  NetworkWriter network;
  /// The size of the input's first axis in the file, or 1 where that is left open.
  std::int64_t batch = 1;
  std::unordered_map<std::string, Symbol> symbols;
  /// How many nodes and outputs read each name.
  std::unordered_map<std::string, int> readers;
  /// By the names that the graph's weights have.
  std::unordered_map<std::string, const Constant*> weights;
  const Node* node = nullptr;

  Error invalid(const std::string& cause) const;
  void require(bool holds, const char* cause) const;

  bool has_input(std::size_t index) const;
  const Symbol& input(std::size_t index) const;
  std::vector<const Symbol*> inputs() const;

  /// A setting that older operator sets give as an attribute, and newer ones as the input of that `index`.
  std::optional<Numbers> numbers(std::string_view name, std::optional<std::size_t> index = {}) const;
  /// The same, held within 2^40 either way.
  std::optional<Extents> integers(std::string_view name, std::optional<std::size_t> index = {}) const;
  Extents required_integers(std::string_view name, std::optional<std::size_t> index = {}) const;
  std::int64_t integer(std::string_view name, std::int64_t otherwise) const;
  double number(std::string_view name, double otherwise) const;
  std::string text(std::string_view name) const;
  /// Counts a negative one from the end.
  std::size_t axis(std::int64_t given, std::int64_t rank) const;

  Extents sample_shape(const Extents& shape) const;
  Feature feature(const Symbol& symbol) const;
  /// Enters a constant as a weight of that many values. Exporters store equal vectors once, so one that
  /// another `owner` has used becomes a weight of its own.
  std::string weight(const Symbol& symbol, std::int64_t values, const std::string& owner = {});

  /// Checks that a shape which a rule has worked out is within the limits.
  const Extents& checked(const Extents& shape) const;
  void give(Symbol result, std::size_t output = 0);
  void give(const Feature& result, const Extents& shape) { give(Symbol{shape, result.tensor}); }
  /// The result of one pass over the operands, or a constant if they all are.
  Symbol stream(const std::vector<const Symbol*>& operands, const Extents& shape);

 private:
  std::unordered_map<std::string, std::string> owners_;
};

struct Rule {
  std::string_view type;
  void (*apply)(Importer&);
};

/// Operators with weights or windows.
std::span<const Rule> layer_rules();
/// Operators that work value by value, or reduce.
std::span<const Rule> arithmetic_rules();
/// Operators that make constants, or views that cost nothing.
std::span<const Rule> shape_rules();
/// Operators that copy values to other places.
std::span<const Rule> movement_rules();

/// The values of a small tensor of that shape, each given by `value_at(its index along each axis)`.
template <class ValueAt>
std::optional<Numbers> tabulate(const Extents& shape, ValueAt value_at) {
  const std::int64_t count = values_in(shape);
  if (count > most_known_values) return {};
  Numbers numbers(count);
  Extents place(shape.size());
  for (double& number : numbers) {
    number = value_at(place);
    for (std::size_t axis = shape.size(); axis-- > 0 && ++place[axis] == shape[axis];) place[axis] = 0;
  }
  return numbers;
}

Symbol symbol_of(const Constant& constant);
/// A known constant's value at the last axes of `place`. An axis of one value is broadcast.
double number_at(const Symbol& constant, const Extents& place);
/// The same values in the same order, with another shape.
Symbol viewed_as(Symbol x, Extents shape);
/// The shape to which both are broadcast.
Extents broadcast(const Importer& in, const Extents& a, const Extents& b);

}  // namespace spillcast::onnx
