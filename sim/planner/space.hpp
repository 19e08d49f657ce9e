#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "sim/forecast/forecast.hpp"

namespace spillcast::planner {

/// What a search is for.
struct Aims {
  /// The batch is chosen too. Either way the cost of a plan is its seconds for each sequence.
  bool throughput = false;
  /// Left free on each GPU and in RAM. Empty is `default_margin`.
  std::optional<Bytes> margin;
  /// Keys such as "plan.prefetch" that stay as the scenario has them.
  std::vector<std::string> kept;

  bool keeps(std::string_view key) const;
};

/// One thing that can be varied, by an index from 0 to `values - 1`. Neighbours should give like plans.
struct Knob {
  std::int64_t values = 1;
  /// Where a kind with no bound is first tried.
  std::int64_t start = 0;
  /// Higher is faster, until it no longer fits: layers on the GPU, say. The search does not walk such a knob.
  /// It sets all of them to 0, and then raises each in turn to the highest value that fits.
  bool fills = false;
  /// In a kind with a bound, it stays at 0 except beside good points, which keeps the grid small.
  bool fine = false;
};

/// An index for each knob.
using Point = std::vector<std::int64_t>;

/// Plans that work the same way and differ only in degree. The best of each kind is offered to the user.
/// Its functions are called from several threads at once.
struct Kind {
  /// "Stream the spilled weights to the GPU"
  std::string name;
  std::vector<Knob> knobs;
  /// Empty where the point makes no sense. Bad input, thrown here or by its forecast, counts the same.
  std::function<std::optional<Situation>(const Point&)> situation;
  /// Needed with knobs that fill. Whether the point fits, margin included: cheaper than simulating it.
  std::function<bool(const Point&)> fits;
  /// Optional. No more than the point's simulated cost, and infinite if it cannot fit or repeats another
  /// point. With a bound, every point is bounded, with its filling knobs at 0, so it should take
  /// microseconds. Without, the search climbs from the knobs' starts, one knob at a time.
  std::function<double(const Point&)> bound;
  /// Optional. A better name for one plan. Of plans with the same name, only the fastest is offered.
  std::function<std::string(const Situation&, const Forecast&)> title;
  /// Whether it is worth a simulation, as an alternative, even where its bound shows that it cannot win.
  bool offered = true;
  /// Its best plan is shown for comparison, however it ranks.
  bool yardstick = false;
};

/// All the ways to run one job that a search may choose from.
struct Space {
  /// Of two plans that cost the same, that of the earlier kind wins.
  std::vector<Kind> kinds;
  /// The search refuses a plan that leaves less free. 0 where the plans see to that themselves.
  Bytes margin = 0;
};

/// A kind with one plan, such as the user's own. It is always simulated.
Kind single_plan(std::string name, Situation situation);

/// Rules out every point whose bound reaches `ceiling`. Kinds with no bound stay as they are.
void rule_out_from(double ceiling, Space& space);

/// Room for what no model of memory sees, such as a desktop that grows. None within an executor's budget,
/// which is exact.
Bytes default_margin(const Machine& machine);

/// That of the aims, or else of the scenario's plan, or else the default.
Bytes margin_of(const Situation& situation, const Aims& aims);

/// Whether the schedule fits with `margin` free on each GPU and in RAM. Pages that come and go count as free.
bool leaves_free(const Schedule& schedule, Bytes margin);

/// Seconds for each sequence.
double cost_of(const Situation& situation, const Forecast& forecast);

}  // namespace spillcast::planner
