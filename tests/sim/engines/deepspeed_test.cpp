#include "sim/schedule/schedule_file.hpp"
#include "tests/sim/engines/engine_case.hpp"
#include "tests/support/paths.hpp"

namespace spillcast {
namespace {

using testing::Contains;
using testing::HasSubstr;

EngineCase zero(const std::string& members, std::vector<KeyValue> settings = {},
                const std::string& args = "") {
  settings.push_back({"engine.config", R"({"zero_optimization": {"stage": 3, )" + members + "}}"});
  settings.push_back({"model.layers", "4"});
  return {"deepspeed", "llama-2-7b", args, std::move(settings)};
}

const std::string to_ram = R"("offload_param": {"device": "cpu", "pin_memory": true})";
/// Four blocks of 202.4 million values and two tables of 131.1 million, without the norms.
constexpr double offloaded_bytes = 2.0 * (4 * (4 * 4096 * 4096 + 3 * 4096 * 11008) + 2 * 32000 * 4096);

TEST(DeepSpeed, OnlySmallTensorsStayOnTheGpu) {
  const EngineCase run = zero(to_ram);
  EXPECT_EQ(run.tier("blk.0.attn_norm.weight"), Tier::gpu);
  EXPECT_EQ(run.step().meters[Meter::to_gpu], offloaded_bytes);
  // 40 million values hold the first two matrices of 16.8 million.
  const EngineCase kept = zero(
      to_ram + R"(, "stage3_param_persistence_threshold": 2e7, "stage3_model_persistence_threshold": 4e7)");
  EXPECT_EQ(kept.tier("blk.0.attn_k.weight"), Tier::gpu);
  EXPECT_EQ(kept.tier("blk.0.attn_v.weight"), Tier::ram);
}

TEST(DeepSpeed, PinsByDefaultOnlyInNewBuilds) {
  const std::string unsaid = R"("offload_param": {"device": "cpu"})";
  EXPECT_EQ(zero(unsaid, {{"engine.date", "2026-07"}}).backing("output.weight"), HostMemory::pageable);
  EXPECT_EQ(zero(unsaid, {{"engine.date", "2026-08"}}).backing("output.weight"), HostMemory::pinned);
}

TEST(DeepSpeed, PrefetchHidesTheHostsWork) {
  const std::string ahead =
      to_ram + R"(, "stage3_max_live_parameters": 1e8, "stage3_prefetch_bucket_size": )";
  EXPECT_LT(zero(ahead + "1e7").step().seconds, 0.97 * zero(ahead + "0").step().seconds);
}

TEST(DeepSpeed, RanksEachCopyAPartAndShareTheHostsRam) {
  std::vector<KeyValue> four{{"machine.gpu", "a100-80gb-sxm"},
                             {"machine.gpu_count", "4"},
                             {"machine.peer_link", "nvlink"},
                             {"job.batch", "8"}};
  const EngineCase run = zero(to_ram, four);
  EXPECT_EQ(run.result.schedule.batch.sequences, 2);
  EXPECT_EQ(run.step().meters[Meter::to_gpu], offloaded_bytes / 4);
  // Four links could take 105 GB/s, so RAM that gives 30 sets the pace.
  four.push_back({"machine.ram_bandwidth", "30 GB/s"});
  EXPECT_GT(zero(to_ram, four).step().seconds, offloaded_bytes / 30e9);
  EXPECT_LT(run.step().seconds, offloaded_bytes / 30e9);
}

TEST(DeepSpeed, ASavedScheduleRunsTheSame) {
  const EngineCase run = zero(R"("offload_param": {"device": "nvme", "max_in_cpu": 0})",
                              {{"machine.gpu_count", "2"}}, "--quant_bits 4");
  const TemporaryFolder folder;
  write_schedule(run.result.schedule, folder.path("schedule.json"));
  EXPECT_EQ(forecast(run.situation, read_schedule(folder.path("schedule.json"))).total().seconds,
            run.result.total().seconds);
}

TEST(DeepSpeed, DiskBuffersMustHoldTheLargestTensor) {
  const std::string to_disk = R"("offload_param": {"device": "nvme", "max_in_cpu": 0, "buffer_size": )";
  EXPECT_THAT(zero(to_disk + "1e8}").result.refusal, HasSubstr("131072000"));
  const Account step = zero(to_disk + "2e8}").step();
  EXPECT_EQ(step.meters[Meter::disk_read], offloaded_bytes);
  EXPECT_EQ(zero(to_disk + "2e8}", {}, "--disk-offload --use_gds").step().meters[Meter::ram], 0);
}

TEST(DeepSpeed, TakesTheExampleScriptsFlags) {
  const EngineCase run("deepspeed", "",
                       "deepspeed --num_gpus 1 run_model.py --model facebook/opt-125m --batch-size 8 "
                       "--cpu-offload --kv-offload --quant_bits 4 --async_kv_offload");
  EXPECT_EQ(run.situation.model->weights, "int4");
  EXPECT_EQ(run.situation.model->kv_type, types::fp32);
  EXPECT_EQ(run.tier("blk.0.kv"), Tier::ram);
  EXPECT_GT(run.step().meters[Meter::cpu_flops], 0);
  EXPECT_THAT(run.result.warnings, Contains(HasSubstr("--async-kv-offload")));
}

}  // namespace
}  // namespace spillcast
