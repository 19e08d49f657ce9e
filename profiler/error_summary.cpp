#include "profiler/error_summary.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

namespace spillcast {

double quantile(std::vector<double> values, double share) {
  if (values.empty()) return std::numeric_limits<double>::quiet_NaN();
  std::sort(values.begin(), values.end());
  const double place = share * static_cast<double>(values.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)], place - std::floor(place));
}

ErrorSummary summarise_errors(const std::vector<GroupedError>& errors) {
  std::vector<double> all;
  std::map<std::string, std::vector<double>> groups;
  for (const auto& [group, error] : errors) {
    all.push_back(error);
    groups[group].push_back(error);
  }
  std::vector<double> medians;
  medians.reserve(groups.size());
  for (const auto& [group, members] : groups) medians.push_back(quantile(members, 0.5));
  return {.median = quantile(medians, 0.5), .row_median = quantile(all, 0.5), .p90 = quantile(all, 0.9)};
}

}  // namespace spillcast
