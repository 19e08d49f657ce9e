#pragma once

#include <gmock/gmock.h>

#include <cstdlib>

#include "executor/devices/open_device.hpp"
#include "tests/cuda_double/control.hpp"
#include "tests/executor/cuda/device/plans.hpp"
#include "tests/sim/schedule/situations.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/paths.hpp"

namespace spillcast {

enum class Tracer : bool { missing, present };

/// Starts the double afresh, and points this process and its children at it.
inline void use_double(std::uint32_t seed = 0, const cuda_double::Card& card = {},
                       Tracer tracer = Tracer::present) {
  ::setenv("SPILLCAST_CUDA_PLUGIN", binary_path("tests/libspillcast_cuda_doubled.so").c_str(), 1);
  ::setenv("SPILLCAST_CUPTI",
           binary_path(tracer == Tracer::present ? "tests/libspillcast_cupti_double.so" : "none").c_str(), 1);
  cuda_double::reset(seed, card);
}

/// One job, to run many times.
struct DoubledJob {
  DoubledJob(const std::string& family, const std::string& settings)
      : oracle(family),
        situation(situation_from(std::string(cuda_machine) + " " + oracle.settings() + settings)),
        schedule(forecast(situation).schedule),
        weights(WeightFiles::of_checkpoint(*schedule.graph, situation.model->checkpoint)) {}

  Measurement run_on(Device& device, Status& status) const {
    return execute(schedule, device, weights, {oracle.prompts, true, 100'000, default_scratch_folder()},
                   status);
  }

  Measurement run() const {
    Status status;
    return run_on(*open_device(DeviceKind::cuda, device_plan(schedule, 1), status), status);
  }

  Oracle oracle;
  Situation situation;
  Schedule schedule;
  WeightFiles weights;
};

inline void expect_clean() {
  EXPECT_THAT(cuda_double::misuses(), ::testing::IsEmpty());
  EXPECT_THAT(cuda_double::leaks(), ::testing::IsEmpty());
}

}  // namespace spillcast
