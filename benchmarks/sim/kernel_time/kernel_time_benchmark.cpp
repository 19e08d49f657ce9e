#include <benchmark/benchmark.h>

#include "sim/machine/gpu_time.hpp"

namespace spillcast {
namespace {

template <class Shape>
void time_kernel(benchmark::State& state, Shape shape) {
  const Gpu gpu = find_gpu("rtx-4090", "");
  while (state.KeepRunning()) benchmark::DoNotOptimize(kernel_time(gpu, shape));
}
BENCHMARK_CAPTURE(time_kernel, gemm_decode, GemmShape{.m = 1, .n = 4096, .k = 4096});
BENCHMARK_CAPTURE(time_kernel, gemm_prefill, GemmShape{.m = 512, .n = 14336, .k = 4096});
BENCHMARK_CAPTURE(time_kernel, attention, AttentionShape{1, 32, 8, 128, 128, 128, 1, 4096});
BENCHMARK_CAPTURE(time_kernel, elementwise, ElementwiseShape{512, 4096, 8e6, true});

void find(benchmark::State& state, const char* name) {
  while (state.KeepRunning()) benchmark::DoNotOptimize(find_gpu(name, ""));
}
BENCHMARK_CAPTURE(find, catalogue_name, "rtx-4090");
BENCHMARK_CAPTURE(find, driver_name, "NVIDIA A100-SXM4-80GB");

}  // namespace
}  // namespace spillcast
