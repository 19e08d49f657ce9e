#include "executor/cuda/cupti/collector.hpp"

#include <cublas_v2.h>

#include <cstdlib>
#include <utility>

#include "tests/cuda_double/control.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/paths.hpp"

namespace spillcast::cupti {
namespace {

using testing::ElementsAre;
using testing::Pair;

class CuptiCollector : public testing::Test {
 protected:
  void SetUp() override {
    cuda_double::reset();
    cudaMalloc(&memory_, 64);
    setenv("SPILLCAST_CUPTI", binary_path("tests/libspillcast_cupti_double.so").c_str(), 1);
  }
  void TearDown() override {
    unsetenv("SPILLCAST_CUPTI");
    unsetenv("SPILLCAST_CUPTI_DOUBLE");
  }

  Activities take(const Collector& collector) {
    collector.flush_all();
    return join(std::exchange(buffers_, {}));
  }

  void* memory_ = nullptr;
  std::vector<Activities> buffers_;
  const Collector::Sink keep_ = [this](const Activities& buffer) { buffers_.push_back(buffer); };
};

TEST_F(CuptiCollector, TiesWorkToThePushedIds) {
  const Collector collector(keep_);
  ASSERT_EQ(collector.problem(), "");
  const std::int64_t start = collector.now();
  for (std::uint64_t step = 0; step < 50; ++step) {
    const ScopedId id(collector, step);
    cudaMemsetAsync(memory_, 0, step + 1);
  }
  cudaMemsetAsync(memory_, 0, 64);
  cudaDeviceSynchronize();

  std::vector<Activity> memsets = take(collector).all;
  std::erase_if(memsets, [](const Activity& activity) { return activity.kind != Kind::memset; });
  ASSERT_EQ(memsets.size(), 51U);
  for (std::size_t step = 0; step < 50; ++step) {
    EXPECT_EQ(memsets[step].external_id, step);
    EXPECT_EQ(memsets[step].bytes, static_cast<std::int64_t>(step) + 1);
  }
  EXPECT_FALSE(memsets.back().external_id);
  EXPECT_GE(memsets.front().start, start);
  EXPECT_TRUE(take(collector).all.empty());
}

TEST_F(CuptiCollector, CountsDroppedRecords) {
  setenv("SPILLCAST_CUPTI_DOUBLE", "dropping", 1);
  const Collector collector(keep_);
  cublasHandle_t blas = nullptr;
  cublasCreate(&blas);
  const float one = 1;
  cublasGemmEx(blas, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, 1, &one, memory_, CUDA_R_32F, 1, memory_, CUDA_R_32F, 1,
               &one, memory_, CUDA_R_32F, 1, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
  cublasDestroy(blas);
  EXPECT_THAT(take(collector).repairs, ElementsAre(Pair("records that CUPTI dropped", 1)));
}

TEST_F(CuptiCollector, ASecondClientIsToldAndLeavesTheFirstAlone) {
  {
    const Collector first(keep_);
    EXPECT_THAT(Collector(keep_).problem(), HasSubstr("taken by another tool"));
    cudaDeviceSynchronize();
    EXPECT_FALSE(take(first).all.empty());
  }
  EXPECT_TRUE(Collector(keep_).active());
}

TEST_F(CuptiCollector, AMissingLibraryIsReportedAndHarmless) {
  setenv("SPILLCAST_CUPTI", "/no/such/libcupti.so", 1);
  const Collector collector(keep_);
  EXPECT_THAT(collector.problem(), HasSubstr("CUPTI could not be loaded: /no/such/libcupti.so"));
  const ScopedId id(collector, 1);
  EXPECT_TRUE(take(collector).all.empty());
  setenv("SPILLCAST_CUPTI", "libm.so.6", 1);
  EXPECT_THAT(Collector(keep_).problem(), HasSubstr("the CUPTI library lacks"));
}

TEST_F(CuptiCollector, TheRealLibraryStartsOrSaysWhyNot) {
  unsetenv("SPILLCAST_CUPTI");
  EXPECT_THAT(Collector(keep_).problem(),
              testing::AnyOf("", HasSubstr("CUPTI refused to trace: CUPTI_ERROR_")));
}

}  // namespace
}  // namespace spillcast::cupti
