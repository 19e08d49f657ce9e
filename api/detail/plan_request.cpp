#include "api/detail/plan_request.hpp"

#include "api/detail/scenario_of.hpp"
#include "sim/scenario/keys.hpp"

namespace spillcast {

Situation situation_to_plan(const Question& question, const PlanOptions& options, ModelShelf& models) {
  Question asked = question;
  if (!options.engine.empty()) asked.settings.push_back({"engine.name", options.engine, "--for"});
  return situation_of(scenario_of(asked), models);
}

planner::Aims aims_of(const PlanOptions& options) {
  for (const std::string& key : options.keep) {
    if (key == "job.batch" || (key.starts_with("plan.") && find_key(key))) continue;
    throw bad_input("--keep", in_quotes(key) + " is not a key that the search chooses",
                    "Name a key of the plan table, such as plan.prefetch, or job.batch.");
  }
  if (options.margin.value_or(0) < 0)
    throw bad_input("--margin", "it is negative", "Give a size such as 1GiB, or 0.");
  planner::Aims aims{.margin = options.margin, .kept = options.keep};
  aims.throughput = options.goal == Goal::throughput && !aims.keeps("job.batch");
  return aims;
}

planner::Effort effort_of(const Progress& progress) {
  planner::Effort effort;
  if (progress) effort.progress = [progress](double done) { return progress(done, "Searching"); };
  return effort;
}

}  // namespace spillcast
