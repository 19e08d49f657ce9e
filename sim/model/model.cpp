#include "sim/model/model.hpp"

#include <fmt/format.h>

#include "sim/model/build_graph.hpp"
#include "sim/model/families/families.hpp"
#include "sim/model/files/gguf_tensors.hpp"
#include "sim/model/model_source.hpp"
#include "sim/model/network/network_model.hpp"
#include "sim/model/weights/weight_types.hpp"

namespace spillcast {
namespace {

Architecture architecture_of(const ModelSource& source, const ModelChoice& choice) {
  if (!source.config) {
    throw bad_input(printable(source.where), "its tensors alone do not tell how the model computes",
                    "Put the model's config.json in the same folder.");
  }
  Architecture architecture = read_architecture(Config(Field(*source.config, source.where)));
  if (source.gguf) fit_to_gguf_tensors(architecture, index_checkpoint(source.checkpoint));
  if (choice.layers && (*choice.layers < 1 || *choice.layers > std::ssize(architecture.blocks))) {
    throw bad_input(
        "model.layers", fmt::format("{} is out of range", *choice.layers),
        fmt::format("Give a number from 1 to the model's {} layers.", architecture.blocks.size()));
  }
  if (choice.layers) architecture.blocks.resize(*choice.layers);
  return architecture;
}

void check_size(const Graph& graph, const std::string& where) {
  double parameters = 0;
  for (const Tensor& tensor : graph.tensors) {
    if (tensor.is_weight()) parameters += 1.0 * tensor.experts * tensor.rows * tensor.columns;
  }
  if (parameters <= max_parameters) return;
  throw bad_input(printable(where),
                  fmt::format("its sizes give {:.2g} parameters, and the limit is 1e+14", parameters),
                  "Check the sizes in it.");
}

DataType kv_type_of(const Model& model, const ModelChoice& choice, const GraphOptions& options) {
  if (!choice.kv) return options.for_executor && model.weights == "fp32" ? types::fp32 : types::fp16;
  const std::optional<DataType> type = find_data_type(choice.kv->text);
  if (type && type->encoding != Encoding::index) return *type;
  throw bad_input(choice.kv->where, "unknown KV type " + in_quotes(choice.kv->text),
                  suggest_names(choice.kv->text, data_type_names()));
}

void set_working_types(Model& model, const GraphOptions& options) {
  DataType activations = model.weights == "bf16" ? types::bf16 : types::fp16;
  if (options.for_executor || model.weights == "fp32") activations = types::fp32;
  for (Tensor& tensor : model.graph.tensors) {
    if (tensor.role == Role::kv) tensor.type = model.kv_type;
    const bool flows = tensor.role == Role::activation || tensor.role == Role::input;
    if (flows && tensor.type.is_plain()) tensor.type = activations;
  }
}

/// Why the kernels could not work on the graph's types, or empty.
std::string unsupported_types(const Graph& graph) {
  std::string reason;
  for (const Tensor& tensor : graph.tensors) {
    if (tensor.is_weight() && !tensor.type.is_plain()) return "quantised weights";
    if (tensor.is_weight() && tensor.bytes != tensor.type.bytes_of(tensor.values()))
      reason = "weights scaled to a given size";
    if (tensor.role == Role::kv && !tensor.type.is_plain()) reason = "a quantised KV cache";
    if (reason.empty() && tensor.role == Role::activation && tensor.type.block_bytes != 4)
      reason = "16-bit activations";
  }
  return reason;
}

Model build_decoder(ModelSource source, const ModelChoice& choice, const GraphOptions& options) {
  const Architecture architecture = architecture_of(source, choice);
  Model model{.name = source.name,
              .family = architecture.family,
              .context = architecture.context,
              .graph = build_graph(architecture, options.generating)};
  check_size(model.graph, source.where);
  set_weight_types(model, architecture, source, choice, options);
  model.kv_type = kv_type_of(model, choice, options);
  if (options.image > 0) model.warnings.emplace_back("The model reads tokens, so job.image has no effect.");
  if (source.gguf && source.checkpoint.tensors.empty()) {
    model.warnings.emplace_back(
        "The file holds no tensors. Sizes are those of the model that its metadata describes.");
  } else {
    model.checkpoint = std::move(source.checkpoint);
  }
  return model;
}

}  // namespace

Model build_model(ModelSource source, const ModelChoice& choice, const GraphOptions& options) {
  Model model = source.network ? build_network(source, choice, options)
                               : build_decoder(std::move(source), choice, options);
  set_working_types(model, options);
  if (model.graph.not_executable.empty()) model.graph.not_executable = unsupported_types(model.graph);
  return model;
}

Model load_model(const ModelChoice& choice, const GraphOptions& options) {
  return build_model(open_model(choice.name), choice, options);
}

}  // namespace spillcast
