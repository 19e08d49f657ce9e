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

/// With the split left open, and then as one pipeline of 64 machines.
void predict_405b_on_512_gpus(benchmark::State& state) {
  Question question{"",
                    {{"model.name", "llama-3.1-405b"},
                     {"machine.gpu", "h100-80gb-sxm"},
                     {"machine.gpu_count", "8"},
                     {"machine.peer_link", "nvlink"},
                     {"machine.nodes", "64"},
                     {"machine.network", "400 Gbit/s"},
                     {"job.batch", "512"}}};
  if (state.range(0) == 1) question.settings.push_back({"plan.node_split", "layers"});
  while (state.KeepRunning()) benchmark::DoNotOptimize(predict(question));
}
BENCHMARK(predict_405b_on_512_gpus)->Arg(0)->Arg(1)->Unit(benchmark::kMillisecond);

/// The activations take about twice the card's memory.
void train_resnet50_auto(benchmark::State& state) {
  const Question question{"",
                          {{"model.name", "resnet-50"},
                           {"machine.gpu", "rtx-3060"},
                           {"job.kind", "train"},
                           {"job.batch", "256"},
                           {"plan.recompute", "auto"}}};
  while (state.KeepRunning()) benchmark::DoNotOptimize(predict(question));
}
BENCHMARK(train_resnet50_auto)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace spillcast
