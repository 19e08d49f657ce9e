#include "sim/machine/cpu.hpp"

#include <gtest/gtest.h>

namespace spillcast {
namespace {

// 8 cores x 4 GHz x 16 lanes = 512e9 lanes a second: 1,024 GFLOP/s at the peak.
Cpu desktop(Isa isa = Isa::avx2) {
  return {.cores = 8, .isa = isa, .clock_hz = 4e9, .read_bytes_per_s = 50e9};
}

TEST(CpuTime, OneTokenWaitsForMemory) {
  // 1e8 weights and 2e4 activations of 2 bytes each, at 50 GB/s.
  const KernelTime time = kernel_time(desktop(), GemmShape{.m = 1, .n = 10'000, .k = 10'000});
  EXPECT_DOUBLE_EQ(time.bytes, 200.04e6);
  EXPECT_DOUBLE_EQ(time.memory_seconds, 4.0008e-3);
  EXPECT_DOUBLE_EQ(time.seconds, time.floor_seconds + time.memory_seconds);
}

TEST(CpuTime, ManyTokensWaitForArithmetic) {
  // 2 x 384 x 1e8 operations at three quarters of the peak take 0.1 s, and widening 1e8 weights 0.195 ms.
  const GemmShape shape{.m = 384, .n = 10'000, .k = 10'000};
  const KernelTime time = kernel_time(desktop(), shape);
  EXPECT_NEAR(time.seconds - time.floor_seconds, 0.100195, 1e-6);
  EXPECT_EQ(time.memory_seconds, 0);
  EXPECT_LT(kernel_time(desktop(Isa::amx), shape).seconds, kernel_time(desktop(Isa::avx512), shape).seconds);
}

TEST(CpuTime, ACodebookIsSlowerThanScaledIntegersOfTheSameSize) {
  const auto seconds = [](Encoding encoding) {
    return kernel_time(desktop(), GemmShape{1, 1, 4096, 4096, encoding, 2.5}).seconds;
  };
  EXPECT_GT(seconds(Encoding::codebook), 1.5 * seconds(Encoding::scaled));
}

TEST(CpuTime, AttentionCountsOnlyWhatTheWindowSees) {
  // Tokens 3 to 6 under a window of 4 see 3 + 4 + 4 + 4 positions, each 2 heads x 2 x (8 + 8) operations.
  // Six cached rows of 16 values are read, and 4 x 2 x 16 activations moved, at 2 bytes each.
  const KernelTime time = kernel_time(desktop(), AttentionShape{1, 2, 1, 8, 8, 8, 4, 6, 4});
  EXPECT_EQ(time.flops, 15 * 64);
  EXPECT_EQ(time.bytes, 2 * (96 + 128));
}

}  // namespace
}  // namespace spillcast
