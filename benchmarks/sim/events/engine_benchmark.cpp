#include <benchmark/benchmark.h>

#include <ctime>

#include "tests/sim/events/simgrid_oracle.hpp"

namespace spillcast {
namespace {

template <class Action>
double cpu_seconds_of(Action action) {
  const std::clock_t start = std::clock();
  benchmark::DoNotOptimize(action());
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

/// Both run the same graph, in turn. Neither is charged for building it. The graphs are small, because
/// SimGrid's time per activity grows with their size, which would flatter us.
void engine_against_simgrid(benchmark::State& state) {
  const auto activities = static_cast<int>(state.range(0));
  const RandomGraph random = random_graph(1, activities, static_cast<int>(state.range(1)));
  double ours = 0;
  double theirs = 0;
  for ([[maybe_unused]] const auto iteration : state) {
    ours += cpu_seconds_of([&] { return run_activities(random.graph); });
    SimGridRun simgrid(random);
    theirs += cpu_seconds_of([&] { return simgrid.run(); });
  }
  const auto runs = static_cast<double>(activities * state.iterations());
  state.counters["ns_per_activity"] = 1e9 * ours / runs;
  state.counters["simgrid_ns_per_activity"] = 1e9 * theirs / runs;
  state.counters["times_as_fast"] = theirs / ours;
}
BENCHMARK(engine_against_simgrid)
    ->ArgNames({"activities", "streams"})
    ->Args({300, 6})
    ->Args({1200, 300})
    ->Iterations(20)
    ->Unit(benchmark::kMillisecond);

constexpr int activities_in_a_job = 25'000;

void time_engine(benchmark::State& state, const ActivityGraph& graph) {
  for ([[maybe_unused]] const auto iteration : state) benchmark::DoNotOptimize(run_activities(graph));
  state.SetItemsProcessed(static_cast<std::int64_t>(graph.size()) * state.iterations());
}

void engine_on_a_random_graph(benchmark::State& state) {
  time_engine(state, random_graph(1, activities_in_a_job, static_cast<int>(state.range(0))).graph);
}
BENCHMARK(engine_on_a_random_graph)->ArgName("streams")->Arg(6)->Arg(300)->Unit(benchmark::kMillisecond);

/// The shape of a schedule: disk reads, copies and kernels, with the first two sharing RAM.
void engine_on_a_pipeline(benchmark::State& state) {
  ActivityGraph graph;
  const ResourceId ram = graph.add_resource(26e9);
  const std::vector<Demand> reading{{graph.add_resource(3e9)}, {ram}};
  const std::vector<Demand> copying{{graph.add_resource(25e9)}, {ram}};
  std::vector<ActivityId> kernels(2, no_activity);
  ActivityId read = no_activity;
  ActivityId copy = no_activity;
  ActivityId launch = no_activity;
  for (int layer = 0; layer < activities_in_a_job / 4; ++layer) {
    read = graph.add({1e-4, 1e7}, reading, std::vector{read, kernels[layer]});
    copy = graph.add({1e-5, 5e7}, copying, std::vector{copy, read});
    launch = graph.add({5e-6}, {}, std::vector{launch, kernels[layer]});
    kernels.push_back(graph.add({2e-3}, {}, std::vector{kernels.back(), copy, launch}));
  }
  time_engine(state, graph);
}
BENCHMARK(engine_on_a_pipeline)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace spillcast
