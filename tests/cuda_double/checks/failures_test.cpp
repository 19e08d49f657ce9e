#include "kernels/cuda/launcher.hpp"
#include "tests/cuda_double/checks/fixture.hpp"

namespace spillcast::cuda_double {
namespace {

TEST_F(CudaDouble, WithNoDriverTheCountStaysUnwritten) {
  reset(0, {.driver_version = 0});
  int count = -1;
  int version = -1;
  EXPECT_EQ(cudaGetDeviceCount(&count), cudaErrorInsufficientDriver);
  EXPECT_EQ(count, -1);
  EXPECT_EQ(cudaDriverGetVersion(&version), cudaSuccess);
  EXPECT_EQ(version, 0);
  EXPECT_THAT(error_of(make_stream, ErrorKind::failed), HasSubstr("Install an NVIDIA driver for CUDA"));
  reset(0, {.device_count = 0});
  EXPECT_THAT(error_of(make_stream, ErrorKind::failed), HasSubstr("CUDA_VISIBLE_DEVICES"));
}

TEST_F(CudaDouble, DescribesTheCardThatATestSets) {
  Card card{.name = "Small card", .memory_bytes = 1234};
  card.attributes[cudaDevAttrComputeCapabilityMajor] = 6;
  reset(0, card);
  cudaDeviceProp properties{};
  EXPECT_EQ(cudaGetDeviceProperties(&properties, 0), cudaSuccess);
  EXPECT_STREQ(properties.name, "Small card");
  EXPECT_EQ(properties.totalGlobalMem, 1234U);
  EXPECT_EQ(properties.major, 6);
  EXPECT_EQ(cudaSetDevice(1), cudaErrorInvalidDevice);
}

TEST_F(CudaDouble, AFaultIsStickyButMemoryIsStillReleased) {
  {
    const DeviceMemory memory = allocate_device(1);
    break_context();
    EXPECT_THAT(error_of(make_stream, ErrorKind::failed), HasSubstr("cudaErrorIllegalAddress"));
    EXPECT_EQ(cudaGetLastError(), cudaErrorIllegalAddress);
    EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
  }
  EXPECT_THAT(leaks(), IsEmpty());
}

TEST_F(CudaDouble, FailsTheChosenCallOfOneFunction) {
  fail_call(1, "cudaHostAlloc");
  EXPECT_TRUE(try_allocate_pinned(1));
  EXPECT_FALSE(call_failed());
  EXPECT_FALSE(try_allocate_pinned(1));
  EXPECT_TRUE(try_allocate_pinned(1));
  EXPECT_EQ(calls("cudaHostAlloc"), 3);
}

/// Runs the kernels that take more than one launch, and returns the calls that `run` made.
std::int64_t run_kernels() {
  using namespace kernels;
  const Stream stream = make_stream();
  const Blas blas = make_blas();
  const DeviceMemory workspace = allocate_device(least_workspace_bytes);
  const DeviceMemory zeros = allocate_device(4096);
  const DeviceMemory results = allocate_device(4096);
  check(cudaMemsetAsync(zeros.get(), 0, 4096, stream.get()), "cudaMemsetAsync");
  const Launcher launcher(stream.get(), blas.get(), {workspace.get(), least_workspace_bytes});
  const Input x{reinterpret_cast<float*>(zeros.get()), 1, 4, 4};
  const Output y{reinterpret_cast<float*>(results.get()), 1, 4, 4};
  const Weights weights{zeros.get(), Precision::fp16};

  const std::int64_t before = calls();
  launcher.run(Matmul{x, weights, weights, false, y});
  launcher.run(ExpertMatmul{x, reinterpret_cast<std::int32_t*>(zeros.get()), 1, 2, weights, 4, false, y});
  launcher.run(Attention{x, x, x, results.get() + 256, Precision::fp16, 1, 0, 1, 4, 0, 1, y});
  const std::int64_t made = calls() - before;
  check(cudaStreamSynchronize(stream.get()), "cudaStreamSynchronize");
  return made;
}

TEST_F(CudaDouble, TheLauncherOnlyLaunches) {
  const std::int64_t made = run_kernels();
  EXPECT_EQ(made, calls("cudaLaunchKernel") + calls("cublasGemmEx"));
  EXPECT_THAT(misuses(), IsEmpty());
}

TEST_F(CudaDouble, EveryFailingCallGivesAnErrorAndLeaksNothing) {
  run_kernels();
  const std::int64_t all_calls = calls();
  // The stream, the handle and three allocations are released by destructors, which must not throw.
  constexpr std::int64_t releases = 5;
  for (std::int64_t skipped = 0; skipped < all_calls; ++skipped) {
    reset();
    fail_call(skipped);
    std::string message;
    try {
      run_kernels();
    } catch (const Error& error) {
      message = error.what();
    }
    EXPECT_TRUE(call_failed());
    EXPECT_EQ(message.find(")\n  ") != std::string::npos, skipped < all_calls - releases)
        << skipped << message;
    EXPECT_THAT(leaks(), IsEmpty()) << message;
    EXPECT_THAT(misuses(), IsEmpty()) << message;
  }
}

TEST_F(CudaDouble, AnOldCardHasNoKernelImage) {
  Card card;
  card.attributes[cudaDevAttrComputeCapabilityMajor] = 6;
  reset(0, card);
  EXPECT_THAT(error_of(run_kernels, ErrorKind::failed), HasSubstr("SPILLCAST_CUDA_ARCHITECTURES"));
}

TEST_F(CudaDouble, GemmIsColumnMajorAndChecksItsArguments) {
  const Blas blas = make_blas();
  const DeviceMemory memory = allocate_managed(12 * sizeof(float));
  auto* a = reinterpret_cast<float*>(memory.get());
  for (int i = 0; i < 8; ++i) a[i] = static_cast<float>(i + 1);
  const auto gemm = [&](cudaDataType b_type, int lda, float* c) {
    const float one = 1;
    const float zero = 0;
    return cublasGemmEx(blas.get(), CUBLAS_OP_N, CUBLAS_OP_T, 2, 2, 2, &one, a, CUDA_R_32F, lda, a + 4,
                        b_type, 2, &zero, c, CUDA_R_32F, 2, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
  };
  // [1 3; 2 4] * [5 7; 6 8]^T = [26 30; 38 44]
  EXPECT_EQ(gemm(CUDA_R_32F, 2, a + 8), CUBLAS_STATUS_SUCCESS);
  cudaDeviceSynchronize();
  EXPECT_THAT(std::vector(a + 8, a + 12), ElementsAre(26, 38, 30, 44));
  EXPECT_EQ(gemm(CUDA_R_16F, 2, a + 8), CUBLAS_STATUS_NOT_SUPPORTED);
  EXPECT_EQ(gemm(CUDA_R_32F, 1, a + 8), CUBLAS_STATUS_INVALID_VALUE);
  EXPECT_EQ(gemm(CUDA_R_32F, 2, a + 9), CUBLAS_STATUS_SUCCESS);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
}

}  // namespace
}  // namespace spillcast::cuda_double
