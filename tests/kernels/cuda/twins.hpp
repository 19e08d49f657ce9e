#pragma once

#include <gtest/gtest.h>

#include <deque>
#include <functional>
#include <optional>
#include <random>
#include <vector>

#include "kernels/cuda/launcher.hpp"
#include "kernels/cuda/owners.hpp"

namespace spillcast::kernels::cuda {

inline constexpr Precision precisions[] = {Precision::fp32, Precision::fp16, Precision::bf16};

/// How matrices lie in their buffers. Only the last rules out vector loads.
enum class Layout : std::uint8_t { dense, view, misaligned };

/// Makes a kernel's operands, the same each time: on the host, or on the device if given a stream.
class Operands {
 public:
  Operands(Layout layout, cudaStream_t stream) : layout_(layout), stream_(stream) {}

  /// Multiples of `scale / 64` up to `scale`. If that is a power of two, every precision holds them exactly.
  Input input(std::int64_t rows, std::int64_t columns, float scale = 1);
  Input input_of(const std::vector<float>& values, std::int64_t columns);
  Weights weights(std::int64_t count, Precision precision);
  void* cache(std::int64_t count, Precision precision);
  Output output(std::int64_t rows, std::int64_t columns);
  std::int32_t* integers(const std::vector<std::int32_t>& values);
  /// `count` random ones below `range`.
  std::int32_t* indices(std::int64_t count, std::int32_t range);

  /// Every buffer whole, inputs and the gaps in views included.
  std::vector<std::vector<float>> contents();

 private:
  struct Buffer {
    std::vector<std::byte> host;
    DeviceMemory device;
    /// None for integers.
    std::optional<Precision> precision;
  };

  std::vector<float> random_values(std::int64_t count, float scale);
  Output matrix(const std::vector<float>& values, std::int64_t columns);
  std::byte* add(const std::vector<float>& values, Precision precision);
  std::byte* place(Buffer& buffer);

  Layout layout_;
  cudaStream_t stream_;
  std::mt19937 random_;
  std::deque<Buffer> buffers_;
};

/// Skips where there is no GPU. The workspace is the smallest allowed, so that small cases need chunks.
class CudaKernels : public testing::Test {
 protected:
  using MakeKernel = std::function<Kernel(Operands&)>;

  void SetUp() override;
  /// Runs the kernel on the CPU and through CUDA, in each layout, and compares all memory.
  /// Values may differ by `tolerance` times one more than their size.
  void expect_twins(const MakeKernel& make, float tolerance = 1e-5F);
  void expect_twins(Layout layout, const MakeKernel& make, float tolerance = 1e-5F);
  void synchronize();

  Stream stream_;
  DeviceMemory workspace_;
  Blas blas_;
  std::optional<Launcher> launcher_;
};

}  // namespace spillcast::kernels::cuda
