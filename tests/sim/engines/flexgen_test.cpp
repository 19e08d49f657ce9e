#include "tests/sim/engines/engine_case.hpp"

namespace spillcast {
namespace {

using testing::Contains;
using testing::HasSubstr;

EngineCase flexgen(const std::string& args, std::vector<KeyValue> settings = {}) {
  settings.push_back({"model.layers", "2"});
  return {"flexgen", "opt-6.7b", args, std::move(settings)};
}

// Midpoints are just under 12.5, 37.5, 62.5 and 87.5% in attention, and 25 and 75% in the MLP.
// The GPU has the top of that scale.
TEST(FlexGen, ATensorGoesWhereItsMidpointFalls) {
  const auto on_gpu = [](int percent) {
    const EngineCase run = flexgen("--percent " + std::to_string(percent) + " " +
                                   std::to_string(100 - percent) + " 100 0 100 0");
    std::string names;
    for (const std::string name : {"attn_q", "attn_k", "attn_v", "attn_output", "ffn_up", "ffn_down"}) {
      if (run.tier("blk.1." + name + ".weight") == Tier::gpu) names += name + " ";
    }
    return names;
  };
  EXPECT_EQ(on_gpu(12), "");
  EXPECT_EQ(on_gpu(25), "attn_output ");
  EXPECT_EQ(on_gpu(26), "attn_output ffn_down ");
  EXPECT_EQ(on_gpu(38), "attn_v attn_output ffn_down ");
}

TEST(FlexGen, TheDiskIsReadUnlessThePageCacheHoldsIt) {
  const std::string args = "--percent 0 50 0 0 0 100 --pin-weight 0 --num-gpu-batches 2 --cpu";
  const EngineCase roomy = flexgen(args);
  EXPECT_EQ(roomy.backing("blk.0.ffn_down.weight"), HostMemory::pageable);
  EXPECT_EQ(roomy.step().meters[Meter::disk_read], 0);
  // The system's 1.25 GiB and the 8 GiB of copy buffers leave 0.75 GiB for 1.5 GiB of weights.
  const EngineCase tight = flexgen(args, {{"machine.ram", "10GiB"}});
  EXPECT_EQ(tight.tier("blk.0.ffn_up.weight"), Tier::disk);
  EXPECT_EQ(tight.tier("blk.0.ffn_down.weight"), Tier::ram);
}

// Without CPU attention, each step sends 2 layers x 4 sequences x 1001 positions x 16 KiB, on average.
TEST(FlexGen, CpuAttentionKeepsTheCacheOffTheLink) {
  const std::string args = "--prompt-len 1000 --percent 100 0 0 100 100 0";
  const double cache = 2.0 * 4 * 1001 * 16384;
  EXPECT_NEAR(flexgen(args).step().meters[Meter::to_gpu], cache, 1);
  EXPECT_LT(flexgen(args + " --cpu-cache-compute").step().meters[Meter::to_gpu], cache / 100);
}

TEST(FlexGen, OverlapHidesCopiesBehindTheFirstBatch) {
  const std::string args = "--prompt-len 1024 --gen-len 1 --percent 0 100 100 0 100 0";
  EXPECT_LT(flexgen(args).result.total().seconds,
            0.9 * flexgen(args + " --overlap False").result.total().seconds);
}

// Each of 2 x 12 x 4096^2 values costs 13 bytes to expand, again for the second GPU batch.
TEST(FlexGen, CompressedWeightsAreExpandedForEveryBatch) {
  const double once = flexgen("--compress-weight --compress-cache").step().meters[Meter::gpu_memory];
  EXPECT_GT(once, 13.0 * 2 * 12 * 4096 * 4096);
  EXPECT_NEAR(
      flexgen("--compress-weight --compress-cache --num-gpu-batches 2").step().meters[Meter::gpu_memory],
      2 * once, once / 100);
}

TEST(FlexGen, RefusesWhatItCannotDo) {
  EXPECT_THAT(flexgen("--percent 100 0 100 0 50 50").result.refusal, HasSubstr("one tier"));
  EXPECT_THAT(flexgen("--percent 100 0 50 50 100 0 --compress-cache").result.refusal, HasSubstr("compress"));
  EXPECT_THAT(flexgen("--attn-sparsity 0.1").result.warnings, Contains(HasSubstr("--attn-sparsity")));
  EXPECT_THAT(mistake_in("flexgen", "opt-125m", "--percent 60 60 100 0 100 0"), HasSubstr("more than 100"));
  EXPECT_THAT(mistake_in("flexgen", "gpt2", ""), HasSubstr("only OPT"));
}

}  // namespace
}  // namespace spillcast
