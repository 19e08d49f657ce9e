#include "api/detail/plan_advice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/parallel.hpp"
#include "sim/forecast/figures.hpp"
#include "sim/planner/advice.hpp"

namespace spillcast {
namespace {

using planner::Found;

/// What a speed counts: the tokens written, or else those read, or else samples.
struct Yield {
  explicit Yield(const Job& job) : tokens(job.output > 0 ? job.output : job.prompt + job.sequence) {}

  double for_each_sequence() const { return static_cast<double>(std::max<std::int64_t>(tokens, 1)); }
  std::string text(double speed) const {
    return format_number(speed) + (tokens > 0 ? " tokens/s" : " samples/s");
  }
  /// Of a plan that takes `cost` seconds for each sequence.
  std::string text_at(double cost) const { return text(for_each_sequence() / cost); }

  std::int64_t tokens;
};

std::string_view part_name(Resource resource) {
  constexpr auto parts = name_list("the GPU's arithmetic", "the GPU's memory", "the link", "RAM",
                                   "the CPU's arithmetic", "the disk", "launching kernels", "the network");
  static_assert(parts.size() == resource_count);
  return parts[static_cast<std::size_t>(resource)];
}

std::optional<double> rate_of(const Machine& machine, Resource resource) {
  switch (resource) {
    case Resource::link: return machine.gpus.at(0).link.h2d_bytes_per_s;
    case Resource::gpu_memory: return machine.gpus.at(0).gpu.memory_bytes_per_s;
    case Resource::ram: return machine.ram_bytes_per_s;
    case Resource::disk: return machine.disk.read_bytes_per_s;
    case Resource::network: return machine.network_bytes_per_s;
    default: return {};
  }
}

std::string listed(const std::vector<planner::Upgrade>& upgrades) {
  std::string text;
  for (const planner::Upgrade& upgrade : upgrades)
    text += (text.empty() ? "" : &upgrade == &upgrades.back() ? " and " : ", ") + upgrade.description;
  return text.empty() ? "this machine" : text;
}

class Adviser {
 public:
  Adviser(const planner::Replanner& replanner, const Found* best, const Progress& progress)
      : replanner_(replanner), best_(best), yield_(replanner.situation().scenario.job), progress_(progress) {}

  void target(double speed) {
    const double cost = yield_.for_each_sequence() / speed;
    const std::string wanted = yield_.text(speed);
    if (best_ != nullptr && best_->cost <= cost) {
      add("target", best_pace()).sentence = fmt::format("This machine reaches {} as it is.", wanted);
      return;
    }
    std::string sentence = best_ == nullptr
                               ? "No plan fits this machine. "
                               : fmt::format("No plan reaches {} on this machine: the best gives {}. ",
                                             wanted, yield_.text_at(best_->cost));
    const std::optional<planner::Purchase> found =
        planner::smallest_machine(replanner_, cost, [&] { report("Sizing a machine"); });
    if (!found) {
      lines_.push_back({"target", sentence + "Nor does one fit any of the larger machines that were tried."});
      return;
    }
    const std::string parts = listed(found->upgrades);
    const std::string speed_there = yield_.text_at(found->pace.cost);
    sentence +=
        found->reaches
            ? fmt::format("The smallest found that reaches {} has {}, and gives {}.", wanted, parts,
                          speed_there)
            : fmt::format(
                  "None of the larger machines that were tried reaches {}. The fastest has {}, and gives {}.",
                  wanted, parts, speed_there);
    add("target", found->pace, found->upgrades).sentence = std::move(sentence);
  }

  /// The remedies of a prediction keep an engine's flags, so they miss a change that needs other flags too.
  void fit() {
    const std::optional<planner::Purchase> found =
        planner::smallest_machine(replanner_, HUGE_VAL, [&] { report("Sizing a machine"); });
    if (!found) return;
    add("fit", found->pace, found->upgrades).sentence = fmt::format(
        "With {}, a plan would fit, and give {}.", listed(found->upgrades), yield_.text_at(found->pace.cost));
  }

  /// Nobody waits for an answer that is written more slowly than a token a second.
  void practicality() {
    const PhaseTiming* decode = best_->forecast.timing_of("decode");
    const Job& job = best_->situation.scenario.job;
    const std::int64_t steps = job.output - (job.prompt > 0 ? 1 : 0);
    if (decode == nullptr || decode->total.seconds <= static_cast<double>(steps)) return;
    add("practical", best_pace()).sentence = fmt::format(
        "No plan is practical for someone who waits: even the best takes {} for each token. --target finds a "
        "machine for the speed that you need.",
        format_duration(decode->total.seconds / static_cast<double>(steps)));
  }

