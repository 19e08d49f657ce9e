#include "api/detail/plan_reasons.hpp"

#include <fmt/format.h>

#include "sim/forecast/figures.hpp"

namespace spillcast {
namespace {

/// Closer than this, two plans are called equal.
constexpr double same_speed = 1.01;

std::string_view time_on(Resource resource) {
  switch (resource) {
    case Resource::gpu_compute: return "the GPU's arithmetic";
    case Resource::gpu_memory: return "reading GPU memory";
    case Resource::link: return "waiting for the link";
    case Resource::ram: return "reading RAM";
    case Resource::cpu_compute: return "the CPU's arithmetic";
    case Resource::disk: return "waiting for the disk";
    case Resource::launch: return "starting kernels and copies";
    default: return "waiting for the network";
  }
}

/// The critical path, for each sequence.
ResourceSeconds path_of(const planner::Found& plan) {
  ResourceSeconds path;
  path.add(plan.forecast.total().critical, 1 / static_cast<double>(plan.situation.scenario.job.batch));
  return path;
}

/// The resource on which `slower` loses most against `faster`.
Resource greatest_loss(const planner::Found& slower, const planner::Found& faster) {
  Account loss{.critical = path_of(slower)};
  loss.critical.add(path_of(faster), -1);
  return bottleneck_of(loss);
}

std::string factor_text(double ratio, std::string_view comparative, std::string_view positive) {
  if (ratio < 1.5) return fmt::format("{:.0f}% {}", 100 * (ratio - 1), comparative);
  return fmt::format("{:.{}f} times as {}", ratio, ratio < 10 ? 1 : 0, positive);
}

}  // namespace

std::string why_best(const planner::Found& best, const planner::Found* runner_up) {
  if (runner_up == nullptr) return "No other kind of plan is worth trying here.";
  const planner::Found& next = *runner_up;
  if (next.cost < same_speed * best.cost) return "It is as fast as the next kind of plan, to within 1%.";
  return fmt::format(
      "It is {} {} the next kind of plan, which spends more time {}{}.",
      factor_text(next.cost / best.cost, "faster", "fast"), next.cost < 1.5 * best.cost ? "than" : "as",
      time_on(greatest_loss(next, best)).starts_with("the") ? "on " : "", time_on(greatest_loss(next, best)));
}

std::string why_slower(const planner::Found& plan, const planner::Found& best) {
  if (plan.cost < same_speed * best.cost) return "It is as fast as the best, to within 1%.";
  const Resource resource = greatest_loss(plan, best);
  return fmt::format("It takes {}: {:.0f}% of its time goes to {}, against {:.0f}% of the best plan's.",
                     factor_text(plan.cost / best.cost, "longer", "long"),
                     100 * path_of(plan)[resource] / plan.cost, time_on(resource),
                     100 * path_of(best)[resource] / best.cost);
}

}  // namespace spillcast
