#include <iostream>

#include "tests/executor/cuda/device/plans.hpp"

namespace spillcast {
namespace {

std::vector<DeviceUnderTest> present_gpus() {
  try {
    const CudaCard card = cuda_plugin().card();
    DeviceUnderTest gpu = cuda_under_test("gpu", cuda_plugin().open);
    if (card.unified) gpu.machine += " machine.pcie=unified";
    if (!card.faults_pages)
      std::erase_if(gpu.inexact_plans,
                    [](const std::string& plan) { return plan.find("managed") != std::string::npos; });
    return {gpu};
  } catch (const Error& error) {
    std::cerr << "Skipping: " << error.what() << "\n";
    return {};
  }
}

const std::vector<DeviceUnderTest>& gpus() {
  static const std::vector<DeviceUnderTest> present = present_gpus();
  return present;
}

}  // namespace

INSTANTIATE_TEST_SUITE_P(Cuda, DeviceContract, ::testing::ValuesIn(gpus()), device_name);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(DeviceContract);

}  // namespace spillcast
