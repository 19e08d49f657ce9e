#include "sim/model/network/network_model.hpp"

#include <fmt/format.h>

#include "sim/model/network/layer_list.hpp"
#include "sim/model/onnx/onnx_model.hpp"
#include "sim/model/weights/weight_format.hpp"
#include "sim/model/weights/weights_size.hpp"

namespace spillcast {
namespace {

void set_network_types(Model& model, const ModelChoice& choice) {
  const TypedName name = choice.weights.value_or(TypedName{model.weights});
  const std::optional<WeightFormat> format = find_weight_format(name.text, types::fp16, false);
  if (!format) throw unknown_format(name);
  if (format->mix) {
    throw bad_input(name.where, in_quotes(name.text) + " is a GGUF type, which only language models have",
                    "Use fp32, fp16, bf16, fp8 or int8.");
  }
  model.weights = format->name;
  for (Tensor& tensor : model.graph.tensors) {
    if (tensor.is_weight()) set_type(tensor, tensor.rows > 2 ? format->type : format->rest);
  }
  if (choice.weights_size) fit_weights_to_size(model.graph, *choice.weights_size);
}

}  // namespace

Model build_network(const ModelSource& source, const ModelChoice& choice, const GraphOptions& options) {
  if (choice.layers) {
    throw bad_input("model.layers", fmt::format("{} has no decoder blocks to cut", printable(source.name)),
                    "Leave this key out.");
  }
  Model model{.name = source.name, .family = source.config ? "layers" : "onnx", .weights = "fp32"};
  if (source.config) {
    model.graph = read_layer_list(Field(*source.config, source.where), options.image);
  } else {
    read_onnx_model(source.where, options.image, model);
  }
  set_network_types(model, choice);
  if (options.image > 0 && model.graph.tensors[model.graph.input].image.channels == 0)
    model.warnings.emplace_back("The model's input is no image, so job.image has no effect.");
  return model;
}

}  // namespace spillcast
