#include "cli/text/validation_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "base/units.hpp"
#include "cli/text/layout.hpp"

namespace spillcast {
namespace {

constexpr std::size_t worst_rows_shown = 5;

std::string file_name(const std::string& path) {
  return printable(path.substr(path.rfind('/') + 1));
}

std::string row_name(const RunRow& row) {
  return row.id.empty() ? fmt::format("{}:{}", file_name(row.file), row.line) : printable(row.id);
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

std::string score_headline(const Score& overall, std::size_t rows, const Terminal& terminal) {
  const std::string verdict =
      fmt::format("Median error {}, p90 {}", error_text(overall.median_error), error_text(overall.p90_error));
  return fmt::format("{}, over {} of {} rows.\n", terminal.paint(Ink::bold, verdict), overall.rows, rows);
}

/// The figures of scored rows that are furthest off, by ratio.
std::string worst_table(const std::vector<RunRow>& runs, const Terminal& terminal) {
  std::vector<std::pair<double, TableRow>> ranked;
  for (const RunRow& row : runs) {
    for (const RunFigure& figure : row.measured) {
      if (!row.scored() || !figure.predicted) continue;
      const double ratio = *figure.predicted / figure.measured;
      ranked.push_back(
          {-std::abs(std::log(ratio)),
           {row_name(row), printable(figure.key), format_number(*figure.predicted),
            format_number(figure.measured), fmt::format("{:+.0f}%", 100 * (ratio - 1)), row.bottleneck}});
    }
  }
  std::ranges::sort(ranked);
  ranked.resize(std::min(ranked.size(), 2 * worst_rows_shown));
  std::vector<TableRow> rows;
  rows.reserve(ranked.size());
  for (auto& [rank, row] : ranked) rows.push_back(std::move(row));
  return table({"worst rows", "figure", "predicted", "measured", "off by", "limit"}, std::move(rows), "llrrr",
               terminal);
}

std::string not_fitting_text(const std::vector<RunRow>& runs, const Terminal& terminal) {
  std::vector<std::string> names;
  for (const RunRow& row : runs) {
    if (row.problem.empty() && !row.fits) names.push_back(row_name(row));
  }
  if (names.empty()) return "No row is said not to fit.\n";
  return wrapped("Said not to fit, which counts as an error of 100%: " + join(names, ", ") + ".",
                 terminal.width);
}

}  // namespace

std::string validation_text(const Validation& validation, const Terminal& terminal) {
  const Score& overall = validation.overall;
  std::string text = score_headline(overall, validation.kernels.size(), terminal);
  if (validation.by_gpu.size() > 1) {
    text += fmt::format("A median is that of the GPUs' medians. The median row is off by {}.\n",
                        error_text(overall.row_median_error));
  }
  return text + "\n" + score_table("type", validation.by_type, terminal) + "\n" +
         score_table("GPU", validation.by_gpu, terminal) + "\n" + worst_table(validation.kernels, terminal) +
         overhead_text(validation.overheads, terminal);
}

std::string validation_text(const RunValidation& validation, const Terminal& terminal) {
  const std::string not_fitting = not_fitting_text(validation.rows, terminal);
  if (validation.overall.rows == 0) {
    return "No row of grade a could be scored. --json lists the predictions for the others.\n" + not_fitting;
  }
  std::string text = score_headline(validation.overall, validation.rows.size(), terminal) +
                     "Only grade a is scored. A median is that of the machines' medians.\n" +
                     fmt::format("{} of the figures lie inside their range.\n", percent(validation.in_range));
  if (validation.pairs > 0) {
    text += fmt::format(
        "{} of {} pairs of one machine and model that differ by over 10% are in order ({}).\n",
        validation.pairs_in_order, validation.pairs,
        error_text(static_cast<double>(validation.pairs_in_order) / static_cast<double>(validation.pairs)));
  }
  return text + not_fitting + "\n" + score_table("family", validation.by_family, terminal) + "\n" +
         score_table("engine", validation.by_engine, terminal) + "\n" +
         score_table("machine", validation.by_machine, terminal) + "\n" +
         worst_table(validation.rows, terminal);
}

}  // namespace spillcast
