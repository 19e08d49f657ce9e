#include "profiler/kernel_score/timing_overhead.hpp"

#include <algorithm>

namespace spillcast {
namespace {

constexpr std::size_t fewest_rows = 20;
constexpr double longest_overhead = 100e-6;

struct Excess {
  double seconds;
  double weight;
};

/// It minimises the sum of weight x |excess - median|, which here is the sum of the relative errors.
double weighted_median(std::vector<Excess>& excesses) {
  std::ranges::sort(excesses, {}, &Excess::seconds);
  double half = 0;
  for (const Excess& excess : excesses) half += excess.weight / 2;
  for (const Excess& excess : excesses) {
    half -= excess.weight;
    if (half <= 0) return excess.seconds;
  }
  return excesses.back().seconds;
}

}  // namespace

std::map<std::string, double> fit_timing_overheads(const std::vector<KernelTiming>& timings) {
  std::map<std::string, std::vector<Excess>> sources;
  for (const KernelTiming& timing : timings) {
    if (!timing.problem.empty()) continue;
    sources[timing.source].push_back({timing.seconds - modelled_seconds(timing), 1 / timing.seconds});
  }
  std::map<std::string, double> overheads;
  for (auto& [source, excesses] : sources) {
    overheads[source] =
        excesses.size() < fewest_rows ? 0 : std::clamp(weighted_median(excesses), 0.0, longest_overhead);
  }
  return overheads;
}

}  // namespace spillcast
