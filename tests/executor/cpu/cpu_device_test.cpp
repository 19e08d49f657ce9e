#include "executor/cpu/cpu_device.hpp"

#include "tests/executor/contract/contract.hpp"

namespace spillcast {

INSTANTIATE_TEST_SUITE_P(Cpu, DeviceContract,
                         ::testing::Values(DeviceUnderTest{
                             "cpu", "machine.device=cpu", {"plan.activations=disk"}, open_cpu_device}),
                         device_name);

}  // namespace spillcast
