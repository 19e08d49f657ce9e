#include "sim/planner/dials.hpp"

#include <algorithm>
#include <bit>

namespace spillcast::planner {

Dial<std::int64_t> add_counts(Kind& kind, std::vector<std::int64_t> counts, std::int64_t start) {
  const std::int64_t within = std::ranges::upper_bound(counts, start) - counts.begin();
  return add_dial(kind, std::move(counts), std::max<std::int64_t>(within - 1, 0));
}

std::size_t add_fill(Kind& kind, std::int64_t most) {
  kind.knobs.push_back({most + 1, 0, true});
  return kind.knobs.size() - 1;
}

Point start_of(const Kind& kind) {
  Point point(kind.knobs.size());
  std::ranges::transform(kind.knobs, point.begin(), &Knob::start);
  return point;
}

std::vector<std::int64_t> round_counts(std::int64_t most, std::uint64_t per_octave) {
  std::vector<std::int64_t> counts;
  for (std::uint64_t count = 1; count <= static_cast<std::uint64_t>(most);
       count += std::max<std::uint64_t>(1, std::bit_floor(count) / per_octave))
    counts.push_back(static_cast<std::int64_t>(count));
  return counts;
}

std::vector<std::int64_t> rising_counts(std::int64_t most, std::int64_t unit) {
  std::vector<std::int64_t> counts = round_counts(std::max<std::int64_t>(most / unit, 1), 2);
  for (std::int64_t& count : counts) count *= unit;
  return counts;
}

Dial<std::int64_t> add_batch(Kind& kind, const Job& job, const Aims& aims, std::int64_t most,
                             std::int64_t unit) {
  return add_dial(kind, aims.throughput ? rising_counts(most, unit) : std::vector{job.batch});
}

}  // namespace spillcast::planner
