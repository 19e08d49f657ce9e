#pragma once

#include <algorithm>
#include <vector>

namespace spillcast {

struct Weighted {
  double value = 0;
  double weight = 0;
};

/// The least value that half the weight does not pass. It minimises the weighted sum of distances. `samples`
/// must not be empty.
inline double weighted_median(std::vector<Weighted> samples) {
  std::ranges::sort(samples, {}, &Weighted::value);
  double half = 0;
  for (const Weighted& sample : samples) half += sample.weight / 2;
  for (const Weighted& sample : samples) {
    half -= sample.weight;
    if (half <= 0) return sample.value;
  }
  return samples.back().value;
}

}  // namespace spillcast
