#include "sim/forecast/remedies.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/bisect.hpp"
#include "sim/model/model_shelf.hpp"
#include "sim/policies/training/training_step.hpp"
#include "sim/schedule/footprint.hpp"
#include "sim/schedule/ranks.hpp"

namespace spillcast {
namespace {

/// Each try writes a schedule about as long as the one that failed, so a very long one gets few.
std::int64_t tries_for(const Schedule& failed) {
  constexpr std::int64_t most_steps = 2'000'000;
  constexpr std::int64_t fewest_tries = 4;
  // A training step is written several times before it settles.
  const std::int64_t writings = failed.training ? 4 : 1;
  return std::max(fewest_tries, most_steps / (1 + writings * steps_of(failed)));
}

class Search {
 public:
  Search(const Situation& situation, const Forecast& failed)
      : situation_(situation),
        failed_(failed),
        settings_(to_settings(situation.scenario)),
        tries_left_(tries_for(failed.schedule)) {}

  std::vector<Change> run() {
    more_memory();
    if (const Engine* engine = situation_.engine()) return for_engine(*engine);
    other_shares();
    other_split();
    const Scenario& scenario = situation_.scenario;
    if (scenario.job.kind == JobKind::train) return for_training();
    if (scenario.plan.prefetch > 0) offer({"Fetch nothing ahead", {{"plan.prefetch", "0"}}});
    offer_largest(scenario.plan.slice.value_or(scenario.job.batch) - 1, [](std::int64_t size) {
      return Change{fmt::format("Pass the batch through each layer in slices of {}", size),
                    {{"plan.slice", std::to_string(size)}}};
    });
    smaller_batch();
    for (const char* type : {"int8", "int4"}) {
      if (situation_.machine().device) break;  // the executor runs no quantised weights
      if (offer({fmt::format("Use {} weights, at some cost in quality", type), {{"model.weights", type}}}))
        break;
    }
    if (changes_.empty()) {
      const char* key = scenario.job.kind == JobKind::generate ? "job.prompt" : "job.sequence";
      offer_largest(scenario.job.prompt + scenario.job.sequence - 1, [&](std::int64_t tokens) {
        return Change{fmt::format("Read at most {} tokens at once", tokens), {{key, std::to_string(tokens)}}};
      });
    }
    return std::move(changes_);
  }

 private:
  std::vector<Change> for_engine(const Engine& engine) {
    if (engine.changes != nullptr) {
      for (const std::vector<Change>& series : engine.changes(situation_.engine_request()))
        offer_first(series);
    }
    smaller_batch();
    return std::move(changes_);
  }

  std::vector<Change> for_training() {
    const Scenario& scenario = situation_.scenario;
    const Job& job = scenario.job;
    const Machine& machine = situation_.machine();
    if (job.dataset_size && job.dataset_tier == Tier::ram)
      offer({"Stream the data set from disk", {{"job.dataset_tier", "disk"}}});
    if (scenario.plan.recompute != Recompute::automatic)
      offer({"Compute the cheapest activations again", {{"plan.recompute", "auto"}}});
    const std::int64_t samples = failed_.schedule.batch.sequences;
    const std::vector<std::int64_t> sizes =
        divisors_of(job.batch / failed_.schedule.execution.ranks / machine.nodes);
    offer_largest(std::ranges::lower_bound(sizes, samples) - sizes.begin(), [&](std::int64_t place) {
      return Change{fmt::format("Accumulate gradients over passes of {}", sizes[place - 1]),
                    {{"job.micro_batch", std::to_string(sizes[place - 1])}}};
    });
    if (machine.device) return std::move(changes_);
    if (situation_.model->weights == "fp32" && !machine.gpus.empty())
      offer({"Train in mixed precision", {{"job.precision", "mixed"}}});
    if (job.optimizer == Optimizer::adam)
      offer({"Keep Adam's states in 8 bits", {{"job.optimizer", "adam-8bit"}}});
    if (job.lora_rank == 0) offer({"Train only LoRA adapters", {{"job.trainable", "lora:16"}}});
    if (scenario.machine.runtime != Runtime::own && job.sequence == 0)
      offer({"Use a lean runtime in place of PyTorch", {{"machine.runtime", "spillcast"}}});
    offer_largest(scenario.machine.ram_used.value_or(0) / mib, [](std::int64_t size) {
      return Change{fmt::format("Close other programs until they hold at most {} MiB of RAM", size),
                    {{"machine.ram_used", fmt::format("{}MiB", size)}}};
    });
    return std::move(changes_);
  }

  void smaller_batch() {
    offer_largest(situation_.scenario.job.batch - 1, [](std::int64_t size) {
      return Change{fmt::format("Use a batch of {}", size), {{"job.batch", std::to_string(size)}}};
    });
  }

  bool fits_with(const Change& change) {
    if (tries_left_ == 0) return false;
    --tries_left_;
    std::vector<KeyValue> settings = settings_;
    settings.insert(settings.end(), change.settings.begin(), change.settings.end());
    try {
      return forecast_fits(situation_of(read_scenario("", settings), models_));
    } catch (const Error&) {
      return false;  // the change makes no sense here, such as a budget larger than the memory
    }
  }

  bool offer(Change change) {
    const bool works = fits_with(change);
    if (works) changes_.push_back(std::move(change));
    return works;
  }

