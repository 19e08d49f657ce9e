#include <gtest/gtest.h>

#include <cmath>
#include <functional>

#include "sim/machine/gpu_time.hpp"
#include "sim/machine/gpu_time_constants.hpp"

namespace spillcast {
namespace {

/// Ten SMs of 10^12 flop/s each, and 10^11 bytes/s.
Gpu round_gpu() {
  return {.compute_capability = 80,
          .sms = 10,
          .boost_clock_hz = 1e9,
          .memory_bytes_per_s = 1e11,
          .l2_bytes = 1024 * gib,
          .fp32_flops = 1e12,
          .fp16_flops = 1e13,
          .tdp_watts = 1e6};
}

/// Nothing is lost but to tiles and waves, and splitting k never pays.
KernelConstants lossless() {
  KernelConstants constants;
  constants.floor_seconds = constants.unhidden_share = constants.tile_clocks = constants.append_passes = 0;
  constants.ramp_clocks = 1e-9;
  constants.hbm_dram_share = constants.tensor_share = 1;
  constants.sm_bytes_per_clock = constants.split_sum_clocks = 1e9;
  return constants;
}

TEST(GemmTime, OneTokenWaitsForTheWeights) {
  // 2 x (10^8 weights + 10^4 inputs + 10^4 outputs) bytes at 10^11 bytes/s.
  const KernelTime time = kernel_time(round_gpu(), GemmShape{.m = 1, .n = 10'000, .k = 10'000}, lossless());
  EXPECT_NEAR(time.seconds, 2.0004e-3, 1e-8);
  EXPECT_NEAR(time.bytes, 2.0004e8, 100);
  EXPECT_EQ(time.flops, 2e8);
  EXPECT_GT(time.memory_seconds, 0.95 * time.seconds);
}

TEST(GemmTime, APartFilledWaveTakesAWholeOne) {
  // The smallest tile is 8 x 16, and takes 2 x 8 x 16 x 10^6 / 10^12 = 256 us. Ten fill one wave.
  Gpu gpu = round_gpu();
  gpu.memory_bytes_per_s = 1e15;
  const auto seconds = [&](std::int64_t n) {
    return kernel_time(gpu, GemmShape{.m = 8, .n = n, .k = 1'000'000}, lossless()).seconds;
  };
  EXPECT_NEAR(seconds(16), 256e-6, 1e-9);
  EXPECT_NEAR(seconds(160), 256e-6, 1e-9);
  EXPECT_NEAR(seconds(161), 512e-6, 1e-9);

  // Split ten ways, the lone tile takes a tenth of the time.
  KernelConstants splitting = lossless();
  splitting.split_sum_clocks = 0;
  EXPECT_NEAR(kernel_time(gpu, GemmShape{.m = 8, .n = 16, .k = 1'000'000}, splitting).seconds, 25.6e-6, 1e-9);
}

TEST(GemmTime, ThePowerLimitSlowsTheClock) {
  // 10^13 flop/s x 10^-11 J is 100 W. Half the power gives half the rate.
  KernelConstants constants = lossless();
  constants.tensor_joules_per_flop = 1e-11;
  constants.dram_joules_per_byte = 0;

  Gpu gpu = round_gpu();
  const GemmShape shape{.m = 12'800, .n = 12'800, .k = 12'800};
  const double at_peak = 2 * std::pow(12'800, 3) / 1e13;
  EXPECT_NEAR(kernel_time(gpu, shape, constants).seconds, at_peak, 1e-9);
  gpu.tdp_watts = 50;
  EXPECT_NEAR(kernel_time(gpu, shape, constants).seconds, 2 * at_peak, 1e-9);
}

TEST(AttentionTime, CountsTheCausalTriangleAndTheWindow) {
  // Queries 3 to 6 see 3 + 4 + 5 + 6 keys, or 3 + 4 + 4 + 4 in a window of 4. A pair costs 2 x (8 + 8).
  AttentionShape shape{1, 1, 1, 8, 8, 8, 4, 6};
  EXPECT_DOUBLE_EQ(kernel_time(round_gpu(), shape).flops, 18 * 32);
  shape.window = 4;
  EXPECT_DOUBLE_EQ(kernel_time(round_gpu(), shape).flops, 15 * 32);
}

TEST(AttentionTime, ALatentCacheIsReadOnceForAllHeads) {
  // 2 bytes x (1000 keys x 576, and 128 heads x (576 + 512) of queries and results).
  const AttentionShape shape{1, 128, 1, 576, 0, 512, 1, 1000};
  EXPECT_DOUBLE_EQ(kernel_time(round_gpu(), shape, lossless()).bytes, 2 * (576'000 + 128 * 1088));
}

std::vector<GemmShape> extreme_gemms() {
  std::vector<GemmShape> shapes;
  const std::vector<std::pair<Encoding, double>> formats = {{Encoding::fp32, 32},
                                                            {Encoding::bf16, 16},
                                                            {Encoding::fp8, 8},
                                                            {Encoding::scaled, 4.5},
                                                            {Encoding::codebook, 2}};
  for (const auto& [weights, bits] : formats) {
    for (const double m : {1.0, 2.7, 130.0, 1e6}) {
      shapes.push_back({1, m, 14336, 4096, weights, bits});
      shapes.push_back({7.3, m, 3, 77, weights, bits});
    }
  }
  return shapes;
}

const std::vector<AttentionShape> extreme_attentions = {
    {1, 32, 8, 128, 128, 128, 1, 1},
    {64, 32, 32, 128, 128, 128, 1, 100'000},
    {1, 128, 1, 576, 0, 512, 1, 8192},
    {1, 32, 8, 128, 128, 128, 1'000'000, 1'000'000},
    {2, 64, 8, 64, 64, 64, 512, 4096, 128, 4.5},
    {1, 12, 12, 64, 64, 64, 1024, 1024, 0, 32, 32},
};

const std::vector<ElementwiseShape> extreme_elementwise = {
    {1, 1, 4, false}, {1, 150'000, 6e5, true}, {1'000'000, 8192, 3.3e10, true}, {512, 4096, 1.2e7, false}};

void for_every_shape(const auto& check) {
  for (const GemmShape& shape : extreme_gemms()) check(shape);
  for (const AttentionShape& shape : extreme_attentions) check(shape);
  for (const ElementwiseShape& shape : extreme_elementwise) check(shape);
}

TEST(KernelTime, NeverBeatsAnyDataSheet) {
  for (const Gpu& gpu : gpu_catalogue()) {
    SCOPED_TRACE(gpu.name);
    for_every_shape([&]<class Shape>(const Shape& shape) {
      double peak = gpu.fp16_flops * (gpu.fp16_acc16_flops > gpu.fp16_flops ? 1.12 : 1);  // a GeForce boosts
      if constexpr (std::is_same_v<Shape, GemmShape>) {
        if (shape.weights == Encoding::fp8 && gpu.compute_capability >= 89) peak *= 2;
        if (shape.weights == Encoding::fp32) peak = gpu.fp32_flops;
        EXPECT_GE(kernel_time(gpu, shape).bytes, shape.batch * shape.n * shape.k * shape.weight_bits / 8);
      }
      const KernelTime time = kernel_time(gpu, shape);
      ASSERT_TRUE(std::isfinite(time.seconds));
      EXPECT_GT(time.floor_seconds, 0);
      EXPECT_GT(time.memory_seconds, 0);
      EXPECT_LE(time.floor_seconds + time.memory_seconds, time.seconds * (1 + 1e-12));
      const double roofline = std::max(time.bytes / gpu.memory_bytes_per_s, time.flops / peak);
      EXPECT_GE(time.seconds, roofline);
    });
  }
}

TEST(KernelTime, ABetterDataSheetIsNeverSlower) {
  const std::vector<std::function<void(Gpu&)>> upgrades = {
      [](Gpu& gpu) { gpu.memory_bytes_per_s *= 1.1; },
      [](Gpu& gpu) { gpu.l2_bytes *= 2; },
      [](Gpu& gpu) { gpu.tdp_watts *= 1.1; },
      [](Gpu& gpu) { gpu.boost_clock_hz *= 1.1; },
      [](Gpu& gpu) { gpu.fp16_flops *= gpu.fp16_flops > gpu.fp32_flops ? 1.1 : 1; },
      [](Gpu& gpu) { gpu.fp32_flops *= 1.1, gpu.fp16_flops *= 1.1; },
      [](Gpu& gpu) { gpu.sms *= 2, gpu.fp32_flops *= 2, gpu.fp16_flops *= 2, gpu.fp16_acc16_flops *= 2; },
  };
  for (const char* name : {"p40", "t4", "gtx-1650", "rtx-3060", "l4", "h200", "rtx-5090", "jetson-nano"}) {
    const Gpu gpu = find_gpu(name, "");
    for (std::size_t index = 0; index < upgrades.size(); ++index) {
      Gpu better = gpu;
      upgrades[index](better);
      for_every_shape([&](const auto& shape) {
        EXPECT_LE(kernel_time(better, shape).seconds, kernel_time(gpu, shape).seconds * (1 + 1e-9))
            << name << ", upgrade " << index;
      });
    }
  }
}

TEST(AttentionTime, DecodeRisesSmoothlyWithTheContext) {
  for (const char* name : {"p40", "rtx-4090", "b200"}) {
    const Gpu gpu = find_gpu(name, "");
    for (AttentionShape shape : extreme_attentions) {
      shape.q_len = 1;
      for (std::int64_t length = 1; length < 200'000; length += 1 + length / 20) {
        shape.kv_len = length;
        const double before = kernel_time(gpu, shape).seconds;
        ++shape.kv_len;
        const double rise = kernel_time(gpu, shape).seconds / before - 1;
        ASSERT_GE(rise, -1e-12) << name << " " << length;
        ASSERT_LE(rise, length < 1000 ? 0.1 : 2.0 / length) << name << " " << length;
      }
    }
  }
}

TEST(KernelTime, NoWorkTakesNoTime) {
  EXPECT_EQ(kernel_time(round_gpu(), GemmShape{}).seconds, 0);
  EXPECT_EQ(kernel_time(round_gpu(), AttentionShape{}).seconds, 0);
}

}  // namespace
}  // namespace spillcast
