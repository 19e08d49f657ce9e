#include "sim/planner/training_space.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "base/bisect.hpp"
#include "base/parallel.hpp"
#include "sim/forecast/saved_activations.hpp"
#include "sim/planner/dials.hpp"
#include "sim/planner/kept_keys.hpp"
#include "sim/policies/layout.hpp"
#include "sim/policies/training/training_step.hpp"

namespace spillcast::planner {
namespace {

constexpr std::int64_t most_samples_of_a_rank = 1 << 16;

std::int64_t ranks_of(const Machine& machine) {
  return std::max<std::int64_t>(1, std::ssize(machine.gpus)) * machine.nodes;
}

Shares all_in(Tier tier) {
  Shares shares{};
  shares[static_cast<int>(tier)] = 1;
  return shares;
}

/// What one kind of plan does with activations.
struct Way {
  const char* name;
  std::vector<Recompute> recompute;
  bool offloads = false;
  bool accumulates = false;
};

/// Says what the plan came to, since a way that was not needed is not used.
std::string title_of(const Situation& situation, const Forecast& forecast) {
  const Schedule& schedule = forecast.schedule;
  const Tier first = first_tier(situation.machine());
  const SavedActivations saved = saved_activations_of(schedule);
  const auto spills = [&](Role role) {
    return std::ranges::any_of(schedule.homes, [&](const Range& home) {
      return schedule.graph->tensors[home.tensor].role == role && schedule.tier_of(home) != first;
    });
  };
  const bool on_cpu = situation.scenario.plan.optimizer_compute == ComputeSide::cpu;
  const std::pair<bool, const char*> parts[] = {
      {schedule.batch.sequences * ranks_of(situation.machine()) < situation.scenario.job.batch,
       "accumulate gradients"},
      {saved.recomputed > 0, "recompute activations"},
      {saved.offloaded > 0, "offload activations"},
      {spills(Role::weight) || spills(Role::expert), "stream weights"},
      {spills(Role::gradient), "offload gradients"},
      {spills(Role::optimizer) && !on_cpu, "stream the optimizer's states"},
      {on_cpu, "update on the CPU"}};
  std::string title;
  for (const auto& [applies, words] : parts) {
    if (applies) title += (title.empty() ? "" : " + ") + std::string(words);
  }
  if (title.empty()) return first == Tier::gpu ? "Keep everything on the GPU" : "Keep everything in memory";
  title[0] = static_cast<char>(std::toupper(title[0]));
  return title;
}

class Ways {
 public:
  Ways(const Situation& situation, const Aims& aims)
      : base_(cleared_of_plan(situation, aims)), aims_(aims), ranks_(ranks_of(situation.machine())) {
    // One that an earlier search chose is open again.
    if (!base_.scenario.given("job.micro_batch")) base_.scenario.job.micro_batch.reset();
    state_spills_ = !fits_resident(Recompute::layer, 1);
  }

  const Situation& base() const { return base_; }
  bool state_spills() const { return state_spills_; }

  Situation at(const Way& way, Recompute recompute, ComputeSide update, std::int64_t batch,
               std::optional<std::int64_t> micro_batch) const {
    Situation trial = base_;
    Plan& plan = trial.scenario.plan;
    if (!aims_.keeps("plan.recompute")) plan.recompute = recompute;
    if (!aims_.keeps("plan.optimizer_compute")) plan.optimizer_compute = update;
    if (!aims_.keeps("plan.activations") && !way.offloads)
      plan.activations = all_in(first_tier(base_.machine()));
    trial.scenario.mark_given("plan.recompute");
    trial.scenario.job.batch = batch;
    if (micro_batch) trial.scenario.job.micro_batch = micro_batch;
    return trial;
  }

  /// Nothing of the model's state may spill either.
  bool fits_resident(Recompute recompute, std::int64_t each) const {
    Situation trial = at({}, recompute, ComputeSide::gpu, each * ranks_, each);
    Plan& plan = trial.scenario.plan;
    plan.weights = plan.gradients = plan.optimizer = plan.activations;
    return forecast_fits(trial);
  }

  Kind kind_of(const Way& way) const {
    Kind kind{way.name};
    const Job& job = base_.scenario.job;
    const auto recompute = add_dial(kind, way.recompute);
    const bool on_a_card = first_tier(base_.machine()) == Tier::gpu && !base_.machine().device;
    const auto update =
        add_dial(kind, state_spills_ && on_a_card ? std::vector{ComputeSide::gpu, ComputeSide::cpu}
                                                  : std::vector{ComputeSide::gpu});
    const bool any_batch = aims_.throughput && !way.accumulates && !job.micro_batch;
    const auto batch = add_counts(
        kind, any_batch ? rising_counts(4096 * ranks_, ranks_) : std::vector{job.batch}, job.batch);
    std::optional<Dial<std::int64_t>> micro_batch;
    if (way.accumulates) {
      const std::vector<std::int64_t> sizes = micro_batches(job.batch / ranks_);
      const auto too_large = std::ranges::partition_point(
          sizes, [&](std::int64_t size) { return fits_resident(way.recompute.front(), size); });
      micro_batch = add_counts(kind, sizes, too_large == sizes.begin() ? 4 : *std::prev(too_large));
    }
    kind.situation = [=, ways = *this](const Point& point) {
      return ways.at(way, recompute(point), update(point), batch(point),
                     micro_batch ? std::optional((*micro_batch)(point)) : std::nullopt);
    };
    kind.title = title_of;
    return kind;
  }

