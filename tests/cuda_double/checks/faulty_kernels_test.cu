#include "kernels/cuda/gather.hpp"
#include "kernels/cuda/launch.cuh"
#include "tests/cuda_double/checks/fixture.hpp"

namespace spillcast::cuda_double {
namespace {

__global__ void reverse(int* values, bool with_barrier) {
  int* shared = shared_memory<int>();
  shared[threadIdx.x] = static_cast<int>(threadIdx.x);
  if (with_barrier) __syncthreads();
  values[threadIdx.x] = shared[blockDim.x - 1 - threadIdx.x];
}

__global__ void shuffle_in_half_a_warp(int* values) {
  if (threadIdx.x < 16) values[threadIdx.x] = __shfl_xor_sync(0xFFFFFFFF, 1, 1);
}

__global__ void load_four(const float4* from, float* to) {
  *to = from->x;
}

constexpr Grid two_warps{1, 1, 64, 64 * sizeof(int)};

int* integers(const DeviceMemory& memory) {
  return reinterpret_cast<int*>(memory.get());
}

void expect_fault(cudaError_t error, const char* cause) {
  EXPECT_EQ(cudaDeviceSynchronize(), error);
  EXPECT_THAT(misuses(), testing::Contains(HasSubstr(cause)));
}

TEST_F(CudaDouble, CatchesAMissingBarrierWithEverySeed) {
  const auto program = [](bool with_barrier) {
    const DeviceMemory memory = allocate_managed(64 * sizeof(int));
    launch("reverse", reverse, two_warps, nullptr, integers(memory), with_barrier);
    cudaDeviceSynchronize();
    return integers(memory)[0] == 63 && integers(memory)[63] == 0;
  };
  EXPECT_EQ(count_right([&] { return program(true); }), seeds);
  EXPECT_EQ(count_right([&] { return program(false); }), 0);
}

TEST_F(CudaDouble, CatchesAKernelThatIsGivenAHostAddress) {
  std::vector<int> host(64);
  const Registration registration = try_register(host.data(), 64 * sizeof(int), false);
  launch("reverse", reverse, two_warps, nullptr, static_cast<int*>(device_address(host.data())), true);
  EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
  EXPECT_EQ(host[1], 62);
  launch("reverse", reverse, two_warps, nullptr, host.data(), true);
  expect_fault(cudaErrorIllegalAddress, "host address");
}

TEST_F(CudaDouble, CatchesAKernelThatIsGivenFreedMemory) {
  int* freed = integers(allocate_device(256));
  launch("reverse", reverse, two_warps, nullptr, freed, true);
  expect_fault(cudaErrorIllegalAddress, "freed memory");
}

TEST_F(CudaDouble, CatchesAWritePastAnAllocation) {
  const DeviceMemory memory = allocate_device(63 * sizeof(int));
  launch("reverse", reverse, two_warps, nullptr, integers(memory), true);
  expect_fault(cudaErrorIllegalAddress, "out of bounds");
}

TEST_F(CudaDouble, CatchesAWritePastSharedMemory) {
  const DeviceMemory memory = allocate_device(256);
  launch("reverse", reverse, {1, 1, 64, 63 * sizeof(int)}, nullptr, integers(memory), true);
  expect_fault(cudaErrorIllegalAddress, "shared memory");
}

TEST_F(CudaDouble, CatchesADivergentShuffle) {
  const DeviceMemory memory = allocate_device(256);
  launch("shuffle", shuffle_in_half_a_warp, two_warps, nullptr, integers(memory));
  expect_fault(cudaErrorIllegalInstruction, "part of a warp");
}

TEST_F(CudaDouble, RefusesAGridThatNoGpuHas) {
  for (const Grid grid : {Grid{1, 65'536, 32}, Grid{1, 1, 1025}, Grid{1, 1, 32, 49 << 10}}) {
    EXPECT_THAT(
        error_of([&] { launch("reverse", reverse, grid, nullptr, nullptr, true); }, ErrorKind::failed),
        HasSubstr("reverse: invalid"));
  }
}

TEST_F(CudaDouble, AnIndexOutsideItsTableStopsAGather) {
  const DeviceMemory poisoned = allocate_device(256);
  enqueue(Gather{poisoned.get(), 4, 4, integers(poisoned), 1, false, poisoned.get() + 128}, nullptr);
  expect_fault(cudaErrorLaunchFailure, "trapped");
}

TEST_F(CudaDouble, AMisalignedVectorLoadEndsTheProgram) {
  const auto program = [] {
    const DeviceMemory memory = allocate_device(256);
    launch("load", load_four, {1, 1, 1}, nullptr, reinterpret_cast<float4*>(memory.get() + 4),
           reinterpret_cast<float*>(memory.get()));
    cudaDeviceSynchronize();
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(program(), "");
}

}  // namespace
}  // namespace spillcast::cuda_double
