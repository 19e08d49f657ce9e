#include <benchmark/benchmark.h>

#include "api/sweep.hpp"

namespace spillcast {
namespace {

/// Each grid has 1,000 points, and its JSON is written too.
void sweep_1000(benchmark::State& state, const char* model, const std::vector<std::string>& grid) {
  const Question question{"",
                          {{"model.name", model},
                           {"machine.gpu", "rtx-4090"},
                           {"machine.ram", "512GiB"},
                           {"job.prompt", "512"},
                           {"job.output", "32"}}};
  SweepOptions options;
  for (const std::string& text : grid) options.vary.push_back(parse_variation(text));
  while (state.KeepRunning()) benchmark::DoNotOptimize(to_json(sweep(question, options)));
}

void on_all_cores(benchmark::internal::Benchmark* run) {
  run->Unit(benchmark::kMillisecond)->MeasureProcessCPUTime()->UseRealTime();
}

const std::vector<std::string> hardware{"machine.link_h2d=4..40GB/s:4", "machine.ram=64..640GiB:64",
                                        "job.batch=1..10"};
/// No two points share a schedule.
const std::vector<std::string> jobs{"job.batch=1..25", "job.prompt=32..1280:32"};

BENCHMARK_CAPTURE(sweep_1000, hardware_30b, "opt-30b", hardware)->Apply(on_all_cores);
BENCHMARK_CAPTURE(sweep_1000, jobs_30b, "opt-30b", jobs)->Apply(on_all_cores);
BENCHMARK_CAPTURE(sweep_1000, hardware_175b, "opt-175b", hardware)->Apply(on_all_cores);
BENCHMARK_CAPTURE(sweep_1000, jobs_175b, "opt-175b", jobs)->Apply(on_all_cores);

}  // namespace
}  // namespace spillcast
