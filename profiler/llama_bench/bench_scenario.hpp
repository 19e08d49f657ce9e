#pragma once

#include "profiler/llama_bench/bench_output.hpp"
#include "sim/scenario/scenario.hpp"

namespace spillcast {

/// The scenario that a test ran. `known` is what the user or the system says of the machine and the model,
/// and overrides what the output says. A model that is not at hand is looked for in the catalogue by its
/// count of parameters. A relative path to one may start from `folder`.
Scenario scenario_of(const BenchTest& test, const std::vector<KeyValue>& known, const std::string& folder);

}  // namespace spillcast
