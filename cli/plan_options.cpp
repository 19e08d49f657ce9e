#include "cli/plan_options.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace spillcast {
namespace {

Goal parse_goal(const std::string& text) {
  const std::string goal = lower_case(trim(text));
  if (goal == "latency") return Goal::latency;
  if (goal == "throughput") return Goal::throughput;
  throw bad_input("--goal", "unknown goal " + in_quotes(text), "Use latency or throughput.");
}

}  // namespace

std::vector<Option> with_search_options(std::vector<Option> own) {
  own.push_back({"--goal", "GOAL", "latency (default), or throughput, which chooses the batch too"});
  own.push_back({"--margin", "SIZE", "Memory to leave free on each GPU and in RAM (default 512MiB)"});
  own.push_back({"--keep", "KEY", "Do not search this key of the scenario, such as plan.prefetch"});
  return own;
}

std::vector<Option> with_best_options(std::vector<Option> own) {
  own.push_back({"--best", "", "Use the plan that `spillcast plan` would choose"});
  return with_search_options(std::move(own));
}

PlanOptions plan_options_of(const Arguments& arguments) {
  PlanOptions options{.goal = parse_goal(arguments.value("--goal", "latency"))};
  if (arguments.has("--margin")) options.margin = parse_size(arguments.value("--margin"), "--margin");
  for (const std::string& keys : arguments.values("--keep")) {
    for (const std::string_view key : split(keys, ',')) options.keep.emplace_back(trim(key));
  }
  for (const std::string& assignment : arguments.values("--set")) {
    const std::string key = lower_case(parse_setting(assignment).key);
    // A share may be set alone: plan.weights.gpu.
    if (key.starts_with("plan.")) options.keep.push_back(key.substr(0, key.find('.', key.find('.') + 1)));
  }
  return options;
}

std::optional<PlanOptions> best_options_of(const Arguments& arguments) {
  if (arguments.has("--best")) return plan_options_of(arguments);
  for (const char* flag : {"--goal", "--margin", "--keep"}) {
    if (arguments.has(flag)) throw bad_input(flag, "it steers a search, and there is none", "Add --best.");
  }
  return {};
}

}  // namespace spillcast
