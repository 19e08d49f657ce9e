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
  /// How far logits may move where 16-bit weights round the activations too.
  float tolerance = 0;
  /// Plans that move kernels to another processor, or their weights to other memory, and so may change the
  /// last bits.
  std::vector<std::string> inexact_plans;
};

/// A tiny checkpoint, with what Hugging Face transformers makes of it.
struct Oracle {
  explicit Oracle(const std::string& family);

  std::string folder;
  std::vector<Tokens> prompts;
  std::vector<float> logits;
  std::vector<Tokens> tokens;
  /// Its weights are fp16 or bf16.
  bool sixteen_bits = false;

  /// Settings for its job.
  std::string settings() const;
};

/// What every `Device` must do.
class DeviceContract : public ::testing::TestWithParam<DeviceUnderTest> {
 protected:
  float tolerance_for(const Oracle& oracle) const;
  Situation situation_with(const std::string& settings) const;
  Measurement run(const Situation& situation, const Schedule& schedule, const std::vector<Tokens>& prompts,
                  Status& status) const;
  Measurement run(const std::string& settings, const std::vector<Tokens>& prompts) const;
};

inline std::string device_name(const ::testing::TestParamInfo<DeviceUnderTest>& info) {
  return info.param.name;
}

}  // namespace spillcast
