#include "sim/forecast/ranges.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace spillcast {
namespace {

/// How far a default could be from the real part, as a logarithm, for each resource that it bears on. These
/// are judged from the parts that are sold, not fitted.
ResourceSeconds doubt_of(Aspect aspect) {
  ResourceSeconds doubt;
  switch (aspect) {
    // Another card could be twice or half as fast.
    case Aspect::gpu: doubt[Resource::gpu_compute] = doubt[Resource::gpu_memory] = 0.7; break;
    // Most cards sit in a slot that gives them their own link.
    case Aspect::link: doubt[Resource::link] = 0.15; break;
    // Speed grades for one socket span about a third either way.
    case Aspect::ram_rate: doubt[Resource::ram] = 0.3; break;
    case Aspect::cpu: doubt[Resource::cpu_compute] = 0.6; break;
    // One generation of NVMe either way.
    case Aspect::disk_read: doubt[Resource::disk] = 0.7; break;
    // Ethernet's grades lie a factor of 2.5 to 4 apart.
    case Aspect::network: doubt[Resource::network] = 1; break;
    default: break;
  }
  return doubt;
}

/// Each resource's figure, weighted by its share of the critical path.
double weighted(const ResourceSeconds& figures, const Account& account) {
  double sum = 0;
  for (std::size_t index = 0; index < resource_count; ++index) {
    sum += figures.values[index] * account.critical.values[index];
  }
  return account.seconds > 0 ? sum / account.seconds : 0;
}

/// The network's time is its rate's as far as it is busy, and otherwise its latency's.
double doubt_in(const MachineDefault& taken, const Account& account) {
  const double doubt = weighted(doubt_of(taken.aspect), account);
  if (taken.aspect != Aspect::network || doubt == 0) return doubt;
  const double busy = std::min(1.0, account.busy[Resource::network] / account.critical[Resource::network]);
  return doubt * (taken.key == "machine.network" ? busy : 1 - busy);
}

/// No run of several machines was scored, nor any inference that a plan splits.
bool is_unscored_split(const Situation& situation) {
  const Scenario& scenario = situation.scenario;
  const Engine* engine = situation.engine();
  const bool splits = engine == nullptr || engine->splits_unscored;
  return scenario.machine.nodes > 1 ||
         (splits && scenario.machine.gpus() > 1 && scenario.job.kind != JobKind::train);
}

double least_scatter(const Situation& situation, const Scatter& scatter) {
  if (is_unscored_split(situation)) return scatter.unvalidated;
  if (!situation.scenario.engine.name) return 0;
  const int machines = evidence_for(situation.scenario).machines;
  return machines == 0 ? scatter.unvalidated : machines == 1 ? scatter.one_machine : 0;
}

/// The measurement that stands in for the model of the resource with most of the scatter.
MissingFact measurement_for(const Situation& situation, const Account& total) {
  struct Probe {
    Resource resource;
    const char* key;
    const char* fact;
  };
  const Probe* best = nullptr;
  constexpr std::array<Probe, 3> probes{
      {{Resource::link, "machine.link_h2d", "the link's measured copy rate"},
       {Resource::ram, "machine.ram_bandwidth", "RAM's measured read rate"},
       {Resource::disk, "machine.disk_read", "the disk's measured read rate"}}};
  for (const Probe& probe : probes) {
    const bool limits = total.critical[probe.resource] > total.seconds / 2;
    if (limits && !situation.scenario.given(probe.key)) best = &probe;
  }
  if (best != nullptr) return {best->key, fmt::format("{} ({}).", best->fact, best->key)};
  if (situation.scenario.given("machine.profile")) return {};
  const Engine* engine = situation.engine();
  const std::string_view output = engine != nullptr ? engine->benchmark_output : "";
  return {"machine.profile",
          fmt::format("a profile of the machine from `spillcast calibrate{}{}` (machine.profile).",
                      output.empty() ? "" : " --from ", output)};
}

std::string_view fact_for(const MachineDefault& taken) {
  switch (taken.aspect) {
    case Aspect::gpu: return "which GPU it is";
    case Aspect::link: return "the slot's generation and width";
    case Aspect::ram_rate:
      return taken.key == "machine.ram_channels" ? "the number of RAM channels" : "the RAM's kind and speed";
    case Aspect::cpu: return "the CPU's cores, instruction set and clock";
    case Aspect::network:
      return taken.key == "machine.network" ? "the network's rate" : "the network's latency";
    default: return "the disk's read rate";
  }
}

}  // namespace

std::string_view engine_name(const Scenario& scenario) {
  return scenario.engine.name ? scenario.engine.name->text : std::string_view();
}

Evidence evidence_for(const Scenario& scenario) {
  const std::string_view unnamed = scenario.job.kind == JobKind::train ? "training" : "plan";
  const std::string_view name = engine_name(scenario).empty() ? unnamed : engine_name(scenario);
  const auto found = std::ranges::find(fitted_evidence(), name, &Evidence::engine);
  return found == fitted_evidence().end() ? Evidence{name} : *found;
}

double spread_of(const Account& account, const Situation& situation, const Scatter& scatter) {
  double error = std::max(weighted(scatter.time, account), least_scatter(situation, scatter));
  // The model's error and each default's are independent.
  for (const MachineDefault& taken : situation.built.defaults) {
    error = std::hypot(error, doubt_in(taken, account));
  }
  return std::exp(error);
}

std::string range_basis(const Situation& situation) {
  const auto [name, rows, machines] = evidence_for(situation.scenario);
  if (is_unscored_split(situation))
    return "No published run of such a split was scored, so the ranges are the widest.";
  if (name == "plan" || (name == "training" && situation.machine().gpus.empty())) {
    return "A plan is no published program, so its ranges are borrowed from the errors on engines' runs that "
           "the same resources limit.";
  }
  if (machines == 0) {
    return fmt::format("{} is unvalidated: no published run of it was scored, so its ranges are the widest.",
                       name);
  }
  if (machines == 1) {
    return fmt::format("{} was scored on {} run{} of only one machine, so its ranges are wide.", name, rows,
                       rows == 1 ? "" : "s");
  }
  return fmt::format("Ranges come from errors on unseen machines; {} was scored on {} runs of {} machines.",
                     name, rows, machines);
}

MissingFact most_useful_fact(const Situation& situation, const Account& total) {
  constexpr double notable_doubt = 0.03;
  const std::vector<MachineDefault>& defaults = situation.built.defaults;
  const auto doubt = [&](const MachineDefault& taken) { return doubt_in(taken, total); };
  const auto worst = std::ranges::max_element(defaults, {}, doubt);
  if (worst == defaults.end() || doubt(*worst) < notable_doubt) return measurement_for(situation, total);
  return {worst->key, fmt::format("{} ({}).", fact_for(*worst), worst->key)};
}

}  // namespace spillcast