 private:
  Situation base_;
  Aims aims_;
  std::int64_t ranks_;
  bool state_spills_ = false;
};

Kind on_cpu_alone(const Situation& base, ModelShelf& models) {
  Scenario scenario = base.scenario;
  MachineSpec& machine = scenario.machine;
  machine.gpu = TypedName{"none", "machine.gpu"};
  if (machine.gpu_count) machine.gpu_count = 1;
  machine.more_gpus.clear();
  machine.more_pcie.clear();
  scenario.mark_given("machine.gpu");
  scenario.plan = {.margin = scenario.plan.margin};
  // A CPU trains in fp32.
  if (scenario.job.lora_rank == 0) scenario.job.precision = JobPrecision::fp32;
  Kind kind{.name = "Train on the CPU alone", .yardstick = true};
  const auto recompute = add_dial<Recompute>(kind, {Recompute::none, Recompute::layer});
  kind.situation = [=, &models](const Point& point) {
    Scenario trial = scenario;
    trial.plan.recompute = recompute(point);
    return situation_of(std::move(trial), models);
  };
  return kind;
}

/// The largest count up to `limit` that fits, or 0.
std::int64_t largest_that(const std::function<bool(std::int64_t)>& fits, std::int64_t limit) {
  // Eightfold steps find its order first.
  std::int64_t fitting = 0;
  std::int64_t next = 1;
  for (; next <= limit && fits(next); next *= 8) fitting = next;
  return last_passing(fitting, std::min(next, limit + 1), fits);
}

}  // namespace

std::vector<std::int64_t> micro_batches(std::int64_t samples) {
  std::vector<std::int64_t> divisors = divisors_of(std::max<std::int64_t>(samples, 1));
  std::ranges::reverse(divisors);
  std::vector<std::int64_t> sizes;
  for (const std::int64_t size : divisors) {
    if (sizes.empty() || 8 * size <= 7 * sizes.back()) sizes.push_back(size);
  }
  std::ranges::reverse(sizes);
  return sizes;
}

Space training_space(const Situation& situation, const Aims& aims, ModelShelf& models) {
  const Ways ways(situation, aims);
  const Job& job = ways.base().scenario.job;
  const Machine& machine = situation.machine();
  const bool resident =
      !aims.throughput &&
      ways.fits_resident(Recompute::none, job.micro_batch.value_or(job.batch / ranks_of(machine)));
  Space space{{ways.kind_of({"Keep activations", {Recompute::none}})}};
  if (!resident) {
    space.kinds.push_back(ways.kind_of({"Recompute", {Recompute::layer, Recompute::sqrt}}));
    space.kinds.push_back(ways.kind_of({"Offload", {Recompute::none}, true}));
    if (!aims.throughput) space.kinds.push_back(ways.kind_of({"Mix", {Recompute::automatic}, true}));
    // A micro-batch that the user named is part of the job.
    if (!job.micro_batch)
      space.kinds.push_back(ways.kind_of({"Accumulate", {Recompute::none, Recompute::layer}, false, true}));
    if (!job.micro_batch && ways.state_spills())
      space.kinds.push_back(ways.kind_of({"Accumulate and offload", {Recompute::layer}, true, true}));
  }
  // Without its GPU, a board with unified memory would be taken for a desktop.
  if (!machine.gpus.empty() && !machine.device && !machine.unified())
    space.kinds.push_back(on_cpu_alone(ways.base(), models));
  if (std::optional<Kind> own = own_plan(situation, aims)) space.kinds.push_back(std::move(*own));
  return space;
}

LargestBatches largest_batches(const Situation& situation, const Aims& aims) {
  const Ways ways(situation, {.margin = margin_of(situation, aims)});
  const std::int64_t ranks = ranks_of(situation.machine());
  const auto offloaded = [&](std::int64_t each) {
    Situation trial = ways.at({.offloads = true}, Recompute::none, ComputeSide::gpu, each * ranks, each);
    Machine& machine = trial.built.machine;
    if (first_tier(machine) == Tier::gpu) machine.disk.size = 0;
    return forecast_fits(trial);
  };
  const std::function<bool(std::int64_t)> tests[] = {
      [&](std::int64_t each) { return ways.fits_resident(Recompute::none, each); },
      [&](std::int64_t each) {
        return ways.fits_resident(Recompute::layer, each) || ways.fits_resident(Recompute::sqrt, each);
      },
      offloaded};
  std::array<std::int64_t, 3> found{};
  for_each_index(found.size(), [&](std::size_t index) {
    found[index] = ranks * largest_that(tests[index], most_samples_of_a_rank);
  });
  return {found[0], found[1], found[2], ranks * most_samples_of_a_rank};
}

}  // namespace spillcast::planner
