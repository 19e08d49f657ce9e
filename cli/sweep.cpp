#include "api/sweep.hpp"

#include <unistd.h>

#include "api/plots.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/heap.hpp"
#include "cli/interrupt.hpp"
#include "cli/plan_options.hpp"
#include "cli/scenario_options.hpp"
#include "cli/text/sweep_text.hpp"

namespace spillcast {
namespace {

/// In the order typed, which is the order of a plot's axes.
std::vector<Variation> variations_of(const Arguments& arguments) {
  std::vector<Variation> vary;
  for (const auto& [name, value] : arguments.given) {
    if (name == "--vary") vary.push_back(parse_variation(value));
    if (name != "--machine" && name != "MACHINE" && name != "SCENARIO") continue;
    const bool exists = access(value.c_str(), F_OK) == 0;
    if (name != "--machine" && !exists && value.find('=') != std::string::npos) {
      throw bad_input("sweep", "unexpected argument " + in_quotes(value), "Give each key its own --vary.");
    }
    if (name == "SCENARIO") continue;
    if (name == "MACHINE" && !exists) {
      throw bad_input("sweep", in_quotes(value) + " is not a machine's file",
                      "Check its name. A value with spaces needs quotes.");
    }
    vary.push_back(exists ? Variation{"machine", {value}} : parse_variation("machine=" + value));
  }
  return vary;
}

void check_outputs(const Arguments& arguments) {
  if (arguments.has("--csv") && arguments.json())
    throw bad_input("--csv", "--json is given too", "Choose one of them.");
  if (arguments.has("--lines") && !arguments.has("--plot"))
    throw bad_input("--lines", "there is no plot", "Add --plot OUT.svg.");
  const std::string path = lower_case(arguments.value("--plot"));
  if (arguments.has("--plot") && !path.ends_with(".svg") && !path.starts_with("/dev/")) {
    throw bad_input("--plot", in_quotes(arguments.value("--plot")) + " is not the name of an SVG file",
                    "End it in .svg.");
  }
}

int run_sweep(const Arguments& arguments) {
  prepare_short_lived_heap();
  check_outputs(arguments);
  const Question question = question_of(arguments);
  const SweepPlot plot{arguments.value("--figure"), arguments.has("--lines")};
  SweepOptions options{.vary = variations_of(arguments),
                       .speed = plot.figure.ends_with("_per_s") ? plot.figure : ""};
  options.best = arguments.has("--for") ? plan_options_of(arguments) : best_options_of(arguments);
  if (options.best) options.best->engine = arguments.value("--for");
  std::optional<AtomicFile> picture;
  if (arguments.has("--plot")) {
    check_plot(options.vary, plot);
    picture.emplace(arguments.value("--plot"));
  } else if (plot.figure != options.speed) {
    throw bad_input("--figure", "there is no plot, and only a rate can rank the points",
                    "Add --plot OUT.svg, or name a rate such as decode_tokens_per_s.");
  }
  ProgressBar bar;
  options.progress = interruptible_progress(bar);
  const Sweep result = sweep(question, options);
  bar.clear();
  if (picture) {
    picture->write(to_svg(draw(result, plot)));
    picture->commit();
  }
  for (const std::string& warning : result.warnings) print_warning(warning);
  print(arguments.json()         ? to_json(result) + "\n"
        : arguments.has("--csv") ? to_csv(result)
                                 : sweep_text(result, standard_output()));
  return 0;
}

}  // namespace

Command sweep_command() {
  return {"sweep", "Predict a grid of changes, or compare whole machines",
          "spillcast sweep --model opt-66b --gpu rtx-4090 --vary machine.ram=64GiB..256GiB:x2 --vary "
          "job.batch=1,8,64 --plot out.svg",
          scenario_options(with_best_options(
              {{.name = "MACHINE",
                .help = "Files whose [machine] tables are compared, as with --machine",
                .many = true},
               {"--vary", "KEY=VALUES", "Try A,B,C, or a range: FROM..TO:STEP or FROM..TO:xFACTOR"},
               {"--machine", "FILE", "Try this whole machine; ranked by speed per machine.price"},
               {"--csv", "", "Print the table as CSV, with every figure"},
               {"--plot", "OUT.svg", "Draw lines for one key, a heat map for two, small maps for more"},
               {"--lines", "", "Draw the second key as lines instead"},
               {"--figure", "KEY", "What to plot and rank by (default tokens_per_s)"},
               {"--for", "ENGINE", "As --best, within what that program can do"}})),
          run_sweep};
}

}  // namespace spillcast
