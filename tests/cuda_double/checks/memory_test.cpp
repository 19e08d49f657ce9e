#include <sys/mman.h>

#include <array>
#include <cmath>

#include "tests/cuda_double/checks/fixture.hpp"

namespace spillcast::cuda_double {
namespace {

TEST_F(CudaDouble, FreshMemoryIsPoisoned) {
  for (const std::size_t bytes : {std::size_t{12}, std::size_t{1} << 30}) {
    const DeviceMemory memory = allocate_device(bytes);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(memory.get()) % 256, 0U);
    for (const std::size_t offset : {std::size_t{0}, bytes - 4}) {
      float value = 0;
      cudaMemcpy(&value, memory.get() + offset, 4, cudaMemcpyDeviceToHost);
      EXPECT_TRUE(std::isnan(value));
    }
  }
}

TEST_F(CudaDouble, CopiesAreCheckedForSideAndBounds) {
  const DeviceMemory device = allocate_device(8);
  std::array<char, 16> host{};
  EXPECT_EQ(cudaMemcpyAsync(host.data(), device.get(), 8, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemcpyAsync(device.get() + 1, host.data(), 8, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
  EXPECT_EQ(cudaMemsetAsync(host.data(), 0, 8), cudaErrorInvalidValue);
  EXPECT_EQ(cudaFreeHost(device.get()), cudaErrorInvalidValue);
  EXPECT_THAT(misuses(), ElementsAre(HasSubstr("wrong side"), HasSubstr("past the end"),
                                     HasSubstr("cudaMemsetAsync"), HasSubstr("cudaFreeHost")));
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidValue);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST_F(CudaDouble, CopiesRowsWithAPitch) {
  const DeviceMemory device = allocate_device(4);
  std::string back(4, ' ');
  cudaMemcpy2DAsync(device.get(), 2, "ab-cd", 3, 2, 2, cudaMemcpyHostToDevice);
  cudaMemcpy(back.data(), device.get(), 4, cudaMemcpyDeviceToHost);
  EXPECT_EQ(back, "abcd");
}

TEST_F(CudaDouble, DeviceMemoryRunsOut) {
  reset(0, {.memory_bytes = 1000, .taken_bytes = 100});
  const DeviceMemory first = allocate_device(600);
  std::size_t free = 0;
  std::size_t total = 0;
  cudaMemGetInfo(&free, &total);
  EXPECT_EQ(free, 300U);
  EXPECT_EQ(total, 1000U);
  EXPECT_THAT(
      error_of([] { allocate_device(301); }, ErrorKind::does_not_fit),
      HasSubstr("cudaMalloc of 301 bytes: out of memory (cudaErrorMemoryAllocation)\n  Lower the budget"));
  EXPECT_EQ(cudaPeekAtLastError(), cudaSuccess);
  EXPECT_EQ(peak_device_bytes(), 600U);
}

TEST_F(CudaDouble, PinningStopsAtItsLimit) {
  reset(0, {.pin_limit_bytes = 100});
  std::array<char, 60> host{};
  PinnedMemory pinned = try_allocate_pinned(60);
  EXPECT_TRUE(pinned);
  EXPECT_FALSE(try_register(host.data(), host.size(), false));
  EXPECT_EQ(cudaPeekAtLastError(), cudaSuccess);
  pinned.reset();
  EXPECT_TRUE(try_register(host.data(), host.size(), false));
  EXPECT_THAT(misuses(), IsEmpty());
}

TEST_F(CudaDouble, AReadOnlyMappingNeedsItsFlagAndIsRegisteredOnce) {
  void* mapping = mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  EXPECT_FALSE(try_register(mapping, 4096, false));
  {
    const Registration registration = try_register(mapping, 4096, true);
    EXPECT_TRUE(registration);
    EXPECT_NE(device_address(mapping), mapping);
    EXPECT_EQ(cudaHostRegister(static_cast<char*>(mapping) + 8, 8, cudaHostRegisterReadOnly),
              cudaErrorHostMemoryAlreadyRegistered);
    EXPECT_EQ(cudaMemcpyAsync(mapping, allocate_device(8).get(), 8, cudaMemcpyDeviceToHost),
              cudaErrorInvalidValue);
  }
  Card card;
  card.attributes[cudaDevAttrHostRegisterReadOnlySupported] = 0;
  reset(0, card);
  EXPECT_EQ(cudaHostRegister(mapping, 4096, cudaHostRegisterReadOnly), cudaErrorNotSupported);
  munmap(mapping, 4096);
}

cudaError_t prefetch_to_device(const void* data, std::size_t bytes) {
#if CUDART_VERSION >= 13000
  return cudaMemPrefetchAsync(data, bytes, {cudaMemLocationTypeDevice, 0}, 0, nullptr);
#else
  return cudaMemPrefetchAsync(data, bytes, 0, nullptr);
#endif
}

TEST_F(CudaDouble, OversubscriptionAndPrefetchNeedConcurrentAccess) {
  Card card{.memory_bytes = 1000, .taken_bytes = 0};
  reset(0, card);
  EXPECT_EQ(prefetch_to_device(allocate_managed(2000).get(), 2000), cudaSuccess);
  EXPECT_EQ(prefetch_to_device(allocate_device(8).get(), 8), cudaErrorInvalidValue);
  card.attributes[cudaDevAttrConcurrentManagedAccess] = 0;
  reset(0, card);
  EXPECT_THAT(error_of([] { allocate_managed(2000); }, ErrorKind::does_not_fit),
              HasSubstr("cudaMallocManaged"));
  EXPECT_EQ(prefetch_to_device(allocate_managed(500).get(), 500), cudaErrorInvalidDevice);
}

TEST_F(CudaDouble, ListsWhatIsStillHeld) {
  {
    const auto held = std::tuple(allocate_device(5), make_stream(), make_event(Timing::on), make_blas());
    EXPECT_THAT(leaks(), ElementsAre("5 bytes of device memory", "a stream", "an event", "a cuBLAS handle"));
  }
  EXPECT_THAT(leaks(), IsEmpty());
}

}  // namespace
}  // namespace spillcast::cuda_double
