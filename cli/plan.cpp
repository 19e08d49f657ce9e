#include "api/plan.hpp"

#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"
#include "cli/heap.hpp"
#include "cli/interrupt.hpp"
#include "cli/plan_options.hpp"
#include "cli/scenario_options.hpp"
#include "cli/text/plan_text.hpp"

namespace spillcast {
namespace {

/// Takes "10", "10 tokens/s" and "2.5 samples/s".
double parse_target(const std::string& typed) {
  const std::string text = lower_case(trim(typed));
  double speed = 0;
  const auto [rest, error] = std::from_chars(text.data(), text.data() + text.size(), speed);
  const std::vector<std::string_view> units = split(" t/s tok/s tokens/s samples/s", ' ');
  if (error == std::errc{} && std::ranges::count(units, trim(rest)) > 0) return speed;
  throw bad_input("--target", in_quotes(typed) + " is not a speed",
                  "Give tokens a second as a number, such as 10.");
}

int run_plan(const Arguments& arguments) {
  prepare_short_lived_heap();
  ProgressBar bar;
  PlanOptions options = plan_options_of(arguments);
  options.engine = arguments.value("--for");
  if (arguments.has("--target")) options.target = parse_target(arguments.value("--target"));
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
