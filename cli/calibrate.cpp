#include "api/calibrate.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "base/units.hpp"
#include "cli/command.hpp"
#include "cli/interrupt.hpp"
#include "cli/scenario_options.hpp"
#include "cli/text/layout.hpp"

namespace spillcast {
namespace {

/// Here --device says what to probe, and is no key of a scenario.
Question known_of(Arguments arguments) {
  std::erase_if(arguments.given, [](const Arguments::Given& given) { return given.name == "--device"; });
  return question_of(arguments);
}

std::string tests_text(const std::vector<Calibration::Test>& tests) {
  std::vector<TableRow> rows;
  rows.reserve(tests.size());
  for (const auto& [name, measured, before, after] : tests) {
    rows.push_back({printable(name), format_number(measured), format_number(before), format_number(after)});
  }
  if (rows.empty()) return "";
  return "\n" + table({"tokens/s", "measured", "before the fit", "after"}, std::move(rows), "lrrr",
                      standard_output(), 2);
}

int run_calibrate(const Arguments& arguments) {
  ProgressBar bar;
  const CalibrateOptions options{
      .output = arguments.path("--out"),
      .device = arguments.value("--device"),
      .folder = arguments.value("--dir"),
      .from = arguments.path("--from"),
      .base = arguments.path("--base"),
      .only_disk = arguments.has("--only-disk"),
      .threads = arguments.count("--threads", 1, 1024).value_or(0),
      .seconds = static_cast<double>(arguments.count("--seconds", 1, 600).value_or(20)),
      .progress = interruptible_progress(bar),
      .known = known_of(arguments)};
  const Calibration calibration = calibrate(options);
  bar.clear();
  for (const std::string& warning : calibration.warnings) print_warning(warning);
  if (arguments.json()) {
    print(to_json(calibration) + "\n");
    return 0;
  }
  std::vector<TableRow> rows;
  rows.reserve(calibration.readings.size() + 1);
  for (const auto& [key, value] : calibration.readings) rows.push_back({printable(key), printable(value)});
  if (calibration.tests.empty() && calibration.kernels > 0)
    rows.push_back({"kernel times", std::to_string(calibration.kernels)});
  print(fmt::format("{}\n{}\nUse it with --set {}\n",
                    standard_output().paint(Ink::bold, printable(calibration.description)),
                    table(rows, "lr", 2) + tests_text(calibration.tests),
                    printable(shell_quoted("machine.profile=" + options.output))));
  return 0;
}

}  // namespace

Command calibrate_command() {
  return {"calibrate",
          "Measure this machine, so that predictions use its real rates",
          "spillcast calibrate -o box.toml",
          {{"-o,--out", "PROFILE", "The profile to write", true},
           {"--device", "NAME", "cpu or cuda"},
           {"--dir", "DIR", "Measure the disk that holds this folder (default: $TMPDIR or /var/tmp)"},
           {"--from", "FILE", "Fit to a measured trace, or llama-bench's output, instead of probing"},
           {"--here", "", "For llama-bench's output: it ran on this computer"},
           {"--gpu", "NAME", "The GPU that it ran on"},
           {"--ram", "SIZE", "The RAM that it had"},
           {"--model", "NAME", "The model that it timed"},
           {"--set", "KEY=VALUE", "Any other key of its scenario"},
           {"--base", "PROFILE", "Keep this profile's figures where they are not measured again"},
           {"--only-disk", "", "Probe only the disk"},
           {"--threads", "N", "Threads for the CPU's kernels (default: every core)"},
           {"--seconds", "N", "About how long to probe (default: 20)"}},
          run_calibrate};
}

}  // namespace spillcast
