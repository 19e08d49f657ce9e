#include <algorithm>
#include <cmath>

#include "sim/forecast/figures.hpp"
#include "sim/schedule/footprint.hpp"
#include "tests/sim/schedule/situations.hpp"
#include "tests/support/errors.hpp"

namespace spillcast {
namespace {

// OPT-175B has 174,604,468,224 parameters of two bytes. All but the position table cross in each pass.
constexpr double opt_bytes = 2 * (174'604'468'224.0 - 2050 * 12288);
const std::string opt_175b =
    "model.name=opt-175b machine.gpu=rtx-4090 machine.link_h2d=25GB/s machine.link_d2h=25GB/s "
    "machine.ram=512GiB "
    "machine.ram_bandwidth=200GB/s machine.disk_read=7GB/s job.prompt=0 job.output=4 plan.weights=ram ";

Account pass_of(const std::string& settings) {
  const Forecast result = forecast(situation_from(settings));
  EXPECT_TRUE(result.fits) << settings;
  Account pass;
  pass.add(result.total(), 1 / static_cast<double>(result.schedule.phases.back().iterations));
  return pass;
}

Bytes held(const Forecast& result, Tier tier, Role role) {
  const auto memory =
      std::ranges::find(result.schedule.memories, tier, &Memory::tier) - result.schedule.memories.begin();
  return footprints(result.schedule)[memory].roles[static_cast<std::size_t>(role)];
}

TEST(ByHand, PinnedWeightsCrossAtTheLinksRate) {
  for (const char* memory : {"pinned", "registered"}) {
    const Account pass = pass_of(opt_175b + "plan.host_memory=" + memory);
    EXPECT_NEAR(pass.seconds, opt_bytes / 25e9, 0.02);  // 13.97 s
    EXPECT_EQ(bottleneck_of(pass), Resource::link);
  }
}

TEST(ByHand, SlowRamLimitsTheLink) {
  const Account pass = pass_of(opt_175b + "machine.ram_bandwidth=20GB/s");
  EXPECT_NEAR(pass.seconds, opt_bytes / 20e9, 0.02);
  EXPECT_EQ(bottleneck_of(pass), Resource::ram);
}

TEST(ByHand, PageableWeightsCrossAtOneThreadsCopyRate) {
  const double memcpy_rate = situation_from(opt_175b).machine().cpu.memcpy_bytes_per_s;
  ASSERT_LT(memcpy_rate, 0.9 * 25e9);
  for (const char* memory : {"pageable", "mmap", "swap"}) {
    EXPECT_NEAR(pass_of(opt_175b + "plan.host_memory=" + memory).seconds, opt_bytes / memcpy_rate, 0.1);
  }
}

TEST(ByHand, AScanLargerThanRamMissesEveryTime) {
  // A page comes from the disk after a wait of 103 us for each 256 KiB (mapped) or 32 KiB (swap), and is then
  // staged.
  const double staging = opt_bytes / situation_from(opt_175b).machine().cpu.memcpy_bytes_per_s;
  for (const auto& [memory, fault_bytes] : {std::pair{"mmap", 256.0 * 1024}, {"swap", 32.0 * 1024}}) {
    const Account pass = pass_of(opt_175b + "machine.ram=320GiB plan.host_memory=" + memory);
    const double expected = opt_bytes / 7e9 + opt_bytes / fault_bytes * 103e-6 + staging;
    EXPECT_NEAR(pass.seconds, expected, 0.005 * expected);
    EXPECT_EQ(bottleneck_of(pass), Resource::disk);
  }
  for (const char* memory : {"pinned", "pageable", "registered", "managed", "zero-copy"}) {
    EXPECT_FALSE(forecast(situation_from(opt_175b + "machine.ram=320GiB plan.host_memory=" + memory)).fits)
        << memory;
  }
}

TEST(ByHand, AFaultingKernelWaitsForEvictionAndMigrationInTurn) {
  // Each 2 MiB goes out and comes in at 25 GB/s, with a fault of 35 us each way. The kernels add about 0.4 s.
  const double paging = opt_bytes / (2 * mib) * (2 * 2 * mib / 25e9 + 2 * 35e-6);
  const double on_demand = pass_of(opt_175b + "plan.host_memory=managed plan.prefetch=0").seconds;
  EXPECT_NEAR(on_demand, paging + 0.4, 0.1);
  const double prefetched = pass_of(opt_175b + "plan.host_memory=managed").seconds;
  EXPECT_GT(prefetched, opt_bytes / 25e9 * 1.2);
  EXPECT_LT(prefetched, on_demand);
}

TEST(ByHand, ManagedPagesThatFitOnTheGpuStayThere) {
  EXPECT_EQ(pass_of("model.name=opt-1.3b job.prompt=0 plan.weights=ram plan.host_memory=managed")
                .meters[Meter::to_gpu],
            0);
  EXPECT_THAT(
      error_of([] { forecast(situation_from(opt_175b + "plan.host_memory=managed machine.os=windows")); }),
      HasSubstr("Linux"));
}

TEST(ByHand, ZeroCopyKernelsReadOverTheLink) {
  EXPECT_NEAR(pass_of(opt_175b + "plan.host_memory=zero-copy").seconds, opt_bytes / (0.95 * 25e9), 0.05);
}

TEST(ByHand, WhatWindowsWillNotPinIsPageable) {
  // Half of 512 GiB is pinned. The rest is staged.
  const Situation situation = situation_from(opt_175b + "machine.os=windows");
  const Forecast result = forecast(situation);
  ASSERT_EQ(result.warnings.size(), 1U);
  EXPECT_THAT(result.warnings[0], HasSubstr("256 GiB"));
  EXPECT_GT(result.total().seconds / 4,
            256.0 * gib / 25e9 + (opt_bytes - 257.0 * gib) / situation.machine().cpu.memcpy_bytes_per_s);
}

TEST(ByHand, PrefetchTurnsASumIntoTheLargerPart) {
  const std::string job =
      "model.name=llama-2-7b machine.gpu=rtx-4090 machine.link_h2d=25GB/s job.kind=forward job.sequence=512 ";
  for (const char* batch : {"job.batch=1 ", "job.batch=32 "}) {
    const double compute = pass_of(job + batch + "plan.weights=gpu").seconds;
    const double copy = 2 * (6'738'415'616.0 - 32000 * 4096) / 25e9;  // the embedding's rows are gathered
    EXPECT_NEAR(pass_of(job + batch + "plan.weights=ram plan.prefetch=0").seconds, copy + compute,
                0.02 * (copy + compute));
    EXPECT_NEAR(pass_of(job + batch + "plan.weights=ram plan.prefetch=1").seconds, std::max(copy, compute),
                0.02 * std::max(copy, compute));
  }
}

TEST(ByHand, OneTransferServesEverySlice) {
  EXPECT_NEAR(pass_of(opt_175b + "job.batch=16 plan.slice=2").meters[Meter::to_gpu], opt_bytes,
              1e-4 * opt_bytes);
}

TEST(ByHand, OnlyTheExpertsThatTokensUseAreCopied) {
  // Mixtral: 32 layers of 8 experts, each three 4096 x 14336 matrices. Two tokens that choose 2 each are
  // expected to use 8 x (1 - 0.75^2) = 3.5.
  const double expert = 3.0 * 4096 * 14336 * 2;
  const std::string job =
      "model.name=mixtral-8x7b machine.ram=128GiB job.prompt=0 job.output=2 plan.weights=gpu "
      "plan.experts=ram ";
  EXPECT_NEAR(pass_of(job).meters[Meter::to_gpu], 32 * 2 * expert, 1);
  EXPECT_NEAR(pass_of(job + "job.batch=2").meters[Meter::to_gpu], 32 * 3.5 * expert, 1);
}

TEST(ByHand, ASpilledCacheCrossesUnlessTheCpuAttends) {
  // Llama-2-7B caches 524,288 bytes a token. Attention on the CPU returns 4096 values a layer instead.
  const std::string job = "model.name=llama-2-7b job.prompt=0 job.depth=1000 job.output=1 plan.kv=ram ";
  const Account streamed = pass_of(job);
  EXPECT_EQ(streamed.meters[Meter::to_gpu], 1000 * 524'288);
  EXPECT_EQ(streamed.meters[Meter::from_gpu], 524'288);
  EXPECT_EQ(pass_of(job + "plan.attention_compute=cpu").meters[Meter::to_gpu], 32 * 4096 * 2);
}

TEST(ByHand, ACacheThatSpillsIsPaidForWhenItIsWritten) {
  // 2048 tokens of 524,288 bytes are 1 GiB for each sequence.
  const std::string job = "model.name=llama-2-7b job.prompt=2048 job.output=1 plan.weights=gpu plan.kv=ram ";
  EXPECT_EQ(pass_of(job + "plan.host_memory=zero-copy").meters[Meter::from_gpu], gib);
  // 16 GiB of cache in 8 GiB of RAM, of which the system keeps 1.
  EXPECT_NEAR(pass_of(job + "plan.host_memory=swap job.batch=16 machine.ram=8GiB").meters[Meter::disk_write],
              9.0 * gib, mib);
}

TEST(ByHand, ADiskThatIsTooSmallIsShortByWhatWouldSpill) {
  const std::string job = "model.name=llama-3.1-8b machine.ram=16GiB job.prompt=120000 ";
  const Bytes spilled = footprints(forecast(situation_from(job)).schedule).back().total();
  EXPECT_LE(footprints(forecast(situation_from(job + "machine.disk_size=1GiB")).schedule).back().total(),
            spilled);
}

TEST(ByHand, SpilledLayersOnTheCpuRunAtTheRamsRate) {
  const std::string job =
      "model.name=llama-2-7b machine.ram_bandwidth=50GB/s machine.cpu_cores=16 job.prompt=0 job.output=2 "
      "plan.weights=ram ";
  const Account pass = pass_of(job + "plan.spilled_compute=cpu");
  EXPECT_NEAR(pass.seconds, 2 * (6'738'415'616.0 - 32000 * 4096) / 50e9, 0.004);
  EXPECT_EQ(bottleneck_of(pass), Resource::ram);
  EXPECT_EQ(pass_of(job + "plan.spilled_compute=auto").seconds, pass.seconds);
}

TEST(ByHand, ASlidingWindowBoundsTheCache) {
  // Mistral caches 131,072 bytes a token, for 4096 tokens at most.
  EXPECT_EQ(held(forecast(situation_from("model.name=mistral-7b job.prompt=100 job.output=9000")), Tier::gpu,
                 Role::kv),
            4096 * 131'072);
}

TEST(ByHand, AShareRoundsDownToWholeTensors) {
  const Forecast result =
      forecast(situation_from("model.name=llama-2-7b plan.weights={gpu=0.25,ram=0.5,disk=0.25}"));
  const double total = 2 * 6'738'415'616.0;
  const double smallest_matrix = 4096 * 4096 * 2;
  const auto on_gpu = static_cast<double>(held(result, Tier::gpu, Role::weight));
  EXPECT_LE(on_gpu, 0.25 * total);
  EXPECT_GT(on_gpu, 0.25 * total - smallest_matrix);
  EXPECT_NEAR(held(result, Tier::ram, Role::weight), 0.75 * total - on_gpu, smallest_matrix);
  EXPECT_EQ(on_gpu + held(result, Tier::ram, Role::weight) + held(result, Tier::disk, Role::weight), total);
}

TEST(ByHand, OnUnifiedMemorySpillingToRamFreesNothing) {
  const std::string job = "model.name=llama-2-7b machine.gpu=jetson-orin-nano-8gb ";
  EXPECT_FALSE(forecast(situation_from(job + "plan.weights={gpu=0.2,ram=0.8}")).fits);
  const Account pass = pass_of(job + "job.prompt=0");
  EXPECT_EQ(pass.meters[Meter::to_gpu], 0);
  EXPECT_EQ(bottleneck_of(pass), Resource::disk);
}

TEST(ByHand, TheLongestContextFitsAndOneMoreDoesNot) {
  const std::string job =
      "model.name=llama-3.1-8b machine.gpu=rtx-4090 plan.weights=gpu plan.kv=gpu job.prompt=100 ";
  const Situation situation = situation_from(job);
  const std::int64_t longest = max_context(situation, forecast(situation));
  // 24 GiB less 14.96 of weights and about 0.5 of context, at 128 KiB a token.
  EXPECT_NEAR(longest, 8.56 * 8192, 500);
  EXPECT_TRUE(forecast_fits(situation_from(job + "job.output=" + std::to_string(longest - 100))));
  EXPECT_FALSE(forecast_fits(situation_from(job + "job.output=" + std::to_string(longest - 99))));
}

}  // namespace
}  // namespace spillcast
