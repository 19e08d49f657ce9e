#include <algorithm>

#include "sim/schedule/schedule_file.hpp"
#include "tests/sim/engines/llama_cpp/started.hpp"
#include "tests/support/paths.hpp"

namespace spillcast::llama_cpp {
namespace {

/// One block's 128 experts of 3 x 2,048 x 768 weights, in q8_0. The last block's see one token, and stay.
constexpr double streamed_experts = 3 * 128 * 3 * 2048 * 768 * 34.0 / 32;

KeyValue prompt(int tokens) {
  return {"job.prompt", std::to_string(tokens)};
}

/// The times that the prompt sends all the experts across. Activations add a few percent.
double crossings(const std::string& args, std::vector<KeyValue> more) {
  return Started("-ngl 99 -ot exps=CPU " + args, four_blocks(routed, std::move(more))).streamed_bytes() /
         streamed_experts;
}

TEST(LlamaPasses, ExpertsCrossOnceForEachMicroBatch) {
  const KeyValue whole = dated("2025-07");
  EXPECT_NEAR(crossings("", {whole, prompt(31)}), 0, 0.01);
  EXPECT_NEAR(crossings("", {whole, prompt(32)}), 1, 0.01);
  EXPECT_NEAR(crossings("-ub 128", {whole}), 4, 0.01);
  EXPECT_NEAR(crossings("-ub 512 -b 256", {whole}), 2, 0.01);
  EXPECT_NEAR(crossings("--no-op-offload", {whole}), 0, 0.1);
  EXPECT_NEAR(crossings("", {whole, prompt(32), {"machine.gpu_count", "2"}}), 1, 0.01);
  EXPECT_NEAR(Started("GGML_OP_OFFLOAD_MIN_BATCH=64 -ngl 99 -cmoe", four_blocks(routed, {prompt(63)}))
                      .streamed_bytes() /
                  streamed_experts,
              0, 0.01);
}

TEST(LlamaPasses, OnlyUsedExpertsCrossInLaterBuilds) {
  // With evenness 1.5, 15/16 x (1 + 31 ln(16/15) / 1.5)^-1.5 = 0.263 of them are never chosen.
  EXPECT_NEAR(crossings("", {prompt(32)}), 0.737, 0.005);
}

TEST(LlamaPasses, TheForkStreamsExpertsFrom32TokensForEach) {
  // 32 x 128 / 8 = 512.
  const KeyValue month = dated("2025-07");
  EXPECT_NEAR(crossings("", {ik, month, prompt(511)}), 0, 0.1);
  EXPECT_NEAR(crossings("", {ik, month}), 1, 0.01);
  EXPECT_NEAR(crossings("-ser 6,1", {ik, month}), 1, 0.01);
  EXPECT_NEAR(crossings("", {ik, dated("2025-05"), prompt(32)}), 1, 0.01);
  EXPECT_NEAR(crossings("-rtr", {ik, month}), 0, 0.1);
  EXPECT_NEAR(crossings("-op 26,0,27,0,29,0", {ik, month}), 0, 0.1);
}

TEST(LlamaPasses, FewerExpertsReadFewerBytes) {
  const auto read = [](const std::string& args) {
    return Started("-ngl 99 -ot exps=CPU " + args, four_blocks(routed, {ik}))
        .verified()
        .timings[1]
        .total.meters[Meter::ram];
  };
  EXPECT_NEAR(read("-ser 6,1") / read(""), 6.0 / 8, 0.01);
}

TEST(LlamaPasses, WeightsArePinnedOnlyWithoutAMapping) {
  const auto backing = [](const std::string& args, std::vector<KeyValue> more = {}) {
    const Schedule schedule =
        Started("-ngl 99 -ot exps=CPU " + args, four_blocks(routed, std::move(more))).verified().schedule;
    return std::ranges::find(schedule.buffers, Role::expert, &Buffer::role)->backing;
  };
  EXPECT_EQ(backing(""), HostMemory::mmap);
  EXPECT_EQ(backing("--no-mmap"), HostMemory::pinned);
  EXPECT_EQ(backing("--no-mmap", {dated("2025-07")}), HostMemory::pageable);
  EXPECT_EQ(backing("", {ik}), HostMemory::pinned);
  // Windows pins half of RAM, and these weights are 2.7 GiB.
  EXPECT_EQ(backing("--no-mmap", {{"machine.os", "windows"}, {"machine.ram", "5 GiB"}}),
            HostMemory::pageable);
}

TEST(LlamaPasses, CudaGraphsFollowTheDateAndTheCard) {
  const auto captured = [](const std::string& args, const std::string& model, std::vector<KeyValue> more) {
    return Started("-ngl 99 " + args, four_blocks(model, std::move(more)))
               .verified()
               .schedule.phases.back()
               .launch == Launch::graph;
  };
  EXPECT_TRUE(captured("", dense, {dated("2025-01")}));
  EXPECT_FALSE(captured("", dense, {{"machine.gpu", "p40"}}));
  EXPECT_FALSE(captured("", routed, {dated("2025-01")}));
  EXPECT_FALSE(captured("-cmoe", routed, {dated("2025-12")}));
  EXPECT_TRUE(captured("-cmoe", routed, {dated("2026-01")}));
}

TEST(LlamaPasses, TwoGpusOverlapMicroBatchesButNotTokens) {
  const Started one("-ngl 99", four_blocks(dense, {prompt(4096)}));
  const Started two("-ngl 99 -ts 2,3", four_blocks(dense, {prompt(4096), {"machine.gpu_count", "2"}}));
  // The first GPU has two blocks, of the 3.2 that see all tokens. It works 8 times, and the second once more.
  EXPECT_NEAR(two.seconds("prefill") / one.seconds("prefill"), (8 * 2 + 1.2) / (8 * 3.2), 0.1);
  EXPECT_GE(two.seconds("decode"), one.seconds("decode"));
}

TEST(LlamaPasses, AFileLargerThanRamComesFromTheDisk) {
  const std::vector<KeyValue> small{
      {"machine.gpu", "none"}, {"machine.ram", "1 GiB"}, {"machine.disk_read", "1 GB/s"}, prompt(1)};
  // Four blocks of 218 M weights and an output matrix of 525 M are 1.485 GB, all read again for each token.
  EXPECT_NEAR(Started("", four_blocks(dense, small)).verified().timings[1].total.meters[Meter::disk_read],
              1.485e9, 2e6);
  EXPECT_FALSE(forecast_fits(Started("--no-mmap", four_blocks(dense, small)).situation));
}

TEST(LlamaPasses, DecodingOnTheCpuNeedsThreadsToReachTheRamRate) {
  const auto seconds = [](const std::string& args) {
    return Started(args, four_blocks(dense, {{"machine.gpu", "none"},
                                             {"machine.cpu", "Ryzen 9 7950X"},
                                             {"machine.ram_bandwidth", "60 GB/s"}}))
        .seconds("decode");
  };
  EXPECT_NEAR(seconds("-t 16"), 1.485e9 / 60e9, 0.002);
  EXPECT_GT(seconds("-t 1"), 2 * seconds("-t 16"));
}

TEST(LlamaPasses, EveryFamilyAndModeIsProvedRight) {
  for (const char* model :
       {"gpt2", "falcon-40b", "gemma-2-9b", "gpt-oss-20b", "deepseek-v2-lite", "llama-4-scout"}) {
    for (const char* args :
         {"-ngl 2 -ub 48 -fa off", "-ngl 99 -nkvo -sm row", "-ngl 3 -sm tensor -ot ffn_down=CPU"}) {
      for (const char* engine : {"llama.cpp", "ik_llama.cpp"}) {
        SCOPED_TRACE(std::string(engine) + " " + model + " " + args);
        const Started run(
            args, four_blocks(
                      model,
                      {{"engine.name", engine}, {"machine.gpu_count", "2"}, {"job.batch", "2"}, prompt(70)}));
        EXPECT_GT(run.verified().total().seconds, 0);
      }
    }
  }
}

TEST(LlamaPasses, ASavedScheduleKeepsItsKernels) {
  const TemporaryFolder folder;
  const Started run("-ngl 3 -ot exps=CPU -tb 3 -ser 2,1", four_blocks("gpt-oss-20b", {ik, dated("2025-10")}));
  const Forecast first = run.verified();
  write_schedule(first.schedule, folder.path("schedule.json"));
  EXPECT_EQ(forecast(run.situation, read_schedule(folder.path("schedule.json"))).total().seconds,
            first.total().seconds);
}

}  // namespace
}  // namespace spillcast::llama_cpp
