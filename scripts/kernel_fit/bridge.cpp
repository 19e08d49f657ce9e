// Lets scripts/fit_kernels.py run the product's own kernel model with trial constants.

#include <cstdio>
#include <vector>

#include "base/error.hpp"
#include "profiler/kernel_score/kernel_timings.hpp"
#include "sim/machine/gpu_time_constants.hpp"

namespace {

std::vector<spillcast::KernelTiming> timings;

}  // namespace

extern "C" {

/// Appends a table's rows. Returns the number now held, or -1 after printing what is wrong.
long load_timings(const char* path) {
  try {
    for (spillcast::KernelTiming& timing : spillcast::read_kernel_timings(path)) {
      if (!timing.problem.empty()) throw spillcast::bad_input("", timing.problem, "");
      timings.push_back(std::move(timing));
    }
  } catch (const spillcast::Error& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return -1;
  }
  return static_cast<long>(timings.size());
}

long constant_count() {
  return sizeof(spillcast::KernelConstants) / sizeof(double);
}

void model_rows(const spillcast::KernelConstants* constants, const long* rows, long count, double* seconds) {
  for (long index = 0; index < count; ++index) {
    seconds[index] = modelled_seconds(timings[rows[index]], *constants);
  }
}
}
