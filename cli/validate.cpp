#include "api/validate.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/units.hpp"
#include "cli/command.hpp"
#include "cli/text/layout.hpp"

namespace spillcast {
namespace {

constexpr std::size_t worst_rows_shown = 5;
constexpr std::size_t problems_shown = 10;

std::string file_name(const std::string& path) {
  return printable(path.substr(path.rfind('/') + 1));
}

std::string error_text(double error) {
  return fmt::format("{:.1f}%", 100 * error);
}

std::string score_table(const std::string& title, const std::vector<Score>& scores,
                        const Terminal& terminal) {
  std::vector<TableRow> rows;
  rows.reserve(scores.size());
  for (const Score& score : scores) {
    rows.push_back({printable(score.name), std::to_string(score.rows), error_text(score.median_error),
                    error_text(score.p90_error)});
  }
  return table({title, "rows", "median", "p90"}, std::move(rows), "lrrr", terminal);
}

std::string worst_table(std::vector<KernelRow> kernels, const Terminal& terminal) {
  std::erase_if(kernels, [](const KernelRow& row) { return !row.problem.empty(); });
  // By ratio, so that a prediction of a tenth ranks with one of ten times.
  std::ranges::stable_sort(kernels, {}, [](const KernelRow& row) {
    return std::min(row.predicted_s / row.measured_s, row.measured_s / row.predicted_s);
  });
  kernels.resize(std::min(kernels.size(), worst_rows_shown));
  std::vector<TableRow> rows;
  rows.reserve(kernels.size());
  for (const KernelRow& row : kernels) {
    rows.push_back({fmt::format("{}:{}", file_name(row.file), row.line), format_duration(row.predicted_s),
                    format_duration(row.measured_s), printable(row.gpu), row.type + ", " + row.sizes});
  }
  return table({"worst rows", "predicted", "measured", "GPU", "kernel"}, std::move(rows), "lrr", terminal);
}

std::string overhead_text(const std::vector<TimingOverhead>& overheads, const Terminal& terminal) {
  std::vector<std::string> fitted;
  for (const TimingOverhead& overhead : overheads) {
    if (overhead.seconds == 0) continue;
    const std::string source = overhead.source.empty() ? "rows with no source" : printable(overhead.source);
    fitted.push_back(
        fmt::format("{} for {} in {}", format_duration(overhead.seconds), source, file_name(overhead.file)));
  }
  if (fitted.empty()) return "";
  return "\n" +
         wrapped("The predictions include timing overheads fitted to these rows: " + join(fitted, ", ") + ".",
                 terminal.width);
}

std::string report_text(const Validation& validation, const Terminal& terminal) {
  const Score& overall = validation.overall;
  const std::string verdict =
      fmt::format("Median error {}, p90 {}", error_text(overall.median_error), error_text(overall.p90_error));
  std::string text = fmt::format("{}, over {} of {} rows.\n", terminal.paint(Ink::bold, verdict),
                                 overall.rows, validation.kernels.size());
  if (validation.by_gpu.size() > 1) {
    text += fmt::format("A median is that of the GPUs' medians. The median row is off by {}.\n",
                        error_text(overall.row_median_error));
  }
  return text + "\n" + score_table("type", validation.by_type, terminal) + "\n" +
         score_table("GPU", validation.by_gpu, terminal) + "\n" + worst_table(validation.kernels, terminal) +
         overhead_text(validation.overheads, terminal);
}

void warn_of_unreadable(const std::vector<KernelRow>& kernels) {
  std::size_t count = 0;
  for (const KernelRow& row : kernels) {
    if (!row.problem.empty() && ++count <= problems_shown) print_warning("left out " + row.problem);
  }
  if (count > problems_shown)
    print_warning(fmt::format("left out {} more rows, which --json lists", count - problems_shown));
}

int run(const Arguments& arguments) {
  const Validation validation = validate(arguments.values("FILE"));
  warn_of_unreadable(validation.kernels);
  print(arguments.json() ? to_json(validation) + "\n" : report_text(validation, standard_output()));
  return 0;
}

}  // namespace

Command validate_command() {
  return {"validate",
          "Score the model on measured times",
          "spillcast validate gemm.csv",
          {{.name = "FILE",
            .help = "A CSV table of GEMM, attention or elementwise timings",
            .required = true,
            .many = true}},
          run};
}

}  // namespace spillcast
