#pragma once

#include <stop_token>

#include "sim/machine/profile.hpp"
#include "sim/scenario/scenario.hpp"

namespace spillcast {

struct BenchFit {
  /// In tokens per second.
  struct Test {
    std::string name;
    double measured = 0;
    double before = 0;
    double after = 0;
  };
  std::vector<Test> tests;
  std::vector<std::string> warnings;
};

/// Moves the machine's rates and the engine's constants as little as explains llama-bench's output at `path`,
/// and puts them and the machine's description into `profile`. `known` overrides what the output says.
BenchFit fit_to_bench(const std::string& path, const std::vector<KeyValue>& known, Profile& profile,
                      const std::stop_token& stop = {});

}  // namespace spillcast
