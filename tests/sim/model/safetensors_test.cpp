#include "sim/model/model_source.hpp"
#include "tests/sim/model/fixtures.hpp"

namespace spillcast {
namespace {

std::string safetensors(const std::string& header, std::size_t data_bytes) {
  return little_endian<std::uint64_t>(header.size()) + header + std::string(data_bytes, '\0');
}

const std::string table =
    R"({"embed_tokens.weight": {"dtype": "BF16", "shape": [10, 32], "data_offsets": [0, 640]}})";
const std::string norm =
    R"({"__metadata__": {}, "model.norm.weight": {"dtype": "F32", "shape": [32], "data_offsets": [0, 128]}})";

TEST(Safetensors, AFolderGivesEachTensorItsOwnTypeAndPlace) {
  const TemporaryFolder folder;
  folder.write("config.json", "\xEF\xBB\xBF" + tiny_config("llama", R"("torch_dtype": "float16")"));
  const std::string index = folder.write("model.safetensors.index.json", R"({"weight_map": {
      "embed_tokens.weight": "model-00001-of-00002.safetensors", "model.norm.weight": "model-00002-of-00002.safetensors"}})");
  const std::string shard = folder.write("model-00001-of-00002.safetensors", safetensors(table, 640));
  EXPECT_THAT(error_loading(folder.path()), HasSubstr("model-00002-of-00002.safetensors: this part"));
  folder.write("model-00002-of-00002.safetensors", safetensors(norm, 128));

  for (const std::string& path : {folder.path(), index, shard}) {
    Model model = load(path);
    EXPECT_EQ(model.weights, "bf16");
    EXPECT_EQ(tensor_named(model.graph, "output_norm.weight").type, types::fp32);
    const StoredTensor* found = find_stored(index_checkpoint(model.checkpoint),
                                            tensor_named(model.graph, "token_embd.weight").stored_as);
    ASSERT_NE(found, nullptr);
    EXPECT_EQ(model.checkpoint.files[found->file], shard);
    EXPECT_EQ(found->offset, 8 + std::ssize(table));
  }
  EXPECT_TRUE(load(folder.path("config.json")).checkpoint.tensors.empty());

  folder.write("model.safetensors.index.json",
               R"({"weight_map": {"lm_head.weight": "model-00001-of-00002.safetensors"}})");
  EXPECT_THAT(error_loading(folder.path()), HasSubstr("does not hold this tensor"));
}

TEST(Safetensors, FourBitWeightsPackedInBf16StayFourBit) {
  const TemporaryFolder folder;
  folder.write("config.json", tiny_config("llama", R"("quantization_config": {"load_in_4bit": true})"));
  // As bitsandbytes saves 32 x 32 values with bnb_4bit_quant_storage = bfloat16.
  folder.write("model.safetensors", safetensors(R"({"model.layers.0.self_attn.q_proj.weight":
      {"dtype": "BF16", "shape": [256, 1], "data_offsets": [0, 512]}})",
                                                512));
  Model model = load(folder.path());
  EXPECT_EQ(tensor_named(model.graph, "blk.0.attn_q.weight").type.name, "nf4");
}

TEST(Safetensors, EveryWeightIsFoundInWhatTransformersSaves) {
  for (const std::string family :
       {"gpt2", "opt", "llama", "mistral", "mixtral", "qwen2", "qwen3", "qwen3_moe"}) {
    const Model model =
        load_model(choose(source_path("tests/data/oracles/" + family)), {.for_executor = true});
    EXPECT_EQ(model.graph.not_executable, "") << family;
    EXPECT_EQ(count_graph(model.graph).weight_bytes, count_checkpoint(model.checkpoint).bytes) << family;
    const CheckpointIndex index = index_checkpoint(model.checkpoint);
    for (const Tensor& weight : model.graph.tensors) {
      if (!weight.is_weight()) continue;
      const StoredTensor* stored = find_stored(index, stored_name(weight, weight.experts - 1));
      ASSERT_NE(stored, nullptr) << family << " " << weight.name;
      EXPECT_EQ(stored->values(), weight.rows * weight.columns) << family << " " << weight.name;
      EXPECT_EQ(stored->shape.back(), weight.columns) << family << " " << weight.name;
    }
  }
}

TEST(Safetensors, RefusesACutOrLyingHeader) {
  const TemporaryFolder folder;
  const auto error_in = [&](const std::string& bytes) {
    return error_loading(folder.write("a.safetensors", bytes));
  };
  const auto with = [](const std::string& entry) { return safetensors(R"({"w": {)" + entry + "}}", 64); };
  EXPECT_THAT(error_in(safetensors(table, 640)), HasSubstr("config.json in the same folder"));
  EXPECT_THAT(error_in(safetensors(table, 639)), HasSubstr("ends at byte"));
  EXPECT_THAT(error_in(safetensors(table, 0).substr(0, 20)), HasSubstr("cut short"));
  EXPECT_THAT(error_in(little_endian(~std::uint64_t{0}) + table), HasSubstr("cut short"));
  EXPECT_THAT(error_in(with(R"("dtype": "F32", "shape": [4], "data_offsets": [0, 8])")),
              HasSubstr("do not span"));
  EXPECT_THAT(error_in(with(R"("dtype": "F32", "shape": [-4], "data_offsets": [0, 8])")),
              HasSubstr("out of range"));
  EXPECT_THAT(error_in(with(R"("dtype": "F32", "shape": [4294967296, 4294967296], "data_offsets": [0, 0])")),
              HasSubstr("10^14"));
  EXPECT_THAT(error_in(with(R"("dtype": "F13", "shape": [], "data_offsets": [0, 2])")),
              HasSubstr("unknown type 'F13'"));
}

TEST(Safetensors, AnUnmodelledArchitectureCanStillBeCounted) {
  REQUIRE_SHARED();
  const std::string path = shared_path("models/files/tiny-phi");
  const CheckpointCounts counts = count_checkpoint(open_model({path}).checkpoint);
  EXPECT_EQ(counts.values, 46282);
  EXPECT_EQ(counts.layers, 2);
  EXPECT_THAT(error_loading(path), HasSubstr("'phi' is not modelled"));
}

}  // namespace
}  // namespace spillcast
