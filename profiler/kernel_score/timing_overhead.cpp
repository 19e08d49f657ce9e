#include "profiler/kernel_score/timing_overhead.hpp"

#include <algorithm>

#include "profiler/weighted_median.hpp"

namespace spillcast {
namespace {

constexpr std::size_t fewest_rows = 20;
constexpr double longest_overhead = 100e-6;

}  // namespace

std::map<std::string, double> fit_timing_overheads(const std::vector<KernelTiming>& timings) {
  std::map<std::string, std::vector<Weighted>> sources;
  for (const KernelTiming& timing : timings) {
    if (!timing.problem.empty()) continue;
    // With this weight the median makes the sum of the relative errors least.
    sources[timing.source].push_back({timing.seconds - modelled_seconds(timing), 1 / timing.seconds});
  }
  std::map<std::string, double> overheads;
  for (const auto& [source, excesses] : sources) {
    overheads[source] =
        excesses.size() < fewest_rows ? 0 : std::clamp(weighted_median(excesses), 0.0, longest_overhead);
  }
  return overheads;
}

}  // namespace spillcast
