#include <benchmark/benchmark.h>

#include "sim/model/model.hpp"

namespace spillcast {
namespace {

void load(benchmark::State& state, const char* name, const char* weights) {
  const ModelChoice choice{{name}, TypedName{weights}};
  while (state.KeepRunning()) benchmark::DoNotOptimize(load_model(choice, {}));
}

BENCHMARK_CAPTURE(load, opt_175b, "opt-175b", "fp16")->Unit(benchmark::kMicrosecond);
BENCHMARK_CAPTURE(load, deepseek_v3_q4_k_m, "deepseek-v3", "q4_k_m")->Unit(benchmark::kMicrosecond);

}  // namespace
}  // namespace spillcast
