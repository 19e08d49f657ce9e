#include "tests/executor/cuda/device/doubled/fixture.hpp"

namespace spillcast {
namespace {

constexpr int seeds = 20;

/// Each device that the suite opens gets the next seed, so its 70 or so runs cover as many orders of streams.
std::unique_ptr<Device> open_with_next_seed(const DevicePlan& plan, Status& status) {
  static std::uint32_t seed = 0;
  expect_clean();
  ++seed;
  use_double(seed, {}, seed % 2 == 1 ? Tracer::present : Tracer::missing);
  return cuda_plugin().open(plan, status);
}

class EverySeed : public ::testing::TestWithParam<int> {};

TEST_P(EverySeed, GivesTheTokensWithAllStreamsBusy) {
  const DeviceUnderTest device = cuda_under_test("", {});
  std::vector<std::string> plans = device.plans;
  plans.insert(plans.end(), device.inexact_plans.begin(), device.inexact_plans.end());
  for (const std::string& plan :
       {std::string("plan.weights={ram=0.5,disk=0.5} plan.kv={ram=0.5,disk=0.5} plan.slice=1"),
        plans[GetParam() % plans.size()]}) {
    SCOPED_TRACE(plan);
    const DoubledJob job("mixtral", plan + " job.output=3");
    use_double(GetParam());
    const Measurement result = job.run();
    for (const int row : {0, 1})
      EXPECT_THAT(result.tokens[row], ::testing::ElementsAreArray(job.oracle.tokens[row].data(), 3));
    expect_clean();
  }
}

INSTANTIATE_TEST_SUITE_P(Double, EverySeed, ::testing::Range(0, seeds));

/// Whether a copy that follows another on a second stream finds the first one's bytes.
bool second_copy_sees_the_first(std::uint32_t seed, bool awaited) {
  use_double(seed);
  Status status;
  const std::unique_ptr<Device> device =
      cuda_plugin().open({{{Tier::gpu}, {Tier::ram}},
                          {{.memory = 0, .bytes = 1}, {.memory = 1, .bytes = 2}},
                          {{StreamKind::load}, {StreamKind::store}}},
                         status);
  std::byte* host = device->address(1);
  host[0] = std::byte{7};
  // An order that is not marked as awaited records no event, so the threads keep their order and only the
  // GPU's wait is gone.
  device->submit({.stream = 0, .task = Copy{host, device->address(0), 1}, .awaited = awaited});
  device->submit({.stream = 1, .task = Copy{device->address(0), host + 1, 1}, .waits = {{0, 1}}});
  device->drain();
  return host[1] == host[0];
}

TEST(CudaDevice, TheDoubleCatchesARemovedWait) {
  int caught = 0;
  for (int seed = 0; seed < seeds; ++seed) {
    EXPECT_TRUE(second_copy_sees_the_first(seed, true));
    caught += second_copy_sees_the_first(seed, false) ? 0 : 1;
  }
  EXPECT_GT(caught, 0);
}

TEST(CudaDevice, ALongerRunAllocatesNoMoreAndNeverWaitsForTheWholeCard) {
  const auto allocations = [](const char* output) {
    use_double();
    DoubledJob("opt", std::string("plan.weights=ram job.output=") + output).run();
    EXPECT_EQ(cuda_double::calls("cudaDeviceSynchronize"), 0);
    return cuda_double::calls("cudaMalloc") + cuda_double::calls("cudaHostAlloc") +
           cuda_double::calls("cudaHostRegister") + cuda_double::calls("cudaEventCreateWithFlags");
  };
  EXPECT_EQ(allocations("2"), allocations("6"));
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(Cuda, DeviceContract,
                         ::testing::Values(cuda_under_test("double", open_with_next_seed)), device_name);

}  // namespace spillcast
