#pragma once

#include "sim/planner/space.hpp"

namespace spillcast::planner {

/// The values behind a knob.
template <class T>
struct Dial {
  std::size_t knob = 0;
  std::vector<T> values;

  T operator()(const Point& point) const { return values[point[knob]]; }
};

template <class T>
Dial<T> add_dial(Kind& kind, std::vector<T> values, std::int64_t start = 0) {
  kind.knobs.push_back({std::ssize(values), start});
  return {kind.knobs.size() - 1, std::move(values)};
}

/// Of rising counts. It starts at the largest that is within `start`.
Dial<std::int64_t> add_counts(Kind& kind, std::vector<std::int64_t> counts, std::int64_t start);

/// A knob that fills, from 0 to `most`. Returns its index.
std::size_t add_fill(Kind& kind, std::int64_t most);

/// Every knob at its start.
Point start_of(const Kind& kind);

/// Every count below 2 * `per_octave`, and then that many in each doubling, up to `most`.
std::vector<std::int64_t> round_counts(std::int64_t most, std::uint64_t per_octave);

/// 1, 2, 3, 4, 6, 8, 12... up to `most`, each times `unit`.
std::vector<std::int64_t> rising_counts(std::int64_t most, std::int64_t unit = 1);

/// The job's own batch, or for throughput multiples of `unit` up to `most`. It starts at the smallest.
Dial<std::int64_t> add_batch(Kind& kind, const Job& job, const Aims& aims, std::int64_t most,
                             std::int64_t unit = 1);

}  // namespace spillcast::planner
