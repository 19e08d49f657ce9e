#include "sim/policies/engines/llama_cpp/engine_graph.hpp"

#include <algorithm>

namespace spillcast::llama_cpp {
namespace {

TensorId add_copy(Graph& graph, TensorId original, const std::string& name, std::int32_t layer) {
  Tensor copy = graph.tensors[original];
  copy.name = name;
  copy.layer = layer;
  graph.tensors.push_back(std::move(copy));
  return static_cast<TensorId>(graph.tensors.size() - 1);
}

void use_experts(Graph& graph, std::int64_t wanted) {
  const auto routed = std::ranges::find(graph.operations, OperationKind::expert_matmul, &Operation::kind);
  if (routed == graph.operations.end()) return;
  const std::int32_t before = routed->attributes.experts_used;
  const auto used =
      static_cast<std::int32_t>(std::min<std::int64_t>(wanted, graph.tensors[routed->weight].experts));
  std::vector<bool> per_expert(graph.tensors.size());
  for (Operation& operation : graph.operations) {
    for (Operand& input : operation.inputs) {
      if (per_expert[input.tensor]) input.columns = graph.tensors[input.tensor].columns;
    }
    if (operation.attributes.experts_used > 0) operation.attributes.experts_used = used;
    const bool has_parts =
        operation.kind == OperationKind::route ||
        (per_expert[operation.inputs.back().tensor] && operation.kind != OperationKind::mix_experts);
    for (Operand& output : operation.outputs) {
      per_expert[output.tensor] = has_parts;
      if (has_parts) output.columns = graph.tensors[output.tensor].columns = output.columns / before * used;
    }
  }
}

/// The engine drops the rows that give no output before the last block's feed-forward part, not after it.
void drop_rows_early(Graph& graph) {
  std::vector<Operation>& operations = graph.operations;
  const auto last = std::ranges::find(operations, OperationKind::last_token, &Operation::kind);
  const auto attended = std::ranges::find_if(operations, [&](const Operation& operation) {
    return operation.layer == graph.blocks && operation.name == "attn_add";
  });
  if (last == operations.end() || attended >= last) return;
  const Operand kept = attended->outputs[0];
  const auto rest = attended + 1;
  if (rest->inputs[0].tensor != kept.tensor) return;  // it runs beside attention, from the same input

  const Operand dropped = last->outputs[0];
  const Operand hidden = last->inputs[0];
  std::rotate(rest, last, last + 1);
  rest->inputs[0] = kept;
  rest->layer = graph.tensors[dropped.tensor].layer = graph.blocks;
  for (auto operation = rest + 1; operation != operations.end(); ++operation) {
    for (Operand& input : operation->inputs) {
      input.tensor = input.tensor == kept.tensor      ? dropped.tensor
                     : input.tensor == dropped.tensor ? hidden.tensor
                                                      : input.tensor;
    }
    for (const Operand& output : operation->outputs) {
      if (output.tensor != graph.input) graph.tensors[output.tensor].per = Rows::sequence;
    }
  }
}

/// The bias of the experts' last product is a node of its own, which ik_llama.cpp never streams.
void split_expert_biases(Graph& graph) {
  std::vector<Operation> operations;
  for (Operation& operation : graph.operations) {
    if (operation.name != "ffn_down_exps" || operation.bias == no_tensor) {
      operations.push_back(std::move(operation));
      continue;
    }
    Operation sum{"ffn_down_exps_bias", OperationKind::add, operation.layer, operation.outputs,
                  operation.outputs};
    std::swap(sum.bias, operation.bias);
    const TensorId result = sum.outputs[0].tensor;
    sum.inputs[0].tensor = operation.outputs[0].tensor =
        add_copy(graph, result, graph.tensors[result].name + "_unbiased", operation.layer);
    operations.push_back(std::move(operation));
    operations.push_back(std::move(sum));
  }
  graph.operations = std::move(operations);
}

void adapt_attention(const Session& session, Graph& graph, Operation& attention) {
  Attributes& set = attention.attributes;
  const bool expanded = set.latent_columns > 0 && session.latent_mode == 0;
  if (expanded) set.latent_columns = 0;
  const bool small_cache = session.has(feature::window_sized_cache) && !session.flags.full_windows;
  const bool skips_masked =
      session.kernels.flash_attention &&
      (session.gpus.empty() || (session.build().is_ik() && session.has(feature::skips_masked_keys)));
  if (!small_cache && !skips_masked) set.window = 0;
  if (attention.cache == no_tensor) return;
  Tensor& cache = graph.tensors[attention.cache];
  if (expanded) cache.columns = std::int64_t{set.kv_heads} * (set.head_columns + set.value_columns);
  if (!small_cache) cache.rows = 0;
  // A row has one type here. What the wider of the two takes beyond that is reserved.
  const bool keys_decide = set.latent_columns > 0 || session.key_type.bits() < session.value_type.bits();
  cache.type = keys_decide ? session.key_type : session.value_type;
}

}  // namespace

Graph engine_graph(const Session& session, const Model& model) {
  Graph graph = model.graph;
  graph.not_executable = "llama.cpp's own graph";
  for (Tensor& tensor : graph.tensors) {
    if (tensor.role == Role::activation && tensor.type.is_plain()) tensor.type = types::fp32;
  }
  if (session.flags.experts_used) use_experts(graph, *session.flags.experts_used);
  drop_rows_early(graph);
  split_expert_biases(graph);
  const EngineConstants& constants = session.machine.engine;
  const double evenness =
      model.family == "gpt_oss" ? constants.gpt_oss_routing_evenness : constants.routing_evenness;
  const TensorId table = graph.operations.front().weight;
  for (Operation& operation : graph.operations) {
    if (operation.kind == OperationKind::attention) adapt_attention(session, graph, operation);
    if (operation.kind == OperationKind::expert_matmul)
      operation.attributes.routing_evenness = static_cast<float>(evenness);
    // The embeddings stay in RAM, so a tied output matrix is loaded a second time.
    if (operation.kind == OperationKind::matmul && operation.weight == table)
      operation.weight = add_copy(graph, table, "token_embd.weight.copy", operation.layer);
  }
  return graph;
}

}  // namespace spillcast::llama_cpp
