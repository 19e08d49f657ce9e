#include <algorithm>
#include <cmath>

#include "sim/model/onnx/importer.hpp"

namespace spillcast::onnx {
namespace {

/// The arithmetic that exporters do on shapes. Empty for an operator that they do not use so.
std::optional<double> evaluate(const Importer& in, const Numbers& x, bool on_integers) {
  const std::string& type = in.node->type;
  const double a = x.front();
  const double b = x.back();
  if (type == "Add") return a + b;
  if (type == "Sub") return a - b;
  if (type == "Mul") return a * b;
  if (type == "Div" && b != 0) return on_integers ? std::trunc(a / b) : a / b;
  if (type == "Mod" && b != 0)
    return in.integer("fmod", 0) != 0 ? std::fmod(a, b) : a - b * std::floor(a / b);
  if (type == "Pow") return std::pow(a, b);
  if (type == "Min") return std::ranges::min(x);
  if (type == "Max") return std::ranges::max(x);
  if (type == "Neg") return -a;
  if (type == "Abs") return std::abs(a);
  if (type == "Sqrt") return std::sqrt(a);
  if (type == "Floor") return std::floor(a);
  if (type == "Ceil") return std::ceil(a);
  if (type == "Equal") return a == b;
  if (type == "Less") return a < b;
  if (type == "Greater") return a > b;
  if (type == "Not") return a == 0;
  if (type == "And") return a != 0 && b != 0;
  if (type == "Or") return a != 0 || b != 0;
  if (type == "Where" && x.size() == 3) return a != 0 ? x[1] : b;
  return {};
}

Symbol by_value(Importer& in) {
  const std::vector<const Symbol*> operands = in.inputs();
  Extents shape;
  for (const Symbol* operand : operands) shape = broadcast(in, shape, operand->shape);
  Symbol result = in.stream(operands, shape);
  bool known =
      std::ranges::all_of(operands, [](const Symbol* operand) { return operand->numbers.has_value(); });
  if (!known) return result;
  result.numbers = tabulate(shape, [&](const Extents& place) {
    Numbers x(operands.size());
    std::ranges::transform(operands, x.begin(),
                           [&](const Symbol* operand) { return number_at(*operand, place); });
    const std::optional<double> value = evaluate(in, x, result.is_integer);
    known &= value.has_value();
    return value.value_or(0);
  });
  if (!known) result.numbers.reset();
  return result;
}

void each_value(Importer& in) {
  in.give(by_value(in));
}

/// Its other inputs are scales and shifts by channel, which are not broadcast as values are.
void normalise(Importer& in) {
  in.give(in.stream(in.inputs(), in.input(0).shape));
}

template <Activation function>
void activation(Importer& in) {
  const Symbol& x = in.input(0);
  if (!x.flows()) return each_value(in);
  const bool approximate = in.text("approximate") == "tanh";
  in.give(in.network.activate(in.feature(x), approximate ? Activation::gelu_tanh : function), x.shape);
}

void sigmoid(Importer& in) {
  Symbol y = by_value(in);
  y.sigmoid_of = in.input(0).tensor;
  in.give(std::move(y));
}

void multiply(Importer& in) {
  for (const std::size_t side : {0, 1}) {
    const Symbol& x = in.input(side);
    const Symbol& gate = in.input(1 - side);
    if (x.flows() && gate.sigmoid_of == x.tensor && gate.shape == x.shape)
      return in.give(in.network.activate(in.feature(x), Activation::silu), x.shape);
  }
  each_value(in);
}

/// Exporters write a dense layer as MatMul and Add, unless its input has two axes.
bool adds_bias(Importer& in, std::size_t side) {
  const Symbol& x = in.input(side);
  const Symbol& bias = in.input(1 - side);
  if (!x.flows() || bias.flows() || bias.rank() != 1 || x.shape.empty() || x.shape.back() != bias.shape[0] ||
      !x.is_product || in.readers[in.node->inputs[side]] != 1) {
    return false;
  }
  if (!in.network.fold_bias(in.feature(x), in.weight(bias, bias.shape[0], in.node->name), bias.shape[0]))
    return false;
  in.give(in.feature(x), x.shape);
  return true;
}

void add(Importer& in) {
  const std::vector<const Symbol*> terms = in.inputs();
  if (terms.size() == 2 && (adds_bias(in, 0) || adds_bias(in, 1))) return;
  const auto is_branch = [&](const Symbol* term) { return term->flows() && term->shape == terms[0]->shape; };
  if (!std::ranges::all_of(terms, is_branch)) return each_value(in);
  Feature sum = in.feature(*terms[0]);
  for (const Symbol* term : std::span(terms).subspan(1)) sum = in.network.add(sum, in.feature(*term));
  in.give(sum, terms[0]->shape);
}

void reduce(Importer& in) {
  const Symbol& x = in.input(0);
  const std::string& type = in.node->type;
  const Extents axes =
      type.starts_with("Arg") ? Extents{in.integer("axis", 0)} : in.integers("axes", 1).value_or(Extents{});
  std::vector<bool> reduced(x.shape.size(), axes.empty() && in.integer("noop_with_empty_axes", 0) == 0);
  for (const std::int64_t axis : axes) reduced[in.axis(axis, x.rank())] = true;
  Extents shape;
  for (std::size_t axis = 0; axis < reduced.size(); ++axis) {
    if (!reduced[axis] || in.integer("keepdims", 1) != 0) shape.push_back(reduced[axis] ? 1 : x.shape[axis]);
  }
  const bool over_pixels =
      x.flows() && reduced == std::vector{false, false, true, true} && x.shape[0] == in.batch;
  if (over_pixels && (type == "ReduceMean" || type == "ReduceMax")) {
    const OperationKind kind = type == "ReduceMean" ? OperationKind::average_pool : OperationKind::max_pool;
    return in.give(in.network.pool_to(kind, in.feature(x), 1, 1), shape);
  }
  Symbol result = in.stream({&x}, shape);
  if (type == "ReduceProd" && x.numbers && values_in(shape) == 1) {
    double product = 1;
    for (const double factor : *x.numbers) product *= factor;
    result.numbers = Numbers{product};
  }
  in.give(std::move(result));
}

std::vector<Rule> make_rules() {
  std::vector<Rule> rules{{"Relu", activation<Activation::relu>},
                          {"Gelu", activation<Activation::gelu>},
                          {"Sigmoid", sigmoid},
                          {"Mul", multiply},
                          {"Add", add},
                          {"Sum", add}};
  const auto share = [&](void (*apply)(Importer&), std::string_view types) {
    for (const std::string_view type : split(types, ' ')) rules.push_back({type, apply});
  };
  share(each_value,
        "Sub Div Mod Pow Min Max Mean Neg Abs Sqrt Floor Ceil Round Equal Less Greater Not And Or Where Clip "
        "Erf "
        "Exp Log Reciprocal Tanh HardSigmoid HardSwish Swish LeakyRelu PRelu Elu Selu Celu Softplus Softsign "
        "Mish");
  share(normalise, "Softmax LogSoftmax LRN LpNormalization InstanceNormalization GroupNormalization");
  share(
      reduce,
      "ReduceMean ReduceSum ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2 ReduceSumSquare ArgMax ArgMin");
  return rules;
}

}  // namespace

std::span<const Rule> arithmetic_rules() {
  static const std::vector<Rule> rules = make_rules();
  return rules;
}

}  // namespace spillcast::onnx
