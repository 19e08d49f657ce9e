#include "sim/model/check_graph.hpp"
#include "sim/model/graph_json.hpp"
#include "tests/sim/model/fixtures.hpp"

namespace spillcast {
namespace {

Graph routed_graph() {
  return load_tiny("qwen3_moe", R"("num_experts": 4, "num_experts_per_tok": 2, "attention_bias": true)")
      .graph;
}

std::string fault_in(const Graph& graph) {
  return error_of([&] { check_graph(graph, "plan.json"); });
}

TEST(GraphJson, ReadsBackTheSameGraph) {
  ModelChoice latent = choose("deepseek-v3", "q4_k_m");
  latent.layers = 4;
  for (const Graph& graph : {routed_graph(), load_tiny("gpt2").graph, load_model(latent, {}).graph}) {
    const Value document = parse_json(to_json(graph_to_json(graph)), "plan.json");
    EXPECT_TRUE(graph_from_json(Field(document, "plan.json")) == graph);
  }
}

TEST(GraphJson, ChecksWhatItReads) {
  const auto error_with = [](const char* key, const Value& value) {
    const Value document = graph_to_json(routed_graph()).set(key, value);
    return error_of([&] { graph_from_json(Field(document, "plan.json")); });
  };
  EXPECT_THAT(error_with("logits", 9999), HasSubstr("plan.json: the graph is not valid"));
  EXPECT_THAT(error_with("blocks", 1e12), HasSubstr("out of range"));
  EXPECT_THAT(error_with("block", 2), HasSubstr("block: unknown key"));
}

TEST(CheckGraph, AForwardPassHasNoDerivedOperations) {
  for (Graph graph : {routed_graph(), load("small-cnn").graph}) {
    graph.operations[0].origin = 9999;
    EXPECT_THAT(fault_in(graph), HasSubstr("only a training graph"));
    graph.operations[0].origin = -1;
    graph.operations[0].duty = Duty::backward;
    EXPECT_THAT(fault_in(graph), HasSubstr("only a training graph"));
  }
}

TEST(CheckGraph, RefusesAnyOneWrongWidthOrId) {
  Graph graph = routed_graph();
  const auto expect_refused = [&](auto& number, std::int64_t change) {
    number += change;
    EXPECT_THAT(fault_in(graph), HasSubstr("is not valid"));
    number -= change;
  };
  for (Tensor& tensor : graph.tensors) {
    SCOPED_TRACE(tensor.name);
    expect_refused(tensor.columns, 1);
    expect_refused(tensor.experts, 1);
    if (tensor.is_weight()) expect_refused(tensor.bytes, -1);
  }
  for (Operation& operation : graph.operations) {
    SCOPED_TRACE(operation.name);
    for (Operand& input : operation.inputs) {
      expect_refused(input.columns, -1);
      expect_refused(input.first_column, 1);
    }
    expect_refused(operation.outputs[0].tensor, 9999);
    for (TensorId* id : {&operation.weight, &operation.bias, &operation.cache}) expect_refused(*id, 9999);
  }
  EXPECT_NO_THROW(check_graph(graph, ""));
}

TEST(CheckGraph, RefusesIndicesThatCouldLeaveATable) {
  Graph graph = routed_graph();
  Tensor& stack = tensor_named(graph, "blk.1.ffn_up_exps.weight");
  stack.experts = 2;
  stack.bytes /= 2;
  EXPECT_THAT(fault_in(graph), HasSubstr("'ffn_up_exps' in layer 2 is not valid: its router chooses"));

  graph = routed_graph();
  Tensor& table = tensor_named(graph, "token_embd.weight");
  table.rows /= 2;
  table.bytes /= 2;
  EXPECT_THAT(fault_in(graph), HasSubstr("a token that the embedding lacks"));

  graph = routed_graph();
  graph.rotary_frequencies.pop_back();
  EXPECT_THAT(fault_in(graph), HasSubstr("frequencies"));

  graph = routed_graph();
  std::swap(operation_named(graph, 1, "attn_norm"), operation_named(graph, 1, "attn_q"));
  EXPECT_THAT(fault_in(graph), HasSubstr("nothing has written"));
}

}  // namespace
}  // namespace spillcast
