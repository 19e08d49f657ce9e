#include <fmt/format.h>

#include <algorithm>

#include "api/validate_runs.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "cli/command.hpp"
#include "cli/text/validation_text.hpp"

namespace spillcast {
namespace {

constexpr std::size_t problems_shown = 10;

template <class Row>
void warn_of_unreadable(const std::vector<Row>& rows) {
  std::size_t count = 0;
  for (const Row& row : rows) {
    if (!row.problem.empty() && ++count <= problems_shown) print_warning("left out " + row.problem);
  }
  if (count > problems_shown)
    print_warning(fmt::format("left out {} more rows, which --json lists", count - problems_shown));
}

template <class Result, class Row>
void report(const Result& validation, const std::vector<Row>& rows, const Arguments& arguments) {
  warn_of_unreadable(rows);
  if (arguments.has("--plot")) write_file(arguments.value("--plot"), to_svg(validation));
  print(arguments.json() ? to_json(validation) + "\n" : validation_text(validation, standard_output()));
}

int run_validate(const Arguments& arguments) {
  const std::vector<std::string> files = arguments.values("FILE");
  const auto of_runs = static_cast<std::size_t>(std::ranges::count_if(files, holds_runs));
  if (of_runs == files.size()) {
    const RunValidation validation = validate_runs(files);
    report(validation, validation.rows, arguments);
  } else if (of_runs == 0) {
    const Validation validation = validate(files);
    report(validation, validation.kernels, arguments);
  } else {
    throw bad_input("FILE", "runs and kernel timings have no common score", "Validate each kind on its own.");
  }
  return 0;
}

}  // namespace

Command validate_command() {
  return {"validate",
          "Score the model on measured times",
          "spillcast validate runs.jsonl --plot accuracy.svg",
          {{.name = "FILE",
            .help = "Measured runs as JSON Lines, or a CSV table of kernel timings",
            .required = true,
            .many = true},
           {"--plot", "OUT.svg", "Draw predicted against measured"}},
          run_validate};
}

}  // namespace spillcast
