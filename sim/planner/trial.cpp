#include "sim/planner/trial.hpp"

#include <algorithm>
#include <utility>

#include "base/bisect.hpp"
#include "base/error.hpp"
#include "sim/schedule/footprint.hpp"

namespace spillcast::planner {
namespace {

/// Setting a trial up takes about as long as this many steps, so that even failures use the effort up.
constexpr std::int64_t overhead_steps = 200;

/// False where the point is bad input.
bool makes_sense(const std::function<bool()>& work) {
  try {
    return work();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::bad_input && error.kind() != ErrorKind::does_not_fit) throw;
    return false;
  }
}

/// A value that fits, and a higher one that does not.
using Bracket = std::pair<std::int64_t, std::int64_t>;
using FitsAt = std::function<bool(std::int64_t)>;

/// Like plans fill alike, so it looks ever further from `guess`. Empty if nothing below that fits.
std::optional<Bracket> bracket_near(std::int64_t guess, std::int64_t failing, const FitsAt& fits_at) {
  if (guess >= failing) return {};
  if (fits_at(guess)) {
    std::int64_t stride = 1;
    for (; guess + stride < failing && fits_at(guess + stride); stride *= 2) guess += stride;
    return Bracket{guess, std::min(guess + stride, failing)};
  }
  for (std::int64_t stride = 1; stride <= guess; guess -= stride, stride *= 2) {
    if (fits_at(guess - stride)) return Bracket{guess - stride, guess};
  }
  return {};
}

/// The lowest values may not fit either, as they crowd a slower memory, so it looks down from the top.
Bracket bracket_below(std::int64_t failing, const FitsAt& fits_at) {
  if (fits_at(0)) return {0, failing};
  const std::int64_t stride = ceil_div(failing + 1, 8);
  std::int64_t fitting = failing - stride;
  for (; fitting > 0 && !fits_at(fitting); fitting -= stride) failing = fitting;
  return fitting > 0 ? Bracket{fitting, failing} : Bracket{};
}

std::int64_t highest_that_fits(std::int64_t top, std::int64_t guess, const FitsAt& fits_at) {
  if (fits_at(top)) return top;
  const std::optional<Bracket> near = bracket_near(guess, top, fits_at);
  const auto [fitting, failing] = near ? *near : bracket_below(top, fits_at);
  return last_passing(fitting, failing, fits_at);
}

}  // namespace

Trial try_point(const Kind& kind, Point point, Bytes margin, const Point* like) {
  Trial trial{.steps = overhead_steps};
  for (std::size_t knob = 0; knob < point.size(); ++knob) {
    if (!kind.knobs[knob].fills) continue;
    const std::int64_t top = kind.knobs[knob].values - 1;
    point[knob] = highest_that_fits(top, like != nullptr ? (*like)[knob] : top, [&](std::int64_t value) {
      point[knob] = value;
      return makes_sense([&] { return kind.fits(point); });
    });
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
    trial.found = {std::move(name), std::move(*situation), std::move(result), cost, point,
                   kind.name,       kind.yardstick};
    return true;
  });
  return trial;
}

}  // namespace spillcast::planner