  void changes() {
    report("Trying upgrades");
    std::vector<planner::Gain> gains;
    std::vector<planner::Gain> types;
    std::optional<planner::Turn> turn;
    const std::array<std::function<void()>, 3> parts{[&] { gains = planner::gains_of_upgrades(replanner_); },
                                                     [&] { types = planner::gains_of_types(replanner_); },
                                                     [&] { turn = planner::turn_of_bottleneck(*best_); }};
    for_each_index(parts.size(), [&](std::size_t index) { parts.at(index)(); });
    upgrades(gains);
    bottleneck(turn);
    smaller_types(types);
  }

  std::vector<Advice> take() { return std::move(lines_); }

 private:
  void upgrades(std::vector<planner::Gain>& gains) {
    std::ranges::stable_sort(gains, {}, [](const planner::Gain& gain) { return gain.pace.cost; });
    for (auto& [upgrade, pace] : gains) {
      const double speedup = best_->cost / pace.cost;
      if (speedup < least_speedup && upgrade.subject == "ram_speed" &&
          bottleneck_of(pace.account) == Resource::ram)
        upgrade.description += ", which is more than this CPU can read";
      // No published run checks such a split, and engines do not choose it by themselves.
      if (speedup >= least_speedup && upgrade.subject == "gpu_count" && pace.splits_tensors)
        upgrade.description += ", split by tensors (unchecked)";
      Advice& line = add(upgrade.subject, pace, {&upgrade, 1});
      line.change = upgrade.description;
      line.sentence = speedup < least_speedup
                          ? fmt::format("Nothing would be gained from {}.", upgrade.description)
                          : fmt::format("With {}, it would be {} times as fast ({}), and limited by {}.",
                                        upgrade.description, format_number(speedup),
                                        yield_.text_at(pace.cost), part_name(bottleneck_of(pace.account)));
    }
  }

  void smaller_types(const std::vector<planner::Gain>& gains) {
    for (const auto& [type, pace] : gains) {
      const double speedup = best_->cost / pace.cost;
      Advice& line = add(type.subject, pace, {&type, 1});
      line.change = type.description + " (lower quality)";
      line.sentence = speedup < least_speedup
                          ? fmt::format("Nothing would be gained from {}.", type.description)
                          : fmt::format("With {}, it would be {} times as fast, at some cost in quality.",
                                        type.description, format_number(speedup));
    }
  }

  void bottleneck(const std::optional<planner::Turn>& turn) {
    if (!turn) return;
    const double cost = turn->pace.cost;
    const std::optional<double> rate = rate_of(turn->machine, turn->from);
    const std::string faster = fmt::format("{:.{}f} times as fast{}", turn->factor, turn->factor < 10 ? 1 : 0,
                                           rate ? " (" + format_rate(*rate) + ")" : "");
    const Resource next = bottleneck_of(turn->pace.account);
    const std::string outcome = next == turn->from
                                    ? fmt::format("It still would be if it were {}", faster)
                                    : fmt::format("Once that is {}, {} takes over", faster, part_name(next));
    add("bottleneck", turn->pace).sentence = fmt::format(
        "This plan's limit is {}. {}, at {}.", part_name(turn->from), outcome, yield_.text_at(cost));
  }

  void report(const char* stage) const {
    if (progress_ && !progress_(1, stage))
      throw Error(ErrorKind::cancelled, "", "the search was stopped", "");
  }

  planner::Pace best_pace() const { return {best_->cost, best_->forecast.total()}; }

  Advice& add(std::string subject, const planner::Pace& pace,
              std::span<const planner::Upgrade> upgrades = {}) {
    Advice& line = lines_.emplace_back(Advice{std::move(subject)});
    if (best_ != nullptr) line.speedup = best_->cost / pace.cost;
    if (yield_.tokens > 0) line.tokens_per_s = yield_.for_each_sequence() / pace.cost;
    line.samples_per_s = 1 / pace.cost;
    line.bottleneck = name_of(bottleneck_of(pace.account));
    for (const planner::Upgrade& upgrade : upgrades) {
      for (const KeyValue& setting : upgrade.settings) {
        std::erase_if(line.settings, [&](const Setting& earlier) { return earlier.key == setting.key; });
        line.settings.push_back({setting.key, setting.value});
      }
    }
    return line;
  }

  const planner::Replanner& replanner_;
  const Found* best_;
  Yield yield_;
  const Progress& progress_;
  std::vector<Advice> lines_;
};

}  // namespace

std::vector<Advice> machine_advice(const Situation& situation, const planner::Aims& aims, ModelShelf& models,
                                   const planner::Outcome& outcome, const PlanOptions& options) {
  const planner::Replanner replanner(situation, aims, models, outcome);
  const Found* best = outcome.plans.empty() ? nullptr : &outcome.plans.front();
  Adviser adviser(replanner, best, options.progress);
  if (options.target) adviser.target(*options.target);
  if (best == nullptr && situation.scenario.engine.name) adviser.fit();
  if (best == nullptr || !options.advise) return adviser.take();
  if (!options.target && options.goal == Goal::latency) adviser.practicality();
  adviser.changes();
  return adviser.take();
}

}  // namespace spillcast
