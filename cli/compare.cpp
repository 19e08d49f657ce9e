#include "api/compare.hpp"

#include "cli/command.hpp"
#include "cli/text/comparison_text.hpp"

namespace spillcast {
namespace {

int run_compare(const Arguments& arguments) {
  ProgressBar bar;
  const Comparison comparison =
      compare_files(arguments.value("PREDICTED"), arguments.value("MEASURED"), [&](double share) {
        bar.show(share, "Reading traces");
        return true;
      });
  bar.clear();
  print(arguments.json() ? to_json(comparison) + '\n' : comparison_text(comparison, standard_output()));
  return 0;
}

}  // namespace

Command compare_command() {
  return {
      "compare",
      "Match two traces step by step, and explain the difference",
      "spillcast compare predicted.json measured.json",
      {{"PREDICTED", "", "A trace, as from predict --trace or run --predicted-trace; or a recording", true},
       {"MEASURED", "", "A trace, as from run --trace; or another prediction, recording or replay", true}},
      run_compare};
}

}  // namespace spillcast
