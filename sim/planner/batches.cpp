#include "sim/planner/batches.hpp"

#include <algorithm>

#include "sim/planner/dials.hpp"

namespace spillcast::planner {
namespace {

/// Past this many, more slices gain little and are slow to schedule.
constexpr std::int64_t most_slices_for_throughput = 64;
/// A large model gets fewer, so that a pass has at most about this many kernels.
constexpr std::int64_t most_kernels = 24'000;
constexpr std::int64_t growth_steps = 32;
constexpr std::int64_t trim_steps = 8;

/// The largest first: equal slices, and round sizes, which suit the kernels' tiles.
std::vector<std::int64_t> slice_sizes(std::int64_t sequences) {
  std::vector<std::int64_t> sizes = round_counts(sequences, 8);
  for (const std::int64_t count : round_counts(sequences, 8)) sizes.push_back(ceil_div(sequences, count));
  std::ranges::sort(sizes, std::greater{});
  sizes.erase(std::unique(sizes.begin(), sizes.end()), sizes.end());
  return sizes;
}

}  // namespace

Batches::Batches(const Situation& situation, const Aims& aims)
    : throughput_(aims.throughput),
      sequences_(situation.scenario.job.batch),
      most_slices_(
          std::max<std::int64_t>(1, max_steps / (4 * std::ssize(situation.model->graph.operations)))) {
  const std::int64_t kept = aims.keeps("plan.slice") ? situation.scenario.plan.slice.value_or(0) : 0;
  if (throughput_) {
    const std::int64_t most_counts = std::clamp<std::int64_t>(
        most_kernels / std::ssize(situation.model->graph.operations), 8, most_slices_for_throughput);
    counts_ = round_counts(aims.keeps("plan.slice") && kept == 0 ? 1 : most_counts, 2);
    sizes_ = kept > 0 ? std::vector{kept} : round_counts(largest_batch, 4);
  } else {
    sizes_ = aims.keeps("plan.slice") ? std::vector{kept > 0 ? kept : sequences_} : slice_sizes(sequences_);
  }
}

std::vector<Knob> Batches::knobs() const {
  if (!throughput_) return {{std::ssize(sizes_)}, {}, {}, {}};
  return {{std::ssize(counts_)},
          {std::ssize(sizes_)},
          {.values = sizes_.size() > 1 ? growth_steps : 1, .fine = true},
          {.values = trim_steps, .fine = true}};
}

std::optional<Batch> Batches::at(const Point& point) const {
  if (!throughput_) {
    if (ceil_div(sequences_, sizes_[point[0]]) > most_slices_) return {};
    return Batch{sequences_, sizes_[point[0]]};
  }
  // A fine knob turns by whole sequences, so those of its steps that change nothing are left out.
  const auto part = [](std::int64_t whole, std::int64_t step,
                       std::int64_t steps) -> std::optional<std::int64_t> {
    if (step > 0 && whole * step / steps == whole * (step - 1) / steps) return {};
    return whole * step / steps;
  };
  const std::int64_t count = counts_[point[0]];
  const std::int64_t round = sizes_[point[1]];
  const std::optional<std::int64_t> growth =
      part(point[1] + 1 < std::ssize(sizes_) ? sizes_[point[1] + 1] - round : 0, point[2], growth_steps);
  if (!growth) return {};
  const std::int64_t size = round + *growth;
  const std::optional<std::int64_t> trim = part(count > 1 ? size : 0, point[3], trim_steps);
  if (!trim || count > most_slices_ || count * size - *trim > largest_batch) return {};
  return Batch{count * size - *trim, size};
}

}  // namespace spillcast::planner
