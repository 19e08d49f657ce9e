#include "sim/forecast/remedies.hpp"
#include "sim/schedule/footprint.hpp"
#include "tests/sim/engines/llama_cpp/started.hpp"
#include "tests/support/paths.hpp"

namespace spillcast::llama_cpp {
namespace {

using ::testing::ElementsAre;

const KeyValue two_gpus{"machine.gpu_count", "2"};

std::vector<int> layers(const std::string& args, std::vector<KeyValue> more = {}) {
  return Started(args, four_blocks(dense, std::move(more))).devices.layers;
}

TEST(LlamaPlacement, TheLastLayersGoToTheGpu) {
  // The embedding, four blocks and the head.
  EXPECT_THAT(layers("-ngl 2"), ElementsAre(host, host, host, host, 0, 0));
  EXPECT_THAT(layers("-ngl 2", {dated("2025-11")}), ElementsAre(host, host, host, 0, 0, host));
  EXPECT_THAT(layers("-ngl 4", {ik}), ElementsAre(host, 0, 0, 0, 0, host));
  EXPECT_THAT(layers("", {dated("2025-08")}), ::testing::Each(host));
  EXPECT_THAT(layers("", {dated("2025-09")}), ElementsAre(host, 0, 0, 0, 0, 0));
}

TEST(LlamaPlacement, GpusTakeRunsOfLayers) {
  // Five layers start at 0, 0.2, 0.4, 0.6 and 0.8 of the whole.
  EXPECT_THAT(layers("-ngl 99", {two_gpus}), ElementsAre(host, 0, 0, 0, 1, 1));
  EXPECT_THAT(layers("-ngl 99 -ts 1,3", {two_gpus}), ElementsAre(host, 0, 0, 1, 1, 1));
  EXPECT_THAT(layers("-ngl 99 -sm none -mg 1", {two_gpus}), ElementsAre(host, 1, 1, 1, 1, 1));
  EXPECT_THAT(layers("CUDA_VISIBLE_DEVICES=1,0 -ngl 99", {two_gpus}), ElementsAre(host, 1, 1, 1, 0, 0));
  EXPECT_THAT(layers("-ngl 99 -dev none"), ::testing::Each(host));
}

TEST(LlamaPlacement, NoVisibleDeviceIsDroppedInSilence) {
  EXPECT_THAT(layers("CUDA_VISIBLE_DEVICES=1 -ngl 99"), ElementsAre(host, 0, 0, 0, 0, 0));
  EXPECT_THAT(layers("CUDA_VISIBLE_DEVICES=1,2 -ngl 99", {two_gpus}), ElementsAre(host, 0, 0, 0, 1, 1));
  EXPECT_THAT(Started("CUDA_VISIBLE_DEVICES=0,1 -ngl 99", four_blocks(dense)).session.flags.warnings,
              ElementsAre(HasSubstr("names GPU 1")));
}

TEST(LlamaPlacement, TheFirstOverrideWinsAndMovesNoCache) {
  const Started run(R"(-ngl 99 -ot 'blk\.1\.ffn=CUDA0,ffn.*=CPU' -ot typo=CPU)", four_blocks(routed));
  EXPECT_EQ(run.device_of("blk.1.ffn_up_exps.weight"), 0);
  EXPECT_EQ(run.device_of("blk.2.ffn_up_exps.weight"), host);
  EXPECT_EQ(run.device_of("blk.2.ffn_gate_inp.weight"), host);
  EXPECT_EQ(run.device_of("blk.2.attn_q.weight"), 0);
  EXPECT_EQ(run.buffers(host).cache, 0);
  EXPECT_THAT(run.session.flags.warnings, ElementsAre(HasSubstr("'typo' matches no tensor")));
}

TEST(LlamaPlacement, CpuMoeTakesTheFirstBlocksExceptInTheFork) {
  const Started mainline("-ngl 99 -ncmoe 1", four_blocks(routed));
  EXPECT_EQ(mainline.device_of("blk.0.ffn_up_exps.weight"), host);
  EXPECT_EQ(mainline.device_of("blk.0.ffn_gate_inp.weight"), 0);
  EXPECT_EQ(mainline.device_of("blk.1.ffn_up_exps.weight"), 0);
  const Started fork("-ngl 99 -ncmoe 1", four_blocks(routed, {ik}));
  EXPECT_EQ(fork.device_of("blk.2.ffn_up_exps.weight"), 0);
  EXPECT_EQ(fork.device_of("blk.3.ffn_up_exps.weight"), host);
}

TEST(LlamaPlacement, FitShrinksTheContextAndThenMovesExperts) {
  const Started run("llama-server", four_blocks(routed, {{"machine.gpu_memory", "3.5 GiB"}}));
  EXPECT_EQ(run.session.context, 4096);
  EXPECT_EQ(run.device_of("blk.0.ffn_up_exps.weight"), 0);
  EXPECT_EQ(run.device_of("blk.3.ffn_up_exps.weight"), host);
  EXPECT_EQ(run.device_of("blk.3.attn_q.weight"), 0);
  // It leaves 1 GiB free, and less than one more tensor of 204 MiB.
  const Bytes spare = run.situation.machine().gpus[0].memory.usable() - run.buffers(0).total();
  EXPECT_GE(spare, gib);
  EXPECT_LT(spare, gib + 204 * mib);
  run.verified();
}

TEST(LlamaPlacement, ItRefusesToStart) {
  const auto refusal = [](const std::string& args, std::vector<KeyValue> more = {}) {
    return forecast(Started(args, four_blocks(dense, std::move(more))).situation).refusal;
  };
  EXPECT_THAT(refusal("-fa off -ctv q8_0"), HasSubstr("needs flash attention"));
  EXPECT_THAT(refusal("-ot ffn=CUDA1"), HasSubstr("CUDA1"));
  EXPECT_THAT(refusal("-sm none -mg 1"), HasSubstr("-mg 1"));
  EXPECT_THAT(refusal("", {{"model.weights", "iq4_k"}}), HasSubstr("only ik_llama.cpp"));
}

TEST(LlamaPlacement, AnOverfullCardStopsUnlessTheDriverPagesIt) {
  const KeyValue small{"machine.gpu_memory", "1.5 GiB"};
  EXPECT_FALSE(forecast_fits(Started("-ngl 99", four_blocks(dense, {small})).situation));
  EXPECT_THAT(Started("-ngl 99", four_blocks(dense, {small, {"machine.os", "windows"}})).verified().warnings,
              Contains(HasSubstr("Windows driver")));
  EXPECT_THAT(
      Started("GGML_CUDA_ENABLE_UNIFIED_MEMORY=1 -ngl 99", four_blocks(dense, {small})).verified().warnings,
      Contains(HasSubstr("Managed memory")));
}

TEST(LlamaPlacement, ItOffersTheMildestFlagsThatFit) {
  // Each block's experts take 612 MiB, of a total near 3.1 GiB. The card has 2.6 GiB beside its context.
  const Started run("-ngl 99", four_blocks(routed, {{"machine.gpu_memory", "3 GiB"}}));
  std::vector<std::string> offers;
  for (const Change& change : changes_that_fit(run.situation, forecast(run.situation)))
    offers.push_back(change.description);
  EXPECT_THAT(offers, ElementsAre(HasSubstr("Use a GPU"), HasSubstr("--n-cpu-moe 1,"), HasSubstr("-ngl 4,")));
}

TEST(LlamaBuffers, CachesFollowTheirCellsAndTypes) {
  const auto cache = [](const std::string& args, const std::string& model, std::vector<KeyValue> more = {}) {
    return Started("-ngl 99 " + args, four_blocks(model, std::move(more))).buffers(0).cache / 4;
  };
  // 1,024 values each of K and V. q8_0 takes 34 bytes for 32, and q4_0 18.
  EXPECT_EQ(cache("-c 1000", dense), 1024 * 4096);
  EXPECT_EQ(cache("-c 1024 -ctk q8_0 -ctv q4_0", dense), 1024 * 32 * (34 + 18));
  EXPECT_EQ(cache("-c 1024 -nkvo", dense), 0);
  // Every other block has a window of 128, and so 128 + 512 cells, rounded up to 768.
  EXPECT_EQ(cache("-c 8192", "gpt-oss-20b"), (8192 + 768) / 2 * 2048);
  EXPECT_EQ(cache("-c 8192 --swa-full", "gpt-oss-20b"), 8192 * 2048);
  EXPECT_EQ(cache("-c 8192", "gpt-oss-20b", {ik}), 8192 * 2048);
  // The latent row of 576, then with its copy of 512 values, then 16 heads of 192 and 128.
  EXPECT_EQ(cache("-c 1024", "deepseek-v2-lite"), 1024 * 2 * 576);
  EXPECT_EQ(cache("-c 1024", "deepseek-v2-lite", {dated("2025-12")}), 1024 * 2 * (576 + 512));
  EXPECT_EQ(cache("-c 1024 -mla 0", "deepseek-v2-lite", {ik}), 1024 * 2 * 16 * 320);
}

// The sizes in MiB are from the log of llama.cpp b9222 (llama-completion -v), on a CPU.
TEST(LlamaBuffers, TheyAgreeWithTheRealProgram) {
  const TemporaryFolder folder;
  const auto config = [&](const std::string& name, const std::string& members) {
    return folder.write(name,
                        R"({"num_hidden_layers": 3, "max_position_embeddings": 8192, )" + members + "}");
  };
  const std::string llama =
      R"("model_type": "llama", "hidden_size": 1024, "num_attention_heads": 16, "num_key_value_heads": 4, "intermediate_size": 3584, )";
  const std::string wide = config("wide.json", llama + R"("vocab_size": 32000)");
  const std::string tied = config("tied.json", llama + R"("vocab_size": 512, "tie_word_embeddings": true)");
  const std::string mixture = config(
      "mixture.json",
      R"("model_type": "mixtral", "hidden_size": 512, "num_attention_heads": 8, "num_key_value_heads": 2, "intermediate_size": 768, "vocab_size": 512, "num_local_experts": 16, "num_experts_per_tok": 4)");
  struct Case {
    std::string model, weights, args;
    double model_mib, cache_mib, compute_mib;
  };
  for (const Case& real :
       std::vector<Case>{{"smollm2-135m", "q8_0", "-c 4096 -fa on", 136.40, 90, 98.25},
                         {"smollm2-135m", "q8_0", "-c 8192 -fa off", 136.40, 180, 166.38},
                         {wide, "fp16", "-c 4096 -fa on", 203.03, 12, 66.50},
                         {wide, "fp16", "-c 4096 -fa off", 203.03, 12, 147.01},
                         {wide, "fp16", "-c 8192 -fa off -ub 256", 203.03, 24, 141.50},
                         {wide, "fp16", "-c 8192 -fa on -ub 2048", 203.03, 24, 266.01},
                         {wide, "fp16", "-c 1000 -fa on -ctk q8_0 -ctv q4_0", 203.03, 1.22, 66.50},
                         {tied, "fp16", "-c 4096 -fa on", 79.03, 12, 37.01},
                         {tied, "fp16", "-c 512 -fa off", 79.03, 1.5, 29.01},
                         {tied, "fp16", "-c 8192 -fa on -ub 2048", 79.03, 24, 164.05},
                         {mixture, "fp16", "-c 4096 -fa on", 112.86, 6, 29.01},
                         {mixture, "fp16", "-c 4096 -fa off", 112.86, 6, 77.51},
                         {mixture, "fp16", "-c 8192 -fa on -ub 2048", 112.86, 12, 140.05}}) {
    SCOPED_TRACE(real.model + " " + real.args);
    const Buffers ours = Started(real.args, {{"model.name", real.model},
                                             {"model.weights", real.weights},
                                             {"machine.gpu", "none"},
                                             {"job.prompt", "8"}})
                             .buffers(host);
    EXPECT_NEAR(1.0 * ours.model / mib, real.model_mib, 0.02);
    EXPECT_NEAR(1.0 * ours.cache / mib, real.cache_mib, 0.01);
    // The gaps that the allocator leaves can differ by one hidden state, which is 2 MiB here.
    EXPECT_NEAR(1.0 * ours.compute / mib, real.compute_mib, std::max(0.05 * real.compute_mib, 2.05));
  }
}

TEST(LlamaBuffers, RepackedMatricesStayMappedWhereThereIsRoom) {
  const auto originals = [](const std::string& args, const std::string& ram,
                            const std::string& gpu = "none") {
    const Started run(args, {{"model.name", "smollm2-135m"},
                             {"model.weights", "q4_0"},
                             {"machine.gpu", gpu},
                             {"machine.ram", ram},
                             {"job.prompt", "8"}});
    const std::vector<Footprint> held = footprints(run.verified().schedule);
    EXPECT_EQ(held.back().total(), 0) << "on the disk";
    return 1.0 * held[held.size() - 2].roles[static_cast<std::size_t>(Role::other)] / mib;
  };
  // The CPU_REPACK buffer in the log of llama.cpp b9222, built for AVX2.
  EXPECT_NEAR(originals("", "8 GiB"), 56.95, 0.01);
  EXPECT_EQ(originals("--no-repack", "8 GiB"), 0);
  EXPECT_EQ(originals("--no-mmap", "8 GiB"), 0);
  EXPECT_EQ(originals("-ngl 0", "8 GiB", "rtx-3090"), 0);
  // An eighth is the system's, which leaves room for the job's 95 MiB and not for 57 more.
  EXPECT_EQ(originals("", "150 MiB"), 0);
}

TEST(LlamaCpu, Avx2ReadsAPromptFasterInFp16) {
  const auto seconds = [](const std::string& weights) {
    return Started("-t 2", four_blocks(dense, {{"machine.gpu", "none"},
                                               {"machine.cpu_isa", "avx2"},
                                               {"model.weights", weights}}))
        .seconds("prefill");
  };
  // The tiles take 19 instructions for 96 products against 58 for 256, or 0.87, and q8_0 is also unpacked.
  EXPECT_NEAR(seconds("fp16") / seconds("q8_0"), 0.87, 0.04);
}

}  // namespace
}  // namespace spillcast::llama_cpp
