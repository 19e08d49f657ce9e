#include "api/plan.hpp"

#include "api/flags.hpp"
#include "base/error.hpp"
#include "cli/heap.hpp"
#include "cli/interrupt.hpp"
#include "cli/plan_options.hpp"
#include "cli/scenario_options.hpp"
#include "cli/text/plan_text.hpp"

namespace spillcast {
namespace {

int run_plan(const Arguments& arguments) {
  prepare_short_lived_heap();
  ProgressBar bar;
  PlanOptions options = plan_options_of(arguments);
  options.engine = arguments.value("--for");
  if (arguments.has("--target")) options.target = parse_speed(arguments.value("--target"), "--target");
  options.advise = !arguments.has("--no-advice");
  options.progress = interruptible_progress(bar);
  const PlanResult result = plan(question_of(arguments), options);
  bar.clear();
  for (const std::string& warning : result.warnings) print_warning(warning);
  print(arguments.json() ? to_json(result) + "\n" : plan_text(result, standard_output()));
  return result.best.prediction.fits ? 0 : static_cast<int>(ErrorKind::does_not_fit);
}

}  // namespace

Command plan_command() {
  return {"plan", "Find the fastest way to run a job, and say what would make it faster",
          "spillcast plan --model opt-175b --gpu t4 --ram 208GiB --goal throughput --output 32",
          scenario_options(with_search_options(
              {{"--for", "ENGINE", "Search only what that program can do, and print its command"},
               {"--target", "SPEED", "Find the smallest machine that reaches this many tokens/s"},
               {"--no-advice", "", "Do not try upgrades"}})),
          run_plan};
}

}  // namespace spillcast
