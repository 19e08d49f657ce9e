#pragma once

#include <gmock/gmock.h>

#include "sim/forecast/forecast.hpp"

namespace spillcast {

/// A short job, forecast. Any schedule that fits is verified.
struct EngineCase {
  EngineCase(const std::string& engine, const std::string& model, const std::string& args,
             std::vector<KeyValue> settings = {});

  const Range& home(std::string_view tensor) const;
  Place place(std::string_view tensor) const { return result.schedule.place_of(home(tensor)); }
  Tier tier(std::string_view tensor) const { return place(tensor).tier; }
  HostMemory backing(std::string_view tensor) const {
    return result.schedule.buffers[home(tensor).buffer].backing;
  }
  /// One decode step.
  Account step() const;

  Situation situation;
  Forecast result;
};

/// The message of the bad input that such a case throws, or nothing.
std::string mistake_in(const std::string& engine, const std::string& model, const std::string& args,
                       std::vector<KeyValue> settings = {});

}  // namespace spillcast
