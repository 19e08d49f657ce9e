#include "sim/schedule/footprint.hpp"
#include "tests/sim/engines/engine_case.hpp"

namespace spillcast {
namespace {

using testing::Contains;
using testing::HasSubstr;

EngineCase vllm(const std::string& args, std::vector<KeyValue> settings = {},
                const std::string& model = "llama-2-7b") {
  settings.insert(settings.begin(), {"model.layers", "4"});
  return {"vllm", model, args, std::move(settings)};
}

// Two layers are 809.5 MB. The third's attention makes 943.7, still under 1 GiB, and its joined gate and
// up matrices pass it.
TEST(Vllm, OffloadsWholeTensorsUntilTheBudgetIsPassed) {
  const EngineCase run = vllm("vllm serve --cpu-offload-gb 1");
  EXPECT_EQ(run.tier("token_embd.weight"), Tier::gpu);
  EXPECT_EQ(run.backing("blk.2.ffn_up.weight"), HostMemory::zero_copy);
  EXPECT_EQ(run.tier("blk.2.ffn_down.weight"), Tier::gpu);
  EXPECT_EQ(vllm("--cpu-offload-gb 1 --cpu-offload-params gate_up_proj").tier("blk.0.attn_q.weight"),
            Tier::gpu);
}

TEST(Vllm, ParallelSizesDivideTensorsAndLayers) {
  const std::vector<KeyValue> box{{"machine.gpu_count", "2"}, {"machine.nodes", "2"}};
  const EngineCase run = vllm("-tp 2 -pp 2 --cpu-offload-gb 0.1", box);
  EXPECT_EQ(run.home("blk.0.ffn_up.weight").bytes, 11008 * 4096);
  EXPECT_EQ(run.place("blk.2.attn_q.weight"), (Place{Tier::ram, 1}));
  EXPECT_EQ(run.place("blk.3.attn_q.weight"), (Place{Tier::gpu, 1}));
  // Each of two ranks sends half of one token's hidden state.
  EXPECT_NEAR(run.step().meters[Meter::network], 4096, 4);
  EXPECT_EQ(vllm("-tp 4", box).result.schedule.execution.nodes, 2);
  EXPECT_THAT(mistake_in("vllm", "llama-2-7b", "-tp 3", {{"machine.gpu_count", "3"}}),
              HasSubstr("32 heads by 3"));
}

TEST(Vllm, ACheckpointsNameTellsItsType) {
  const auto type = [](const std::string& args) {
    return vllm(args).situation.scenario.model.weights.value().text;
  };
  EXPECT_EQ(type("vllm serve a/Llama-2-7B-AWQ --dtype half"), "int4_g128");
  EXPECT_EQ(type("--model a/Llama-2-7B-GPTQ-Int8"), "int8");
  EXPECT_EQ(type("vllm serve a/Llama-2-7B-FP8"), "fp8");
}

// A token uses two of the eight experts.
TEST(Vllm, OnlyMappedWeightsSpareTheUnusedExperts) {
  const auto crossing = [](const std::string& variables, const std::string& date) {
    return vllm(variables + " --cpu-offload-gb 99 --cpu-offload-params experts", {{"engine.date", date}},
                "mixtral-8x7b")
        .step()
        .meters[Meter::to_gpu];
  };
  const double experts = 4.0 * 8 * 3 * 4096 * 14336 * 2;
  EXPECT_NEAR(crossing("", "2025-03"), experts / 4, 1e3);
  EXPECT_NEAR(crossing("", "2025-02"), experts, 1e3);
  EXPECT_NEAR(crossing("VLLM_WEIGHT_OFFLOADING_DISABLE_UVA=1", "2026-03"), experts, 1e3);
}

TEST(Vllm, GroupsOffloadTheirLastLayers) {
  const EngineCase run = vllm("--offload-group-size 2 --offload-num-in-group 1");
  EXPECT_EQ(run.tier("blk.2.ffn_up.weight"), Tier::gpu);
  EXPECT_EQ(run.tier("blk.3.ffn_up.weight"), Tier::ram);
}

TEST(Vllm, FillsItsBudgetWhateverTheModel) {
  const EngineCase run = vllm("--gpu_memory_utilization=0.5", {{"machine.gpu_memory", "20GiB"}});
  EXPECT_NEAR(footprints(run.result.schedule)[0].total(), 10 * gib, mib);
}

// A token takes 4 layers x 16 KiB, so 64 MiB hold 1,024.
TEST(Vllm, StartsOnlyIfTheCacheHoldsOneSequence) {
  EXPECT_TRUE(vllm("--kv-cache-memory-bytes 64M --max-model-len 1K").result.fits);
  EXPECT_THAT(vllm("--kv-cache-memory-bytes 64M --max-model-len 1025").result.refusal,
              HasSubstr("holds 1024 tokens"));
  EXPECT_THAT(vllm("--kv-cache-memory-bytes 64M").result.warnings,
              Contains(HasSubstr("--max-model-len 1024")));
  EXPECT_THAT(vllm("", {{"machine.gpu_used", "4GiB"}}).result.refusal, HasSubstr("is free"));
  EXPECT_THAT(vllm("--cpu-offload-gb 1", {{"machine.os", "wsl"}}).result.refusal, HasSubstr("WSL"));
}

TEST(Vllm, TakesALargeBatchInRoundsAndALongPromptInChunks) {
  const EngineCase one = vllm("", {{"job.batch", "4"}, {"job.prompt", "1200"}});
  const EngineCase three =
      vllm("", {{"job.batch", "12"}, {"job.prompt", "1200"}, {"engine.config", "{max_num_seqs = 4}"}});
  EXPECT_NEAR(three.result.total().seconds, 3 * one.result.total().seconds, 1e-9);
  // 2,048 tokens a step are 512 for each sequence.
  EXPECT_EQ(one.result.schedule.phases[0].iterations, 2);
  EXPECT_EQ(one.result.schedule.phases[1].tokens, 1200 - 2 * 512);
}

}  // namespace
}  // namespace spillcast
