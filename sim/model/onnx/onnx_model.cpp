#include "sim/model/onnx/onnx_model.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "sim/model/onnx/importer.hpp"
#include "sim/model/onnx/onnx_weights.hpp"

namespace spillcast {
namespace onnx {
namespace {

/// ImageNet's, for a file that leaves its images' size open.
constexpr std::int64_t usual_side = 224;

const Rule* find_rule(std::string_view type) {
  for (const std::span<const Rule> rules :
       {layer_rules(), shape_rules(), movement_rules(), arithmetic_rules()}) {
    if (const auto rule = std::ranges::find(rules, type, &Rule::type); rule != rules.end()) return &*rule;
  }
  return nullptr;
}

std::string place_of(const Node& node, const std::string& path) {
  return fmt::format("{}, node {} ({})", printable(path), in_quotes(node.name), printable(node.type));
}

/// Names them all at once, so that the user need not export again for each.
void refuse_unknown_operators(const File& file, const std::string& path) {
  constexpr std::size_t most_named = 8;
  const Node* first = nullptr;
  std::set<std::string> others;
  for (const Node& node : file.nodes) {
    if (find_rule(node.type) != nullptr) continue;
    if (first == nullptr) first = &node;
    if (node.type != first->type && others.size() < most_named) others.insert(in_quotes(node.type));
  }
  if (first == nullptr) return;
  const std::vector<std::string> named(others.begin(), others.end());
  throw bad_input(place_of(*first, path),
                  "the operator " + in_quotes(first->type) + " is not modelled" +
                      (named.empty() ? "" : "; nor is " + join(named, " or ")),
                  "Export the network without that part (a detector without its decoding of boxes, a model "
                  "before it is quantised), or describe it as a list of layers.");
}

/// Older files list their weights among the inputs.
const Port& only_input(const File& file, const Importer& in, const std::string& where) {
  std::vector<const Port*> inputs;
  for (const Port& port : file.inputs) {
    if (!in.symbols.contains(port.name) && in.readers.contains(port.name)) inputs.push_back(&port);
  }
  if (!inputs.empty() && inputs[0]->holds_ids) {
    throw bad_input(where, "its input " + in_quotes(inputs[0]->name) + " holds ids, not images or features",
                    "For a language model, give its config.json or its GGUF file.");
  }
  if (inputs.size() == 1) return *inputs[0];
  throw bad_input(where, fmt::format("it has {} inputs, and only one is modelled", inputs.size()),
                  "Export it with its parameters, and with one tensor of samples as its input.");
}

void read_input(const Port& port, std::int64_t side, const std::string& where, Importer& in, Model& model) {
  Extents shape = port.shape;
  in.network.begin("", fmt::format("{}, input {}", where, in_quotes(port.name)));
  if (shape.size() < 2)
    throw in.network.error("it has no shape, or no axis for the batch", "Export it with a batch of samples.");
  in.batch = shape[0] = std::max<std::int64_t>(shape[0], 1);
  if (shape.size() == 4) {
    constexpr std::int64_t most_colours = 4;
    const bool channels_last =
        shape[3] >= 1 && shape[3] <= most_colours && (shape[1] == 0 || shape[1] > most_colours);
    std::int64_t* sides = &shape[channels_last ? 1 : 2];
    if (side == 0 && (sides[0] == 0 || sides[1] == 0)) {
      side = usual_side;
      model.warnings.push_back(
          fmt::format("The file leaves the image's size open, so {0} x {0} is taken (job.image).", side));
    }
    if (side > 0) sides[0] = sides[1] = side;
  }
  if (std::ranges::count(shape, 0) > 0)
    throw in.network.error("it leaves open an axis other than the batch and an image's sides",
                           "Export it with that axis fixed.");
  in.symbols[port.name] = {shape, in.network.input(in.sample_shape(in.checked(shape))).tensor};
}

/// Training applies a softmax of its own, and its time is nothing beside the rest.
void drop_final_softmax(File& file, Model& model) {
  Node& last = file.nodes.back();
  if (file.outputs.size() != 1 || last.outputs[0] != file.outputs[0].name ||
      (last.type != "Softmax" && last.type != "LogSoftmax"))
    return;
  model.warnings.push_back(
      fmt::format("The final {} is left out, so the output is the scores before it.", last.type));
  last.type = "Identity";
}

/// The older exporter renames the weight, and the newer gives the convolution the norm's output.
bool has_folded_norms(const File& file) {
  return std::ranges::any_of(file.nodes, [](const Node& node) {
    if (node.type != "Conv") return false;
    return node.inputs[1].starts_with("onnx::Conv_") || node.inputs.back().ends_with(".weight_bias") ||
           node.outputs[0].starts_with("getitem");
  });
}

}  // namespace
}  // namespace onnx

void read_onnx_model(const std::string& path, std::int64_t side, Model& model) {
  using namespace onnx;
  const std::string where = printable(path);
  File file = read_onnx_file(path);
  Importer in;
  for (const Constant& constant : file.initializers) in.symbols[constant.name] = symbol_of(constant);
  for (const Port& output : file.outputs) ++in.readers[output.name];
  for (const Node& node : file.nodes) {
    for (const std::string& name : node.inputs) ++in.readers[name];
  }
  read_input(only_input(file, in, where), side, where, in, model);
  refuse_unknown_operators(file, path);
  drop_final_softmax(file, model);
  for (const Node& node : file.nodes) {
    in.node = &node;
    in.network.begin(node.name, place_of(node, path));
    for (const std::string& name : node.outputs)
      in.require(name.empty() || !in.symbols.contains(name), "its output has the name of another tensor");
    find_rule(node.type)->apply(in);
  }
  in.network.begin("", where);
  std::vector<Feature> outputs;
  for (const Port& output : file.outputs) {
    const auto found = in.symbols.find(output.name);
    if (found != in.symbols.end() && found->second.flows()) outputs.push_back(in.feature(found->second));
  }
  in.require(!outputs.empty(), "none of its outputs comes from its input");
  model.graph = in.network.finish(outputs);
  locate_weights(path, in.weights, model);
  if (has_folded_norms(file)) {
    model.warnings.emplace_back(
        "The exporter folded batch norms into the convolutions. That is right for inference, but training "
        "the file takes less memory and time than training the network, and learns differently. To keep "
        "them, "
        "export with optimize=False, or with dynamo=False and do_constant_folding=False.");
  }
}

}  // namespace spillcast
