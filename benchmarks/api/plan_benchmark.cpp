#include <benchmark/benchmark.h>

#include "api/plan.hpp"

namespace spillcast {
namespace {

/// The argument says whether advice is given too, which takes a further search for each of its lines.
void plan_175b_for_throughput(benchmark::State& state) {
  const Question question{"",
                          {{"model.name", "opt-175b"},
                           {"machine.gpu", "t4"},
                           {"machine.ram", "208GB"},
                           {"machine.disk_read", "2GB/s"},
                           {"machine.disk_size", "1.5TB"},
                           {"job.prompt", "512"},
                           {"job.output", "32"}}};
  const PlanOptions options{.goal = Goal::throughput, .advise = state.range(0) == 1};
  while (state.KeepRunning()) benchmark::DoNotOptimize(plan(question, options));
}
BENCHMARK(plan_175b_for_throughput)
    ->Arg(0)
    ->Arg(1)
    ->Unit(benchmark::kMillisecond)
    ->UseRealTime()
    ->MeasureProcessCPUTime();

}  // namespace
}  // namespace spillcast
