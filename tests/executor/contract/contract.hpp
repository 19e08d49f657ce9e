#pragma once

#include <gtest/gtest.h>

#include <functional>

#include "executor/run/execute.hpp"
#include "sim/forecast/forecast.hpp"

namespace spillcast {

struct DeviceUnderTest {
  std::string name;
  /// Scenario settings for its machine: "machine.device=cpu".
  std::string machine;
  /// Plans to try beside the usual ones, as settings.
  std::vector<std::string> plans;
  std::function<std::unique_ptr<Device>(const DevicePlan&, Status&)> open;
};

/// A tiny checkpoint, with what Hugging Face transformers makes of it.
struct Oracle {
  explicit Oracle(const std::string& family);

  std::string folder;
  std::vector<Tokens> prompts;
  std::vector<float> logits;
  std::vector<Tokens> tokens;

  /// Settings for its job.
  std::string settings() const;
};

/// What every `Device` must do.
class DeviceContract : public ::testing::TestWithParam<DeviceUnderTest> {
 protected:
  Situation situation_with(const std::string& settings) const;
  Measurement run(const Situation& situation, const Schedule& schedule, const std::vector<Tokens>& prompts,
                  Status& status) const;
  Measurement run(const std::string& settings, const std::vector<Tokens>& prompts) const;
};

inline std::string device_name(const ::testing::TestParamInfo<DeviceUnderTest>& info) {
  return info.param.name;
}

}  // namespace spillcast
