#include <cstring>
#include <filesystem>
#include <fstream>
#include <set>

#include "tests/executor/cuda/device/doubled/fixture.hpp"

namespace spillcast {
namespace {

using ::testing::Contains;

std::string refusal_of(const cuda_double::Card& card, ErrorKind kind = ErrorKind::failed) {
  use_double(0, card);
  return error_of([] { DoubledJob("opt", "").run(); }, kind);
}

TEST(CudaDevice, EachUnusableCardHasItsOwnMessage) {
  EXPECT_THAT(refusal_of({.driver_version = 0}), HasSubstr("no NVIDIA driver is installed\n  Install"));
  EXPECT_THAT(refusal_of({.driver_version = 11040}), HasSubstr("too old: it serves CUDA 11.4"));
  EXPECT_THAT(refusal_of({.device_count = 0}), HasSubstr("CUDA_VISIBLE_DEVICES"));
  cuda_double::Card old;
  old.attributes[cudaDevAttrComputeCapabilityMajor] = 6;
  EXPECT_THAT(refusal_of(old), HasSubstr("compute capability is 6.0"));
  EXPECT_THAT(refusal_of({.memory_bytes = 400 * mib}, ErrorKind::does_not_fit),
              HasSubstr("too little GPU memory is free"));
  expect_clean();
}

TEST(CudaDevice, ARefusedPinFallsBackAndSaysSo) {
  for (const char* kind : {"pinned", "registered", "zero-copy"}) {
    const DoubledJob job("mixtral", std::string("plan.weights=ram plan.kv=ram plan.host_memory=") + kind);
    use_double(1, {.pin_limit_bytes = 0});
    const Measurement result = job.run();
    EXPECT_EQ(result.tokens, job.oracle.tokens) << kind;
    EXPECT_THAT(result.warnings, Contains(HasSubstr("refused to pin"))) << kind;
    expect_clean();
  }
}

TEST(CudaDevice, EventsStandInForAMissingTracerAndSaySo) {
  const DoubledJob job("opt", "plan.weights=ram job.output=2");
  use_double();
  const Measurement traced = job.run();
  EXPECT_EQ(cuda_double::calls("cudaEventElapsedTime"), 0);
  EXPECT_THAT(traced.repairs, ::testing::IsEmpty());
  use_double(0, {}, Tracer::missing);
  const Measurement timed = job.run();
  EXPECT_THAT(timed.warnings, Contains(HasSubstr("timed with events")));
  EXPECT_EQ(timed.steps.size(), job.schedule.phases[0].steps.size() + job.schedule.phases[1].steps.size());
  EXPECT_EQ(traced.steps.size(), timed.steps.size());
}

TEST(CudaDevice, UnifiedMemoryNeedsNoCopies) {
  cuda_double::Card card;
  card.attributes[cudaDevAttrIntegrated] = 1;
  card.attributes[cudaDevAttrConcurrentManagedAccess] = 0;
  for (const char* plan : {"", "plan.weights=disk plan.kv=disk", "plan.host_memory=mmap"}) {
    const DoubledJob job("mixtral", std::string("machine.pcie=unified ") + plan);
    use_double(2, card);
    EXPECT_EQ(job.run().tokens, job.oracle.tokens) << plan;
    expect_clean();
  }
}

TEST(CudaDevice, MappedWeightsMayLieAtAnyAlignment) {
  const Oracle oracle("mixtral");
  const TemporaryFolder folder;
  std::filesystem::copy(oracle.folder, folder.path());
  // One more space in each header moves every tensor to an odd address.
  const DoubledJob original("mixtral", "");
  for (const std::string& path : original.situation.model->checkpoint.files) {
    std::ifstream file(path, std::ios::binary);
    std::string bytes(std::istreambuf_iterator<char>(file), {});
    std::uint64_t header = 0;
    std::memcpy(&header, bytes.data(), sizeof header);
    bytes.insert(sizeof header + header++, " ");
    std::memcpy(bytes.data(), &header, sizeof header);
    folder.write(std::filesystem::path(path).filename().string(), bytes);
  }
  for (const char* plan : {"mmap", "registered", "mmap plan.spilled_compute=cpu"}) {
    const DoubledJob job("mixtral",
                         "model.name=" + folder.path() + " plan.weights=ram plan.host_memory=" + plan);
    use_double();
    EXPECT_EQ(job.run().tokens, oracle.tokens) << plan;
    expect_clean();
  }
}

class FailingCall : public ::testing::TestWithParam<const char*> {};

// The first call of the function, one in the middle and the last.
TEST_P(FailingCall, IsNamedOrSurvivedAndLeaksNothing) {
  const std::string function = GetParam();
  const bool managed = function == "cudaMallocManaged" || function == "cudaMemPrefetchAsync";
  const DoubledJob job("opt", managed ? "job.output=2 plan.weights=ram plan.host_memory=managed"
                                      : "job.output=2 plan.weights={ram=0.5,disk=0.5} plan.kv=ram");
  use_double(0, {}, Tracer::missing);
  const std::vector<Tokens> tokens = job.run().tokens;
  const std::int64_t calls = cuda_double::calls(function);
  ASSERT_GT(calls, 0);
  int reached = 0;
  for (const std::int64_t skipped : std::set<std::int64_t>{0, calls / 2, calls - 1}) {
    use_double(0, {}, Tracer::missing);
    cuda_double::fail_call(skipped, function);
    try {
      EXPECT_EQ(job.run().tokens, tokens);
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), HasSubstr(function == "cudaLaunchKernel" ? "cudaError" : function));
      EXPECT_THAT(error.what(), HasSubstr("\n  "));
    }
    reached += cuda_double::call_failed() ? 1 : 0;
    expect_clean();
  }
  EXPECT_GT(reached, 0);
}

INSTANTIATE_TEST_SUITE_P(
    Double, FailingCall,
    ::testing::Values("cudaDriverGetVersion", "cudaGetDeviceCount", "cudaGetDeviceProperties",
                      "cudaDeviceGetAttribute", "cudaDeviceGetPCIBusId", "cudaSetDevice", "cudaMemGetInfo",
                      "cudaMalloc", "cudaMallocManaged", "cudaHostAlloc", "cudaHostRegister",
                      "cudaHostGetDevicePointer", "cudaMemsetAsync", "cudaMemcpyAsync",
                      "cudaMemPrefetchAsync", "cudaLaunchKernel", "cudaStreamCreateWithFlags",
                      "cudaStreamWaitEvent", "cudaStreamSynchronize", "cudaEventCreateWithFlags",
                      "cudaEventRecord", "cudaEventSynchronize", "cudaEventElapsedTime", "cublasCreate",
                      "cublasSetStream", "cublasSetWorkspace", "cublasSetMathMode", "cublasGemmEx",
                      "cublasDestroy", "cudaFree", "cudaFreeHost", "cudaHostUnregister", "cudaStreamDestroy",
                      "cudaEventDestroy"));

}  // namespace
}  // namespace spillcast
