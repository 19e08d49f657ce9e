#pragma once

#include <string>
#include <vector>

#include "api/sweep.hpp"
#include "sim/scenario/entries.hpp"

namespace spillcast {

/// With each key once and in its own spelling. Throws bad input for no keys, no values, or more than `limit`
/// points.
std::vector<Variation> checked_variations(const std::vector<Variation>& typed, std::int64_t limit);

std::size_t point_count(const std::vector<Variation>& vary);
/// The place of each of a point's values in its variation.
std::vector<std::size_t> places_of(std::size_t point, const std::vector<Variation>& vary);

/// The scenarios of a sweep. Files and this computer are read once. Any thread may ask for a point.
class SweepGrid {
 public:
  SweepGrid(const Question& question, std::vector<Variation> vary);

  const std::vector<Variation>& vary() const { return vary_; }
  const std::vector<std::string>& warnings() const { return warnings_; }
  Scenario scenario(std::size_t point) const;

 private:
  void read_machines(const std::string& scenario_file);
  void drop_overrides();

  std::vector<Variation> vary_;
  /// The file and the flags: once, or once for each machine.
  std::vector<Entries> bases_;
  std::vector<KeyValue> detected_;
  std::vector<std::string> warnings_;
};

}  // namespace spillcast