  /// With few tries left it passes over some, though never the last.
  void offer_first(const std::vector<Change>& series) {
    const std::int64_t stride = ceil_div(std::ssize(series), 1 + tries_left_ / 2);
    for (std::int64_t index = 0; index < std::ssize(series); ++index) {
      if ((std::ssize(series) - 1 - index) % stride == 0 && offer(series[index])) return;
    }
  }

  /// Offers the largest count from 1 to `most` that fits. Halving finds the neighbourhood, since very small
  /// slices are slow to schedule, and bisection the count.
  bool offer_largest(std::int64_t most, const std::function<Change(std::int64_t)>& change_to) {
    std::int64_t failing = most + 1;
    std::int64_t fitting = most;
    constexpr int most_halvings = 10;
    for (int halving = 0; fitting >= 1 && !fits_with(change_to(fitting)); ++halving) {
      failing = fitting;
      fitting = halving < most_halvings || fitting == 1 ? fitting / 2 : 1;
    }
    if (fitting < 1) return false;
    const auto fits_at = [&](std::int64_t count) { return fits_with(change_to(count)); };
    changes_.push_back(change_to(last_passing(fitting, failing, fits_at)));
    return true;
  }

  void more_memory() {
    const Machine& machine = situation_.machine();
    const std::vector<Footprint> held = footprints(failed_.schedule);
    for (std::size_t id = 0; id < held.size(); ++id) {
      const Memory& memory = failed_.schedule.memories[id];
      const Bytes missing = shortfall(memory, held[id]);
      if (missing == 0 || id != fullest_of(failed_.schedule, held, memory.tier)) continue;
      if (memory.tier == Tier::disk) {
        offer_size("Make room for {} on the disk", "machine.disk_size", held[id].total(), gib);
        if (!machine.ram.budget)
          offer_size("Fit at least {} of RAM", "machine.ram", machine.ram.total + missing, gib);
        continue;
      }
      const bool gpu = memory.tier == Tier::gpu;
      const Capacity& capacity = capacity_of(failed_.schedule, machine, memory);
      if (capacity.budget) {
        offer_size("Give it the minimum budget, {}", "machine.budget", held[id].total(), mib);
      } else {
        offer_size(gpu ? "Use a GPU with at least {}" : "Fit at least {} of RAM",
                   gpu ? "machine.gpu_memory" : "machine.ram", capacity.total + missing, gib);
      }
    }
  }

  /// The system's own share grows a little with the memory, so the next size up may be needed.
  void offer_size(const char* description, const char* key, Bytes bytes, Bytes unit) {
    for (std::int64_t count = ceil_div(bytes, unit), tries = 0; tries < 4; count += 1 + count / 50, ++tries) {
      const std::string_view name = unit == gib ? "GiB" : "MiB";
      if (offer({fmt::format(fmt::runtime(description), fmt::format("{} {}", count, name)),
                 {{key, fmt::format("{}{}", count, name)}}})) {
        return;
      }
    }
  }

  void other_split() {
    const Plan& plan = situation_.scenario.plan;
    const Machine& machine = situation_.machine();
    const bool holds_copies =
        plan.split == GpuSplit::data || plan.node_split == GpuSplit::data || plan.replicas > 1;
    if (!holds_copies || (machine.gpus.size() <= 1 && machine.nodes == 1)) return;
    Change change{"Divide one copy of the model by layers", {{"plan.split", "layers"}}};
    if (plan.node_split) change.settings.push_back({"plan.node_split", "layers"});
    if (plan.replicas) change.settings.push_back({"plan.replicas", "1"});
    offer(std::move(change));
  }

  void other_shares() {
    const Plan& plan = situation_.scenario.plan;
    Change unplanned{"Let the fastest tier fill first"};
    const std::array<std::pair<const char*, bool>, 6> roles{
        {{"plan.weights", plan.weights.has_value()},
         {"plan.experts", plan.experts.has_value()},
         {"plan.kv", plan.kv.has_value()},
         {"plan.gradients", plan.gradients.has_value()},
         {"plan.optimizer", plan.optimizer.has_value()},
         {"plan.activations", plan.activations.has_value()}}};
    for (const auto& [key, has_shares] : roles) {
      if (has_shares) unplanned.settings.push_back({key, "auto"});
    }
    if (!unplanned.settings.empty()) offer(unplanned);
    if (!plan.weights) return;
    const auto [gpu, ram, disk] = *plan.weights;
    offer_largest(std::llround(100 * gpu) - 1, [&, disk = disk](std::int64_t percent) {
      const double share = static_cast<double>(percent) / 100;
      return Change{
          fmt::format("Keep {}% of the weights on the GPU", percent),
          {{"plan.weights", fmt::format("{{gpu={:g},ram={:g},disk={:g}}}", share, 1 - share - disk, disk)}}};
    });
  }

  const Situation& situation_;
  const Forecast& failed_;
  std::vector<KeyValue> settings_;
  std::int64_t tries_left_;
  ModelShelf models_;
  std::vector<Change> changes_;
};

}  // namespace

std::vector<Change> changes_that_fit(const Situation& situation, const Forecast& forecast) {
  return Search(situation, forecast).run();
}

}  // namespace spillcast
