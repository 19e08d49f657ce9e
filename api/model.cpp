#include "api/model.hpp"

#include <algorithm>

#include "api/detail/scenario_of.hpp"
#include "sim/model/families/families.hpp"
#include "sim/model/graph_counts.hpp"
#include "sim/model/model.hpp"
#include "sim/model/model_catalogue.hpp"
#include "sim/model/model_source.hpp"
#include "sim/model/network/network.hpp"

namespace spillcast {
namespace {

void count_type(std::vector<TypeShare>& shares, const DataType& type, Bytes bytes) {
  auto share =
      std::find_if(shares.begin(), shares.end(), [&](const TypeShare& one) { return one.type == type.name; });
  if (share == shares.end()) share = shares.insert(share, {std::string(type.name)});
  share->tensors += 1;
  share->bytes += bytes;
  for (; share != shares.begin() && share[-1].bytes < share->bytes; --share) std::iter_swap(share, share - 1);
}

void describe_operations(const Graph& graph, ModelDescription& facts) {
  for (const Operation& operation : graph.operations) {
    const Attributes& settings = operation.attributes;
    if (operation.kind == OperationKind::embed) {
      facts.hidden_size = graph.tensors[operation.weight].columns;
      facts.vocabulary = graph.tensors[operation.weight].rows;
    } else if (operation.kind == OperationKind::route) {
      facts.experts = operation.inputs[0].columns;
      facts.experts_used = settings.experts_used;
    } else if (operation.kind == OperationKind::attention) {
      facts.heads = settings.heads;
      facts.kv_heads = settings.kv_heads;
      facts.latent_attention = settings.latent_columns > 0;
      const bool windowed = settings.window > 0 && (facts.context == 0 || settings.window < facts.context);
      facts.windowed_layers += windowed ? 1 : 0;
      if (windowed) facts.window = settings.window;
      const Tensor& cache = graph.tensors[operation.cache];
      const std::int64_t held = windowed ? std::min(facts.window, facts.context) : facts.context;
      facts.kv_bytes_at_context =
          std::min(max_bytes, facts.kv_bytes_at_context + held * cache.type.bytes_of(cache.columns));
    }
  }
}

void describe_network(const Graph& graph, ModelDescription& facts) {
  const Tensor& input = graph.tensors[graph.input];
  facts.input = {input.image.channels, input.image.height, input.image.width};
  if (input.image.channels == 0) facts.input = {input.columns};
  facts.outputs = graph.tensors[graph.logits].columns;
  facts.layers = graph.operations.back().layer + 1;
  double flops = 0;
  for (const Operation& operation : graph.operations) {
    flops += flops_per_sample(graph, operation);
    // The graph is the executor's, in fp32, while predictions take 16 bits beside narrower weights.
    facts.activation_bytes_per_sample += operation.outputs[0].columns * (facts.weights == "fp32" ? 4 : 2);
  }
  facts.flops_per_sample = static_cast<std::int64_t>(std::min(flops, 0x1p62));
}

ModelDescription describe_graph(const Model& model) {
  const GraphCounts counts = count_graph(model.graph);
  ModelDescription facts{.name = model.name,
                         .family = model.family,
                         .weights = model.weights,
                         .parameters = counts.parameters,
                         .active_parameters = counts.active_parameters,
                         .weight_bytes = counts.weight_bytes + model.unused_bytes,
                         .layers = model.graph.blocks,
                         .files = model.checkpoint.files,
                         .context = model.context,
                         .expert_bytes = counts.expert_bytes,
                         .kv_type = std::string(model.kv_type.name),
                         .kv_bytes_per_token = counts.kv_bytes_per_token,
                         .not_executable = model.graph.not_executable,
                         .warnings = model.warnings};
  for (const Tensor& tensor : model.graph.tensors) {
    if (tensor.is_weight()) count_type(facts.types, tensor.type, tensor.bytes);
  }
  takes_samples(model.graph) ? describe_network(model.graph, facts) : describe_operations(model.graph, facts);
  return facts;
}

ModelDescription describe_tensors(const ModelSource& source) {
  const CheckpointCounts counts = count_checkpoint(source.checkpoint);
  ModelDescription facts{.name = source.name,
                         .modelled = false,
                         .weights = std::string(main_type(source.checkpoint).name),
                         .parameters = counts.values,
                         .weight_bytes = counts.bytes,
                         .layers = counts.layers,
                         .files = source.checkpoint.files};
  if (!counts.has_experts) facts.active_parameters = counts.values;
  for (const StoredTensor& tensor : source.checkpoint.tensors)
    count_type(facts.types, tensor.type, tensor.bytes);
  if (source.config) {
    const std::optional<Field> type =
        Config(Field(*source.config, source.where)).find_inherited({"model_type"});
    if (type) facts.family = type->text();
  }
  facts.not_executable = source.config ? "an architecture that is not modelled" : "no config.json";
  facts.warnings.push_back((source.config ? "The architecture " + in_quotes(facts.family) + " is not modelled"
                                          : "No config.json lies beside the file") +
                           ", so the model cannot be predicted. These figures count its tensors as stored.");
  return facts;
}

ModelDescription describe(ModelSource source, ModelChoice choice, std::int64_t image = 0) {
  const bool modelled =
      source.network ||
      (source.config && find_family(Config(Field(*source.config, source.where))) != nullptr);
  const bool altered = choice.weights || choice.experts || choice.weights_size || choice.layers;
  if (!modelled && !altered && !source.checkpoint.tensors.empty()) return describe_tensors(source);
  // The executor's graph tells whether it can run, but the KV type to show is the one that predictions use.
  if (!choice.kv) choice.kv = TypedName{"fp16"};
  return describe_graph(build_model(std::move(source), choice, {.for_executor = true, .image = image}));
}

}  // namespace

ModelDescription describe_model(const Question& question) {
  const Scenario scenario = scenario_of(question);
  return describe(open_model(scenario.model.name), scenario.model, scenario.job.image.value_or(0));
}

std::vector<ModelDescription> list_models() {
  std::vector<ModelDescription> models;
  for (const std::string& name : catalogue_model_names())
    models.push_back(describe(find_catalogue_model({name}), {}));
  return models;
}

}  // namespace spillcast
