#include "sim/model/check_graph.hpp"
#include "sim/model/weights/ggml_mix.hpp"
#include "tests/sim/model/fixtures.hpp"

namespace spillcast {
namespace {

double size_of(const std::string& name, const std::string& weights) {
  return count_graph(load_model(choose(name, weights), {.as_gguf = true}).graph).weight_bytes;
}

TEST(WeightTypes, MixesMatchLlamaQuantize) {
  // MiB, from `llama-quantize --dry-run` (build 9222) on fp16 files with the models' real shapes.
  const std::tuple<const char*, const char*, double> cases[] = {
      {"llama-3.1-8b", "q4_0", 4437.80},    {"llama-3.1-8b", "q2_k", 3024.38},
      {"llama-3.1-8b", "q3_k_m", 3825.27},  {"llama-3.1-8b", "q4_k_s", 4467.80},
      {"llama-3.1-8b", "q4_k_m", 4685.30},  {"llama-3.1-8b", "q5_k_m", 5459.93},
      {"llama-3.1-8b", "iq1_s", 1918.59},   {"llama-3.1-8b", "iq2_m", 2804.23},
      {"llama-3.1-8b", "iq3_xs", 3348.27},  {"llama-3.1-8b", "iq4_xs", 4269.15},
      {"llama-3-70b", "q4_k_m", 40543.11},  {"llama-3.2-1b", "q4_k_m", 762.81},
      {"qwen2.5-0.5b", "q4_k_m", 373.71},   {"mixtral-8x7b", "iq3_m", 20437.27},
      {"mixtral-8x7b", "q2_k", 16508.57},   {"falcon-40b", "q4_k_m", 24036.19},
      {"phi-3-mini", "q3_k_m", 1870.93},    {"qwen3-30b-a3b", "mxfp4_moe", 16285.40},
      {"glm-4.5-air", "iq2_xxs", 36452.60}, {"gpt2", "q4_k_m", 85.31}};
  for (const auto& [name, weights, size] : cases)
    EXPECT_NEAR(size_of(name, weights) / mib, size, 0.01) << name << " " << weights;
}

TEST(WeightTypes, MatchPublishedFiles) {
  // As llama-bench prints them, and the size of Llama 3.1 8B's bitsandbytes checkpoint.
  EXPECT_NEAR(size_of("gpt-oss-120b", "mxfp4") / gib, 59.02, 0.01);
  EXPECT_NEAR(size_of("qwen3-235b-a22b", "q6_k") / gib, 179.75, 0.01);
  EXPECT_NEAR(size_of("llama-3-8b", "fp16") / gib, 14.96, 0.01);
  EXPECT_NEAR(size_of("deepseek-v3", "iq1_s_r4") / gib, 130.20, 0.05 * 130.20);
  EXPECT_NEAR(count_graph(load("llama-3.1-8b", "nf4").graph).weight_bytes / 1e9, 5.70, 0.01);
}

TEST(WeightTypes, EveryNameLoads) {
  std::vector<std::string> names = data_type_names();
  for (const std::string& mix : ggml_mix_names()) names.push_back(mix);
  for (const std::string& name : names) {
    ModelChoice choice = choose("qwen3-30b-a3b", name);
    choice.layers = 1;
    EXPECT_NO_THROW(check_graph(load_model(choice, {}).graph, name));
  }
  EXPECT_EQ(load("gpt2", "Q4_K").weights, "q4_k_m");
  EXPECT_EQ(load("gpt2", "BFloat16").weights, "bf16");
  EXPECT_THAT(error_loading("gpt2", "q4_km"), HasSubstr("q4_k_m"));
  EXPECT_THAT(error_loading("gpt2", "int32"), HasSubstr("--weights: unknown weight type"));
}

TEST(WeightTypes, AConfigsQuantisationSetsTheType) {
  const auto type_for = [](const std::string& settings) {
    return load_tiny("llama", R"("quantization_config": {)" + settings + "}").weights;
  };
  EXPECT_EQ(type_for(R"("quant_method": "awq", "bits": 4)"), "int4_g128");
  EXPECT_EQ(type_for(R"("quant_method": "gptq", "bits": 8)"), "int8");
  EXPECT_EQ(type_for(R"("quant_method": "bitsandbytes", "load_in_4bit": true)"), "nf4");
  EXPECT_THAT(error_of([&] { type_for(R"("quant_method": "aqlm")"); }), HasSubstr("not modelled"));
  Graph graph = load("gpt-oss-20b").graph;
  EXPECT_EQ(tensor_named(graph, "blk.0.ffn_up_exps.weight").type.name, "mxfp4");
  EXPECT_EQ(tensor_named(graph, "blk.0.attn_q.weight").type.bits(), 16);
}

TEST(WeightTypes, ExpertsAndTheCacheHaveTheirOwn) {
  ModelChoice choice = choose("mixtral-8x7b", "q8_0");
  choice.experts = {"q4_k"};
  choice.kv = {"q8_0"};
  const GraphCounts counts = count_graph(load_model(choice, {}).graph);
  EXPECT_EQ(counts.expert_bytes, Bytes{32} * 8 * 3 * 4096 * 14336 * 9 / 16);  // 4.5 bits
  EXPECT_EQ(counts.kv_bytes_per_token, 32 * 2048 * 34 / 32);
  choice.kv = {"q4_k_m", "model.kv"};
  EXPECT_THAT(error_of([&] { load_model(choice, {}); }), HasSubstr("model.kv: unknown KV type"));
  EXPECT_EQ(load_model(choose("gpt2", "fp32"), {.for_executor = true}).kv_type, types::fp32);
  EXPECT_EQ(load("gpt2", "fp32").kv_type, types::fp16);
}

TEST(WeightTypes, AGivenSizeIsMetExactlyAndExcusesAnUnknownType) {
  ModelChoice choice = choose("qwen3-30b-a3b", "UD-Q2_K_XL");
  choice.weights_size = 11'814'276'961;
  Model model = load_model(choice, {});
  EXPECT_EQ(count_graph(model.graph).weight_bytes, 11'814'276'961);
  EXPECT_EQ(tensor_named(model.graph, "output_norm.weight").bytes, 4 * 2048);
  EXPECT_GE(tensor_named(model.graph, "blk.0.attn_q.weight").type.bits(), 4.5);
  EXPECT_THAT(model.warnings.at(0), HasSubstr("'UD-Q2_K_XL' is unknown"));
  choice.weights_size = 11 * mib;
  EXPECT_THAT(error_of([&] { load_model(choice, {}); }), HasSubstr("check its unit"));
}

TEST(WeightTypes, LayersKeepsTheFirstBlocks) {
  ModelChoice choice = choose("gpt2");
  choice.layers = 1;
  // A block has 12 * 768^2 + 13 * 768 parameters.
  EXPECT_EQ(count_graph(load_model(choice, {}).graph).parameters, 124439808 - 11 * 7087872);
  choice.layers = 13;
  EXPECT_THAT(error_of([&] { load_model(choice, {}); }), HasSubstr("the model's 12 layers"));
}

}  // namespace
}  // namespace spillcast
