#pragma once

#include "sim/planner/space.hpp"

namespace spillcast::planner {

inline constexpr std::int64_t largest_batch = 4096;

/// The batches and slices that a search may choose from, as four knobs.
class Batches {
 public:
  Batches(const Situation& situation, const Aims& aims);

  static constexpr std::size_t knob_count = 4;
  /// The number of slices and their size; then two fine ones, which add to the size and shorten the last
  /// slice.
  std::vector<Knob> knobs() const;
  /// Of a point that starts with those knobs. Empty where it repeats another or passes a limit.
  std::optional<Batch> at(const Point& point) const;

 private:
  bool throughput_;
  std::int64_t sequences_;
  std::int64_t most_slices_;
  /// Only for throughput; for latency the batch is given, and the size of a slice says it all.
  std::vector<std::int64_t> counts_;
  std::vector<std::int64_t> sizes_;
};

}  // namespace spillcast::planner
