#include "sim/events/simulate.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/parallel.hpp"
#include "sim/events/phase_run.hpp"
#include "sim/schedule/footprint.hpp"
#include "sim/schedule/ranks.hpp"

namespace spillcast {
namespace {

/// Sampling stops once doubling the samples moves the total by less than this share.
constexpr double tolerance = 0.002;
constexpr std::size_t most_samples = 40;

std::vector<std::int64_t> sorted_once(std::vector<std::int64_t> samples) {
  std::ranges::sort(samples);
  samples.erase(std::unique(samples.begin(), samples.end()), samples.end());
  return samples;
}

/// The first iteration fills the pipeline and the second is steady. Where a sliding window fills, the line
/// bends.
std::vector<std::int64_t> first_samples(const Schedule& schedule, const Phase& phase) {
  const std::int64_t last = phase.iterations - 1;
  std::vector<std::int64_t> samples{0, std::min<std::int64_t>(1, last), last};
  for (const Operation& operation : schedule.graph->operations) {
    const std::int64_t full = (operation.attributes.window - phase.first_position) / phase.tokens;
    if (!schedule.training && full > 1 && full < last && full != samples.back()) samples.push_back(full);
  }
  return sorted_once(std::move(samples));
}

bool copies_cache(const Schedule& schedule, const Phase& phase) {
  return std::ranges::any_of(phase.steps, [&](const Step& step) {
    return step.kind == StepKind::copy &&
           schedule.graph->tensors[phase.reads(step)[0].tensor].role == Role::kv;
  });
}

/// Whether so much of the spilled cache can be in transit at once that copies which run ahead matter.
bool cache_runs_far_ahead(const Schedule& schedule) {
  constexpr Bytes negligible = 200;
  Bytes spilled = 0;
  Bytes in_transit = 0;
  for (const Buffer& buffer : schedule.buffers) {
    if (buffer.role != Role::kv) continue;
    if (buffer.use != BufferUse::home) {
      in_transit = std::max(in_transit, buffer.bytes);
    } else if (schedule.memories[buffer.memory].tier != schedule.memories.front().tier) {
      spilled += buffer.bytes;
    }
  }
  return in_transit == 0 || in_transit > spilled / negligible;
}

/// Where copies grow with the cache, those that run ahead reach into the iteration before. A sample is then
/// true only between its real neighbours.
std::vector<std::int64_t> with_neighbours(const Schedule& schedule, const Phase& phase,
                                          const std::vector<std::int64_t>& samples) {
  if (!copies_cache(schedule, phase) || !cache_runs_far_ahead(schedule)) return samples;
  std::vector<std::int64_t> wider;
  for (const std::int64_t sample : samples) {
    for (const int offset : {-1, 0, 1})
      wider.push_back(std::clamp<std::int64_t>(sample + offset, 0, phase.iterations - 1));
  }
  return sorted_once(std::move(wider));
}

std::vector<std::int64_t> with_midpoints(const std::vector<std::int64_t>& samples) {
  std::vector<std::int64_t> finer{samples.front()};
  for (std::size_t index = 1; index < samples.size(); ++index) {
    if (samples[index] - finer.back() > 1) finer.push_back(std::midpoint(finer.back(), samples[index]));
    finer.push_back(samples[index]);
  }
  return finer;
}

const Account& account_of(const PhaseRun& run, const std::vector<std::int64_t>& simulated,
                          std::int64_t iteration) {
  return run.iterations[std::ranges::lower_bound(simulated, iteration) - simulated.begin()];
}

/// The sum over every iteration, taking those between two of `used` to lie on the line that joins them.
Account integrate(const PhaseRun& run, const std::vector<std::int64_t>& simulated,
                  const std::vector<std::int64_t>& used) {
  Account total;
  for (std::size_t index = 0; index < used.size(); ++index) {
    const std::int64_t before = index == 0 ? 0 : used[index] - used[index - 1] - 1;
    const std::int64_t after = index + 1 == used.size() ? 0 : used[index + 1] - used[index] - 1;
    total.add(account_of(run, simulated, used[index]), 1 + static_cast<double>(before + after) / 2);
  }
  return total;
}

/// The most that the lines could be off by, since an iteration takes no less than the one before.
double widest_error(const PhaseRun& run, const std::vector<std::int64_t>& simulated,
                    const std::vector<std::int64_t>& used) {
  double error = 0;
  for (std::size_t index = 1; index < used.size(); ++index) {
    const double rise =
        account_of(run, simulated, used[index]).seconds - account_of(run, simulated, used[index - 1]).seconds;
    error += std::abs(rise) * static_cast<double>(used[index] - used[index - 1] - 1) / 2;
  }
  return error;
}

PhaseTiming simulate_phase(const Schedule& schedule, const Machine& machine, std::int32_t index) {
  const Phase& phase = schedule.phases[index];
  std::vector<std::int64_t> coarse;
  std::vector<std::int64_t> fine = first_samples(schedule, phase);
  // A streamed cache takes more than one iteration to settle, so its ends alone prove nothing.
  if (copies_cache(schedule, phase)) fine = with_midpoints(coarse = fine);
  for (;; fine = with_midpoints(coarse)) {
    const std::vector<std::int64_t> simulated = with_neighbours(schedule, phase, fine);
    PhaseRun run = run_phase(schedule, machine, index, simulated, phase.iterations > 1 ? 1 : 0, 1);
    const Account total = integrate(run, simulated, fine);
    const double change = coarse.empty()
                              ? widest_error(run, simulated, fine)
                              : std::abs(total.seconds - integrate(run, simulated, coarse).seconds);
    const bool affordable =
        fine.size() < most_samples && std::ssize(simulated) * std::ssize(phase.steps) < max_steps;
    if (change <= tolerance * total.seconds || std::ssize(fine) == phase.iterations || !affordable) {
      return {total, std::move(run.steps)};
    }
    coarse = std::move(fine);
  }
}

}  // namespace

std::vector<PhaseTiming> simulate(const Schedule& schedule, const Machine& machine) {
  constexpr std::size_t steps_worth_a_thread = 10'000;
  std::vector<PhaseTiming> timings(schedule.phases.size());
  const auto time_phase = [&](std::size_t index) {
    timings[index] = simulate_phase(schedule, machine, static_cast<std::int32_t>(index));
    Account& total = timings[index].total;
    total.add(Account(total), static_cast<double>(schedule.execution.rounds - 1));
  };
  if (!timings.empty() && schedule.phases.front().steps.size() >= steps_worth_a_thread) {
    for_each_index(timings.size(), time_phase);
  } else {
    for (std::size_t index = 0; index < timings.size(); ++index) time_phase(index);
  }
  return timings;
}

Unrolled simulate_unrolled(const Schedule& schedule, const Machine& machine, std::int64_t step_limit) {
  const std::vector<std::int64_t> traced = traced_iterations(schedule, step_limit);
  Unrolled unrolled;
  double phase_start = 0;
  for (std::int32_t index = 0; index < std::ssize(schedule.phases) && !unrolled.truncated; ++index) {
    const Phase& phase = schedule.phases[index];
    std::vector<std::int64_t> iterations(traced[index]);
    std::iota(iterations.begin(), iterations.end(), 0);
    unrolled.truncated = std::ssize(iterations) < phase.iterations;
    const PhaseRun run = run_phase(schedule, machine, index, iterations, 0, iterations.size());
    for (StepRecord step : run.steps) {
      step.start += phase_start;
      step.end += phase_start;
      unrolled.steps.push_back(step);
    }
    for (const Account& iteration : run.iterations) phase_start += iteration.seconds;
  }
  unrolled.truncated |= schedule.execution.rounds > 1;
  return unrolled;
}

double load_seconds(const Schedule& schedule, const Machine& machine) {
  const Execution& execution = schedule.execution;
  const std::vector<Footprint> held = footprints(schedule);
  // Each machine reads its own disk.
  std::vector<double> seconds(hosts_in(schedule));
  for (const Buffer& buffer : schedule.buffers) {
    const Memory& memory = schedule.memories[buffer.memory];
    if (buffer.use != BufferUse::home || memory.tier == Tier::disk) continue;
    const double copies = execution.rank_weights == RankWeights::own ? execution.ranks : 1;
    const double bytes =
        pages_to_disk(buffer.backing)
            ? static_cast<double>(held[buffer.memory].roles[static_cast<std::size_t>(buffer.role)])
            : copies * static_cast<double>(buffer.bytes);
    double& of_host = seconds[host_of(execution, Place{memory.tier, memory.device})];
    if (buffer.role == Role::weight || buffer.role == Role::expert) {
      const double link_rate = memory.tier == Tier::gpu
                                   ? copies * card_of(execution, machine, memory.device).link.h2d_bytes_per_s
                                   : HUGE_VAL;
      of_host += bytes / std::min(machine.disk.read_bytes_per_s, link_rate);
    }
    if (memory.tier == Tier::ram && schedule.memories.front().tier == Tier::gpu &&
        is_pinned(buffer.backing)) {
      of_host += bytes * machine.driver.pin_s_per_byte;
    }
  }
  return std::ranges::max(seconds);
}

}  // namespace spillcast
