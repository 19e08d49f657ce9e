#include "sim/planner/trial.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace spillcast::planner {
namespace {

/// Setting a trial up takes about as long as this many steps, so that even failures use the effort up.
constexpr std::int64_t overhead_steps = 200;

std::int64_t steps_of(const Schedule& schedule) {
  std::int64_t steps = 0;
  for (const Phase& phase : schedule.phases) steps += std::ssize(phase.steps);
  return steps;
}

/// False where the point is bad input.
bool makes_sense(const std::function<bool()>& work) {
  try {
    return work();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::bad_input && error.kind() != ErrorKind::does_not_fit) throw;
    return false;
  }
}

bool point_fits(const Kind& kind, const Point& point, Bytes margin, std::int64_t& steps) {
  return makes_sense([&] {
    if (kind.fits) return kind.fits(point);
    const std::optional<Situation> situation = kind.situation(point);
    if (!situation) return false;
    const std::optional<Engine> engine = situation->engine();
    if (!engine) return forecast_fits(*situation);
    const EngineRun run = engine->run(situation->engine_request());
    steps += steps_of(run.schedule) / 2;
    return run.refusal.empty() && leaves_free(run.schedule, margin);
  });
}

/// The lowest values may not fit either, as they crowd a slower memory, so it looks down from the top.
void raise(Point& point, std::size_t knob, std::int64_t values, const std::function<bool()>& fits) {
  const auto fits_at = [&](std::int64_t value) {
    point[knob] = value;
    return fits();
  };
  if (fits_at(values - 1)) return;
  std::int64_t fitting = 0;
  std::int64_t failing = values - 1;
  if (!fits_at(0)) {
    const std::int64_t stride = ceil_div(values, 8);
    for (fitting = failing - stride; fitting > 0 && !fits_at(fitting); fitting -= stride) failing = fitting;
    if (fitting <= 0) failing = fitting = 0;
  }
  while (failing - fitting > 1) {
    const std::int64_t middle = fitting + (failing - fitting) / 2;
    (fits_at(middle) ? fitting : failing) = middle;
  }
  point[knob] = fitting;
}

}  // namespace

Trial try_point(const Kind& kind, Point point, Bytes margin) {
  Trial trial{.steps = overhead_steps};
  for (std::size_t knob = 0; knob < point.size(); ++knob) {
    if (!kind.knobs[knob].fills) continue;
    raise(point, knob, kind.knobs[knob].values, [&] { return point_fits(kind, point, margin, trial.steps); });
  }
  makes_sense([&] {
    std::optional<Situation> situation = kind.situation(point);
    if (!situation) return false;
    Forecast result = forecast(*situation);
    // `auto` is settled by a schedule for each pair of sides.
    const bool automatic = situation->scenario.plan.spilled_compute == ComputeSide::automatic;
    trial.steps += steps_of(result.schedule) * (automatic ? 4 : 1);
    if (!result.fits || !leaves_free(result.schedule, margin)) return false;
    const double cost = cost_of(*situation, result);
    std::string name = kind.title ? kind.title(*situation, result) : kind.name;
    trial.found = {std::move(name), std::move(*situation), std::move(result), cost, point, kind.name};
    return true;
  });
  return trial;
}

}  // namespace spillcast::planner
