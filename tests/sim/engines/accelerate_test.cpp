#include "tests/sim/engines/engine_case.hpp"

namespace spillcast {
namespace {

using testing::HasSubstr;

EngineCase accelerate(const std::string& config, std::vector<KeyValue> settings = {},
                      const std::string& model = "opt-1.3b") {
  settings.push_back({"engine.config", config});
  return {"accelerate", model, "", std::move(settings)};
}

// The tables take 214.3 MB and a block 100.7. Each memory keeps room for one more block, so the GPU takes
// (1000 - 214.3) / 100.7 - 1 = 6 and RAM 1000 / 100.7 - 1 = 8.
TEST(Accelerate, FillsDevicesWithWholeBlocks) {
  const EngineCase run =
      accelerate(R"({"max_memory": {"0": "1GB", "cpu": "1GB"}})", {{"machine.ram", "1.5GiB"}});
  EXPECT_EQ(run.tier("blk.5.ffn_down.weight"), Tier::gpu);
  EXPECT_EQ(run.tier("blk.6.attn_norm.weight"), Tier::ram);
  EXPECT_EQ(run.backing("blk.13.ffn_down.weight"), HostMemory::pageable);
  EXPECT_EQ(run.tier("blk.14.attn_q.weight"), Tier::disk);
  EXPECT_EQ(run.tier("blk.14.kv"), Tier::gpu);
  // Nothing overlaps: 18 blocks are staged at 10 GB/s, after 10 of them have been read at 3.5 GB/s.
  EXPECT_GT(run.step().seconds, 18 * 100.7e6 / 10e9 + 10 * 100.7e6 / 3.5e9);
}

// Half of 2,631.5 MB and 1.25 blocks is 1,441.7 MB: the tables, 11 blocks and room for one more.
TEST(Accelerate, BalancesSeveralGpusThatWorkInTurn) {
  const std::vector<KeyValue> two{{"machine.gpu", R"(["rtx-3090", "t4"])"},
                                  {"machine.pcie", R"(["4.0 x16", "3.0 x4"])"}};
  const EngineCase run = accelerate(R"({"device_map": "auto"})", two);
  EXPECT_EQ(run.place("blk.10.attn_q.weight").device, 0);
  EXPECT_EQ(run.place("blk.11.attn_q.weight").device, 1);
  EXPECT_EQ(run.place("blk.11.kv").device, 1);
  EXPECT_EQ(accelerate(R"({"device_map": "sequential"})", two).place("blk.23.attn_q.weight").device, 0);
  EXPECT_TRUE(
      accelerate("{}",
                 {{"machine.gpu", "rtx-3090"}, {"machine.gpu_count", "2"}, {"machine.peer_link", "nvlink"}})
          .result.fits);
}

TEST(Accelerate, FollowsAMapByItsLongestName) {
  const EngineCase run =
      accelerate(R"({"device_map": {"": 0, "model.decoder.layers.1": "cpu"}})", {{"model.layers", "11"}});
  EXPECT_EQ(run.tier("blk.1.ffn_up.weight"), Tier::ram);
  EXPECT_EQ(run.tier("blk.10.ffn_up.weight"), Tier::gpu);
  EXPECT_EQ(run.step().meters[Meter::cpu_flops], 0);
  EXPECT_EQ(accelerate(R"({"device_map": "cpu"})", {{"model.layers", "2"}}).step().meters[Meter::gpu_flops],
            0);
  EXPECT_THAT(mistake_in("accelerate", "gpt2", "", {{"engine.config", R"({"device_map": {"lm_head": 0}})"}}),
              HasSubstr("no device for"));
  EXPECT_THAT(mistake_in("accelerate", "gpt2", "", {{"engine.config", R"({"device_map": {"": 1}})"}}),
              HasSubstr("no device '1'"));
}

// Two of eight experts, each three matrices of 4096 x 14336 x 2 bytes, and 84 MB of attention.
TEST(Accelerate, CopiesOnlyTheExpertsThatAreCalled) {
  const EngineCase run = accelerate(R"({"device_map": {"": 0, "model.layers": "cpu"}})",
                                    {{"model.layers", "1"}}, "mixtral-8x7b");
  EXPECT_NEAR(run.step().meters[Meter::to_gpu], 2.0 * 3 * 4096 * 14336 * 2 + 84e6, 1e6);
}

TEST(Accelerate, ATinyModelWaitsForPython) {
  const Account step = accelerate(R"({"device_map": 0})", {{"machine.cpu", "EPYC 7352"}}, "opt-125m").step();
  EXPECT_GT(step.critical[Resource::launch], 0.8 * step.seconds);
}

}  // namespace
}  // namespace spillcast
