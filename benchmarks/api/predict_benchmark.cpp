#include <benchmark/benchmark.h>

#include "api/predict.hpp"

namespace spillcast {
namespace {

/// The argument is the output's length, which should hardly matter.
void predict_175b(benchmark::State& state) {
  const Question question{"",
                          {{"model.name", "opt-175b"},
                           {"machine.gpu", "rtx-4090"},
                           {"machine.ram", "512GiB"},
                           {"job.prompt", "512"},
                           {"job.output", std::to_string(state.range(0))}}};
  while (state.KeepRunning()) benchmark::DoNotOptimize(predict(question));
}
BENCHMARK(predict_175b)->Arg(32)->Arg(320)->Arg(32'000)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace spillcast
