#pragma once

#include <string>
#include <vector>

namespace spillcast {

/// One prediction's |predicted / measured - 1|, and the GPU or publication that it belongs to.
struct GroupedError {
  std::string group;
  double error = 0;
};

struct ErrorSummary {
  /// The median of the groups' medians, so that a group with many rows counts no more than another.
  double median = 0;
  double row_median = 0;
  /// Over all rows.
  double p90 = 0;
};

/// Interpolates between the two nearest values. Not a number if there are none.
double quantile(std::vector<double> values, double share);

ErrorSummary summarise_errors(const std::vector<GroupedError>& errors);

}  // namespace spillcast
