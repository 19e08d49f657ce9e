#include <algorithm>
#include <array>

#include "sim/model/onnx/importer.hpp"

namespace spillcast::onnx {
namespace {

/// A list with an entry for each of the image's axes, or several such runs. A signal gains a first axis.
Extents per_axis(const Importer& in, const Extents& given, std::size_t runs, std::int64_t least) {
  const std::size_t axes = in.input(0).shape.size() - 2;
  in.require(given.size() == runs * axes, "a setting has the wrong number of entries");
  Extents list;
  for (const std::int64_t extent : given) {
    in.require(extent >= least && extent <= max_window, "its window is out of range");
    if (axes == 1) list.push_back(least);
    list.push_back(extent);
  }
  return list;
}

Extents setting(const Importer& in, std::string_view name, std::size_t runs, std::int64_t least) {
  const std::optional<Extents> given = in.integers(name);
  return given ? per_axis(in, *given, runs, least) : Extents(2 * runs, least);
}

Feature image_of(const Importer& in) {
  Feature x = in.feature(in.input(0));
  const Extents& shape = in.input(0).shape;
  if (shape.size() >= 3 && shape.size() <= 4 && shape[0] == in.batch) return x;
  throw in.network.error("its input is " + format_extents(shape) + ", which is no batch of images or signals",
                         "Only windows of one or two dimensions are modelled.");
}

SlidingWindow window_of(const Importer& in, const Feature& x, const Extents& kernel) {
  const Extents sizes = per_axis(in, kernel, 1, 1);
  const Extents steps = setting(in, "strides", 1, 1);
  const Extents dilations = setting(in, "dilations", 1, 1);
  const std::string automatic = in.text("auto_pad");
  const bool transposed = in.node->type == "ConvTranspose";
  Extents pads = setting(in, "pads", 2, 0);
  const Extents extra = setting(in, "output_padding", 1, 0);
  for (std::size_t axis = 0; axis < 2; ++axis) {
    const std::int64_t span = dilations[axis] * (sizes[axis] - 1) + 1;
    in.require(span <= max_window, "its window is out of range");
    if (automatic.starts_with("SAME")) {
      const std::int64_t last =
          transposed ? steps[axis] - extra[axis] : (x.shape[axis + 1] - 1) % steps[axis] + 1;
      const std::int64_t total = std::max<std::int64_t>(0, span - last);
      pads[axis] = automatic == "SAME_LOWER" ? total - total / 2 : total / 2;
      pads[axis + 2] = total - pads[axis];
    }
    pads[axis + 2] -= extra[axis];
  }
  const auto narrow = [](std::int64_t number) { return static_cast<std::int32_t>(number); };
  const auto stride = [&](std::size_t axis) {
    return Stride{narrow(sizes[axis]), narrow(steps[axis]), narrow(pads[axis]), narrow(dilations[axis])};
  };
  return {stride(0), stride(1), narrow(pads[2] - pads[0]), narrow(pads[3] - pads[1]),
          in.integer("ceil_mode", 0) != 0};
}

void give_image(Importer& in, const Feature& y) {
  const bool is_signal = in.input(0).rank() == 3;
  in.give(y, is_signal ? Extents{in.batch, y.shape[0], y.shape[2]}
                       : Extents{in.batch, y.shape[0], y.shape[1], y.shape[2]});
}

/// The node's second and third inputs.
ParameterNames parameters_of(Importer& in, std::int64_t weight_values, std::int64_t bias_values,
                             const std::string& owner = {}) {
  ParameterNames names{in.weight(in.input(1), weight_values, owner)};
  if (in.has_input(2) && !in.input(2).is_blank)
    names.bias = in.weight(in.input(2), bias_values, names.weight);
  return names;
}

void convolution(Importer& in) {
  const Feature x = image_of(in);
  const Extents& shape = in.input(1).shape;
  const std::int64_t groups = in.integer("group", 1);
  const bool transposed = in.node->type == "ConvTranspose";
  in.require(shape.size() == in.input(0).shape.size() && groups >= 1 && groups <= x.shape[0] &&
                 (transposed ? shape[0] == x.shape[0] : shape[1] == x.shape[0] / groups),
             "its weight does not match its input's channels");
  in.require(!in.numbers("output_shape"), "an output_shape is not modelled, though pads are");
  const SlidingWindow window = window_of(in, x, {shape.begin() + 2, shape.end()});
  const std::int64_t filters = transposed ? checked_product(shape[1], groups) : shape[0];
  const ParameterNames names = parameters_of(in, values_in(shape), filters);
  give_image(in, transposed ? in.network.convolve_transposed(x, filters, window, groups, names)
                            : in.network.convolve(x, filters, window, groups, names));
}

template <OperationKind kind>
void pool(Importer& in) {
  const Feature x = image_of(in);
  const SlidingWindow window = window_of(in, x, in.required_integers("kernel_shape"));
  const Stride point{1, 1, 0, 1};
  if (window.down == point && window.across == point && window.more_below == 0 && window.more_right == 0)
    return give_image(in, x);
  give_image(in, in.network.pool(kind, x, window, in.integer("count_include_pad", 0) != 0));
}

template <OperationKind kind>
void global_pool(Importer& in) {
  give_image(in, in.network.pool_to(kind, image_of(in), 1, 1));
}

void product(Importer& in) {
  const Symbol& matrix = in.input(1);
  if (matrix.flows()) in.weight(matrix, 0);
  Extents shape = in.input(0).shape;
  in.require(matrix.rank() == 2 && !shape.empty() && in.integer("transA", 0) == 0,
             "only rows of samples times a matrix are modelled");
  const bool outputs_first = in.integer("transB", 0) != 0;
  const std::int64_t outputs = matrix.shape[outputs_first ? 0 : 1];
  const Feature x = in.feature(in.input(0));
  in.require(x.shape.back() == shape.back(), "it mixes the samples of a batch");
  in.require(shape.back() == matrix.shape[outputs_first ? 1 : 0],
             "its weight does not match its input's width");
  const Feature y = in.network.dense(x, outputs, parameters_of(in, values_in(matrix.shape), outputs),
                                     outputs_first == matrix.transposed);
  if (in.number("alpha", 1) != 1 || in.number("beta", 1) != 1) in.network.cannot_execute("a scaled Gemm");
  shape.back() = outputs;
  in.give({.shape = shape, .tensor = y.tensor, .is_product = true});
}

float epsilon_of(const Importer& in) {
  const double epsilon = in.number("epsilon", 1e-5);
  in.require(epsilon >= 0 && epsilon <= 1, "its epsilon is out of range");
  return static_cast<float>(epsilon);
}

void batch_norm(Importer& in) {
  const Feature x = in.feature(in.input(0));
  const std::int64_t channels = x.shape[0];
  const std::string& owner = in.node->name;
  const ParameterNames names{in.weight(in.input(1), channels, owner),
                             in.weight(in.input(2), channels, owner + ".bias")};
  std::string mean = in.weight(in.input(3), channels, owner + ".mean");
  in.weight(in.input(4), channels, owner + ".variance");
  // The graph holds both rows as one tensor, and finds the second by the name of the first.
  if (!mean.ends_with("running_mean")) mean += ".running_mean";
  in.weights[mean] = in.input(3).stored;
  in.weights[mean.substr(0, mean.rfind("mean")) + "var"] = in.input(4).stored;
  in.give(in.network.batch_norm(x, epsilon_of(in), names, mean), in.input(0).shape);
}

void layer_norm(Importer& in) {
  const Extents& shape = in.input(0).shape;
  const auto first = static_cast<std::ptrdiff_t>(in.axis(in.integer("axis", -1), std::ssize(shape)));
  const std::int64_t run = values_in({shape.begin() + first, shape.end()});
  const Feature x = in.feature(in.input(0));
  in.require(values_in(x.shape) % run == 0, "it mixes the samples of a batch");
  in.give(in.network.layer_norm(x, run, epsilon_of(in), parameters_of(in, run, run, in.node->name)), shape);
}

constexpr auto layer_table = std::to_array<Rule>({
    {"Conv", convolution},
    {"ConvTranspose", convolution},
    {"Gemm", product},
    {"MatMul", product},
    {"BatchNormalization", batch_norm},
    {"LayerNormalization", layer_norm},
    {"MaxPool", pool<OperationKind::max_pool>},
    {"AveragePool", pool<OperationKind::average_pool>},
    {"GlobalMaxPool", global_pool<OperationKind::max_pool>},
    {"GlobalAveragePool", global_pool<OperationKind::average_pool>},
});

}  // namespace

std::span<const Rule> layer_rules() {
  return layer_table;
}

}  // namespace spillcast::onnx
