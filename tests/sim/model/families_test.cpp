#include "tests/sim/model/fixtures.hpp"

namespace spillcast {
namespace {

using ::testing::ElementsAre;
using ::testing::FloatEq;
using ::testing::FloatNear;

std::vector<std::int64_t> windows_of(const Graph& graph) {
  std::vector<std::int64_t> windows;
  for (const Tensor& tensor : graph.tensors) {
    if (tensor.role == Role::kv) windows.push_back(tensor.rows);
  }
  return windows;
}

std::string error_in(const std::string& type, const std::string& more) {
  return error_of([&] { load_tiny(type, more); });
}

TEST(Families, Gpt2SplitsOneTransposedProductAndTiesItsHead) {
  Graph graph = load("gpt2").graph;
  const Tensor& fused = tensor_named(graph, "blk.0.attn_qkv.weight");
  EXPECT_EQ(fused.stored_as, "transformer.h.0.attn.c_attn.weight");
  EXPECT_EQ(fused.rows, 768);
  EXPECT_EQ(fused.columns, 3 * 768);
  EXPECT_EQ(operation_named(graph, 1, "attention").inputs[2].first_column, 2 * 768);
  EXPECT_EQ(operation_named(graph, 13, "output").weight, operation_named(graph, 0, "token_embd").weight);
}

TEST(Families, OnlyAGeneratingPassKeepsACacheAndDropsRows) {
  Graph generating = load("opt-125m").graph;
  EXPECT_EQ(generating.tensors[generating.logits].per, Rows::sequence);
  EXPECT_EQ(operation_named(generating, 0, "position_embd").attributes.position_offset, 2);
  const Graph scoring = load_model(choose("opt-125m"), {.generating = false}).graph;
  EXPECT_EQ(scoring.tensors[scoring.logits].per, Rows::token);
  EXPECT_EQ(count_graph(scoring).kv_bytes_per_token, 0);
}

TEST(Families, WindowsFollowEachFamilysPattern) {
  const std::string six = R"("num_hidden_layers": 6, "sliding_window": 7)";
  EXPECT_THAT(windows_of(load_tiny("mistral").graph), ElementsAre(4096, 4096));
  EXPECT_THAT(windows_of(load_tiny("mistral", R"("sliding_window": null)").graph), ElementsAre(0, 0));
  EXPECT_THAT(windows_of(load_tiny("gemma2", six).graph), ElementsAre(7, 0, 7, 0, 7, 0));
  EXPECT_THAT(windows_of(load_tiny("gemma3", six).graph), ElementsAre(7, 7, 7, 7, 7, 0));
  EXPECT_THAT(windows_of(load_tiny("qwen2", six).graph), ElementsAre(0, 0, 0, 0, 0, 0));
  EXPECT_THAT(
      windows_of(load_tiny("qwen2", six + R"(, "use_sliding_window": true, "max_window_layers": 4)").graph),
      ElementsAre(0, 0, 0, 0, 7, 7));
  EXPECT_THAT(windows_of(load_tiny("qwen3", R"("use_sliding_window": true, "sliding_window": 7,
      "layer_types": ["sliding_attention", "full_attention"])")
                             .graph),
              ElementsAre(7, 0));
}

TEST(Families, RotaryFrequenciesTakeBothSpellings) {
  // A head has 8 columns, so pair i turns by 10000^(-i/4).
  EXPECT_THAT(load_tiny("llama").graph.rotary_frequencies,
              ElementsAre(1, FloatEq(0.1), FloatEq(0.01), FloatEq(0.001)));
  const auto halved = ElementsAre(0.5, 0.25, 0.125, 0.0625);
  EXPECT_THAT(load_tiny("llama", R"("rope_theta": 16, "rope_scaling": {"type": "linear", "factor": 2})")
                  .graph.rotary_frequencies,
              halved);
  EXPECT_THAT(
      load_tiny("llama", R"("rope_parameters": {"rope_type": "linear", "factor": 2, "rope_theta": 16})")
          .graph.rotary_frequencies,
      halved);
}

TEST(Families, Llama3ScalingBlendsTheMiddlePairs) {
  // In 128 positions the pairs make 20.4, 2.037, 0.2 and 0.02 turns. The second keeps (2.037 - 1) / 3 =
  // 0.3457 of its speed and an eighth of the rest: 0.1 * 0.4275.
  const Model model = load_tiny("llama", R"("rope_scaling": {"rope_type": "llama3", "factor": 8,
      "low_freq_factor": 1, "high_freq_factor": 4, "original_max_position_embeddings": 128})");
  EXPECT_THAT(model.graph.rotary_frequencies,
              ElementsAre(1, FloatNear(0.04275, 1e-5), FloatEq(0.01 / 8), FloatEq(0.001 / 8)));
}

TEST(Families, SayWhyTheyCannotBeExecuted) {
  EXPECT_EQ(load_tiny("llama").graph.not_executable, "");
  EXPECT_THAT(load_tiny("llama", R"("rope_scaling": {"type": "yarn"})").graph.not_executable,
              HasSubstr("yarn"));
  EXPECT_THAT(load_tiny("llama", R"("hidden_act": "relu2")").graph.not_executable, HasSubstr("relu2"));
  EXPECT_THAT(load_tiny("bloom").graph.not_executable, HasSubstr("ALiBi"));
  EXPECT_EQ(load_model(choose("gpt2", "q8_0"), {.for_executor = true}).graph.not_executable,
            "quantised weights");
}

TEST(Families, RefuseWhatMakesNoSense) {
  EXPECT_THAT(error_in("mamba", ""), HasSubstr("the architecture 'mamba' is not modelled"));
  EXPECT_THAT(error_in("llama", R"("hidden_size": null)"), HasSubstr("'hidden_size' is missing"));
  EXPECT_THAT(error_in("llama", R"("hidden_size": -32)"), HasSubstr("hidden_size: -32 is out of range"));
  EXPECT_THAT(error_in("llama", R"("num_hidden_layers": 1e9)"), HasSubstr("from 1 to 1024"));
  EXPECT_THAT(error_in("llama", R"("num_key_value_heads": 3)"), HasSubstr("cannot share 3 KV heads"));
  EXPECT_THAT(error_in("llama", R"("hidden_size": 34)"), HasSubstr("does not split"));
  EXPECT_THAT(error_in("mixtral", R"("num_local_experts": 4, "num_experts_per_tok": 5)"),
              HasSubstr("from 1 to 4"));
  EXPECT_THAT(error_in("opt", R"("word_embed_proj_dim": 16)"), HasSubstr("OPT-350M"));
  EXPECT_THAT(error_in("qwen3", R"("layer_types": ["full_attention", "linear_attention"])"),
              HasSubstr("layer_types[1]"));
  EXPECT_THAT(error_in("mixtral", R"("hidden_size": 4194304, "head_dim": 2, "intermediate_size": 4194304,
      "num_local_experts": 4096, "num_experts_per_tok": 1)"),
              HasSubstr("the limit is 1e+14"));
}

}  // namespace
}  // namespace spillcast
