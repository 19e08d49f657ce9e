#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "api/predict.hpp"
#include "api/validate_runs.hpp"
#include "base/files.hpp"
#include "profiler/plot/chart.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/program.hpp"

namespace spillcast {
namespace {

std::string scenario(int prompt) {
  return fmt::format(
      R"({{"machine": {{"gpu": "t4", "ram": "64GiB"}}, "model": {{"name": "gpt2", "layers": 1}},)"
      R"( "job": {{"prompt": {}, "output": 0}}}})",
      prompt);
}

Prediction predicted(int prompt) {
  const TemporaryFolder folder;
  return predict({folder.write("scenario.json", scenario(prompt))});
}

/// A row whose prediction is `ratio` times what was measured.
std::string row(const std::string& machine, int prompt, double ratio, const char* grade = "a") {
  return fmt::format(
      R"({{"id": "{0}-{1}", "machine_id": "{0}", "family": "resident", "grade": "{2}", "scenario": {3},)"
      R"( "measured": {{"total_s": {4}}}}})"
      "\n",
      machine, prompt, grade, scenario(prompt), predicted(prompt).figure("total_s")->value / ratio);
}

RunValidation validated(const std::string& rows) {
  const TemporaryFolder folder;
  return validate_runs({folder.write("runs.jsonl", rows)});
}

TEST(ValidateRuns, ScoresGradeAByMachine) {
  // One machine's errors are 0, 0.02 and 3, the other's is 0.04: medians of 0.02 and 0.04.
  const RunValidation validation = validated(row("a", 8, 1) + row("a", 9, 0.98) + row("a", 10, 4) +
                                             row("b", 8, 1.04) + row("c", 8, 50, "b"));
  EXPECT_EQ(validation.overall.rows, 4);
  EXPECT_NEAR(validation.overall.median_error, 0.03, 1e-9);
  // 0.9 x 3 = 2.7 places up: 0.04 + 0.7 x 2.96.
  EXPECT_NEAR(validation.overall.p90_error, 2.112, 1e-9);
  EXPECT_DOUBLE_EQ(validation.in_range, 0.75);
  EXPECT_EQ(validation.by_machine.size(), 2);
  EXPECT_NEAR(validation.rows.back().measured.front().error, 49, 1e-6);
}

TEST(ValidateRuns, CountsPairsInOrder) {
  // A longer prompt takes longer, but the third row claims to be the fastest. It is in two wrong pairs.
  const RunValidation validation =
      validated(row("a", 8, 1) + row("a", 512, 1) + row("a", 1000, 1000) + row("b", 8, 9));
  EXPECT_EQ(validation.pairs, 3);
  EXPECT_EQ(validation.pairs_in_order, 1);
}

TEST(ValidateRuns, PeakLeavesOutTheContext) {
  const std::vector<Figure> figures = validated(row("a", 8, 1)).rows.front().predicted;
  EXPECT_EQ(std::ranges::find(figures, "peak_gpu_bytes", &Figure::key)->value + 460 * mib,
            predicted(8).figure("peak_gpu_bytes")->value);
}

TEST(ValidateRuns, ARowThatDoesNotFitStaysInTheScore) {
  const RunValidation validation = validated(
      R"({"id": "big", "measured": {"total_s": 1}, "scenario": {"machine": {"gpu": "none", "ram": "32MiB", )"
      R"("disk_size": "1MiB"}, "model": {"name": "gpt2", "layers": 1}}})");
  EXPECT_EQ(validation.overall.median_error, 1);
  EXPECT_EQ(parse_json(to_json(validation), "").find("said_not_to_fit")->items().at(0).text(), "big");
}

TEST(ValidateRuns, ReportsBadRowsAndGoesOn) {
  const TemporaryFolder folder;
  const std::string path =
      folder.write("runs.txt", "{broken\n\n" + row("a", 8, 1) +
                                   R"({"measured": {"total_s": 0}})"
                                   "\n[1]\n" +
                                   R"({"measured": {"speed": 1}, "scenario": )" + scenario(8) + "}\n");
  const Outcome outcome = run_spillcast({"validate", path, "--json", "--plot", folder.path("plot.svg")});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  for (const char* part :
       {"line 1", "line 4, measured.total_s", "line 5", "line 6: measured: this job has no figure 'speed'"}) {
    EXPECT_NE(outcome.err.find(part), std::string::npos) << part << " in " << outcome.err;
  }
  const Value report = outcome.json();
  ASSERT_EQ(report.find("rows")->items().size(), 5);
  EXPECT_EQ(report.find("rows_unreadable")->integer(), 4);
  EXPECT_GT(report.find("rows")->items()[1].find("predicted")->find("total_s")->number(), 0);
  EXPECT_NE(read_file(folder.path("plot.svg"), mib).find("a-8: total_s"), std::string::npos);
}

TEST(ValidateRuns, RefusesFilesWithNothingToScore) {
  const TemporaryFolder folder;
  EXPECT_EQ(run_spillcast({"validate", folder.write("empty.jsonl", "\n")}).status, 2);
  EXPECT_EQ(run_spillcast({"validate", folder.write("bad.jsonl", "{}\n")}).status, 2);
  EXPECT_EQ(run_spillcast({"validate", folder.path("bad.jsonl"), folder.write("gemm.csv", "gpu\n")}).status,
            2);
}

TEST(Chart, PlacesPointsAndKeepsTextAsText) {
  // The plot is 506 by 520 pixels from (76, 68). 10 is halfway from 1 to 100, and 2 a quarter from 0 to 8.
  const std::string svg =
      to_svg(draw(Chart{.title = "<b> & \xff",
                        .x = {"x", true},
                        .series = {{"s", {{1, 8}, {10, 2}, {100, 0}, {0, 1}, {1, NAN}}, true}}}));
  EXPECT_NE(svg.find("points='76.0,68.0 329.0,458.0 582.0,588.0 '"), std::string::npos) << svg;
  EXPECT_NE(svg.find("&lt;b&gt; &amp; "), std::string::npos);
  EXPECT_EQ(svg.find('\xff'), std::string::npos);
  EXPECT_EQ(to_svg(draw(Chart{})).find("nan"), std::string::npos);
}

}  // namespace
}  // namespace spillcast
