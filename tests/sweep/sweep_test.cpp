#include "api/sweep.hpp"

#include <algorithm>

#include "api/plots.hpp"
#include "api/predict.hpp"
#include "base/csv.hpp"
#include "base/files.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/program.hpp"

namespace spillcast {
namespace {

using testing::ElementsAre;
using testing::Not;

std::vector<std::string> values(const std::string& text) {
  return parse_variation(text).values;
}

/// Two layers of 629 MB each and a head, all streamed from RAM.
Question streamed(const std::vector<Setting>& more = {}) {
  Question question{"",
                    {{"model.name", "llama-2-13b"},
                     {"model.layers", "2"},
                     {"machine.gpu", "rtx-4090"},
                     {"machine.ram", "64GiB"},
                     {"job.prompt", "0"},
                     {"job.output", "3"},
                     {"plan.weights", "ram"}}};
  question.settings.insert(question.settings.end(), more.begin(), more.end());
  return question;
}

Sweep swept(const Question& question, const std::vector<std::string>& texts) {
  SweepOptions options;
  for (const std::string& text : texts) options.vary.push_back(parse_variation(text));
  return sweep(question, options);
}

double seconds(const Prediction& prediction) {
  return prediction.figure("total_s")->value;
}

std::string setting(const SweepPoint& point, const std::string& key) {
  const auto found = std::ranges::find(point.settings, key, &Setting::key);
  return found == point.settings.end() ? "" : found->value;
}

TEST(Variation, RangesTakeStepsFactorsAndUnits) {
  EXPECT_THAT(values("machine.ram=512MiB,1,2GiB"), ElementsAre("512MiB", "1GiB", "2GiB"));
  EXPECT_THAT(values("job.batch=1..4"), ElementsAre("1", "2", "3", "4"));
  EXPECT_THAT(values("job.batch=1..100:x4"), ElementsAre("1", "4", "16", "64"));
  EXPECT_THAT(values("job.batch=1..6:x1.5"), ElementsAre("1", "2", "3", "5"));
  EXPECT_THAT(values("job.depth=0, 8..2:x2,"), ElementsAre("0", "8", "4", "2"));
  EXPECT_THAT(values("plan.kv.gpu=0.3..0:0.1"), ElementsAre("0.3", "0.2", "0.1", "0"));
  EXPECT_THAT(values("machine.ram=16..48 GiB:16"), ElementsAre("16 GiB", "32 GiB", "48 GiB"));
  EXPECT_THAT(values("machine.ram=512MB..2GB:x2"), ElementsAre("512MB", "1GB", "2GB"));
  EXPECT_THAT(values("machine.disk_read=500MB/s..1.5GB/s:500MB/s"),
              ElementsAre("500MB/s", "1GB/s", "1.5GB/s"));
  EXPECT_THAT(values("machine.ram_kind=DDR5-4800..DDR5-5600:800"), ElementsAre("DDR5-4800", "DDR5-5600"));
  EXPECT_THAT(values("machine.pcie=4.0 x4..16:x2"), ElementsAre("4.0 x4", "4.0 x8", "4.0 x16"));
  EXPECT_THAT(values("engine.args=-ngl 0..20:10 -t 8"),
              ElementsAre("-ngl 0 -t 8", "-ngl 10 -t 8", "-ngl 20 -t 8"));
}

TEST(Variation, ValuesMayHoldCommasAndDots) {
  EXPECT_THAT(values("plan.weights={gpu=0.2,ram=0.8},ram"), ElementsAre("{gpu=0.2,ram=0.8}", "ram"));
  EXPECT_THAT(values(R"(machine.gpu=["t4","t4"],t4)"), ElementsAre(R"(["t4","t4"])", "t4"));
  EXPECT_THAT(values("engine.args=-ts 1,1, -ts 2,1"), ElementsAre("-ts 1,1", "-ts 2,1"));
  EXPECT_THAT(values(R"(model.name='a,b',c\,d,../2/../m.gguf,jo's)"),
              ElementsAre("a,b", "c,d", "../2/../m.gguf", "jo's"));
  EXPECT_THAT(values(R"(machine.pcie="3.0 x16,4.0 x16")"), ElementsAre("3.0 x16", "4.0 x16"));
}

TEST(Variation, MistakesAreNamed) {
  for (const auto& [text, words] : {std::pair("job.batch", "is not KEY=VALUES"),
                                    {"job.batch=,", "no values"},
                                    {"job.batch=1..8:0", "neither a step"},
                                    {"job.batch=1..8:x1", "neither a step"},
                                    {"job.depth=0..8:x2", "cannot reach 0"},
                                    {"machine.ram=1..8 gigs", "unknown unit 'gigs'"},
                                    {"plan.kv={gpu=1", "never closed"},
                                    {"job.batch=1..999999999999", "limit of 20,000"}}) {
    EXPECT_THAT(error_of([typed = text] { parse_variation(typed); }), HasSubstr(words)) << text;
  }
}

TEST(Sweep, EachPointIsWhatPredictGives) {
  const Sweep result = swept(streamed(), {"machine.link_h2d=5GB/s,10GB/s", "batch=1,4"});
  ASSERT_EQ(result.points.size(), 4);
  EXPECT_THAT(result.points[1].values, ElementsAre("5GB/s", "4"));
  for (const SweepPoint& point : result.points) {
    const double alone =
        seconds(predict(streamed({{"machine.link_h2d", point.values[0]}, {"job.batch", point.values[1]}})));
    EXPECT_EQ(seconds(point.prediction), alone);
    EXPECT_EQ(seconds(predict({.settings = point.settings})), alone);
  }
  // The link is the limit, so twice its rate halves the time.
  EXPECT_NEAR(seconds(result.points[0].prediction) / seconds(result.points[2].prediction), 2, 0.03);
}

TEST(Sweep, APointsSettingsKeepAnEnginesOwnDefaults) {
  const Question question{
      "",
      {{"model.name", "opt-1.3b"}, {"model.layers", "1"}, {"machine.gpu", "t4"}, {"engine.name", "flexgen"}}};
  const SweepPoint point = swept(question, {"job.prompt=8"}).points.at(0);
  // FlexGen writes 32 tokens for each of 4 sequences.
  EXPECT_EQ(setting(point, "job.batch"), "4");
  EXPECT_EQ(setting(point, "job.output"), "32");
  EXPECT_EQ(seconds(predict({.settings = point.settings})), seconds(point.prediction));
}

TEST(Sweep, AnImageModelIsNeverGivenTokens) {
  const Question question{"", {{"model.name", "small-cnn"}, {"machine.gpu", "t4"}}};
  const Sweep planned = sweep(question, {.vary = {{"job.batch", {"2"}}}, .best = PlanOptions{}});
  EXPECT_THAT(planned.warnings, ElementsAre());
  EXPECT_THAT(to_json(planned), Not(HasSubstr("\"sequence\"")));
  EXPECT_THAT(predict({.settings = swept(question, {"job.batch=2"}).points.at(0).settings}).warnings,
              ElementsAre());
  EXPECT_THAT(to_json(plan(question, {.advise = false})),
              testing::AllOf(Not(HasSubstr("\"sequence\"")), Not(HasSubstr("job.sequence"))));
}

TEST(Sweep, WhatDoesNotFitOrMakesNoSenseIsARow) {
  const Sweep result = swept(streamed({{"plan.weights", "gpu"}}), {"machine.gpu_memory=24GiB,2GiB"});
  EXPECT_TRUE(result.points[0].prediction.fits);
  EXPECT_FALSE(result.points[1].prediction.fits);
  EXPECT_EQ(result.points[1].error, "");
  const Sweep mixed = swept(streamed(), {"machine.gpu=none,t4", "plan.weights=gpu,ram"});
  EXPECT_THAT(mixed.points[0].error, HasSubstr("there is a gpu share"));
  EXPECT_EQ(
      std::ranges::count_if(mixed.points, [](const SweepPoint& point) { return point.prediction.fits; }), 3);
}

TEST(Sweep, RefusesMistakesBeforeItPredicts) {
  const auto refusal = [](const std::vector<Variation>& vary) {
    return error_of([&] {
      sweep(streamed(), {.vary = vary, .progress = [](double /*done*/, std::string_view stage) {
                           return stage != "Predicting";
                         }});
    });
  };
  EXPECT_THAT(refusal({parse_variation("job.batch=1..200"), parse_variation("job.depth=1..101")}),
              HasSubstr("200 x 101 has 20,200 points"));
  EXPECT_THAT(refusal({{"job.batch", {"1", "2"}}, {"machine.gpu", {"t4", "rtx-409"}}}), HasSubstr("rtx-409"));
  EXPECT_THAT(refusal({{"job.bacth", {"1"}}}), HasSubstr("job.batch"));
  EXPECT_THAT(refusal({}), HasSubstr("nothing is varied"));
}

TEST(Sweep, ProgressCanStopIt) {
  error_of(
      [] {
        sweep(streamed(), {.vary = {parse_variation("job.depth=1..20000")},
                           .progress = [](double /*done*/, std::string_view /*stage*/) { return false; }});
      },
      ErrorKind::cancelled);
}

TEST(Sweep, OneShareMovesAndAnOverrideGivesWay) {
  const Sweep shares = swept(streamed({{"plan.weights", "{ram=0.75,disk=0.25}"}}), {"plan.weights.gpu=0.2"});
  EXPECT_EQ(setting(shares.points[0], "plan.weights"), "{gpu=0.2,ram=0.6,disk=0.2}");
  const Sweep links = swept(streamed({{"machine.link_h2d", "25GB/s"}}), {"machine.pcie=3.0 x8,3.0 x16"});
  EXPECT_GT(seconds(links.points[0].prediction), 1.8 * seconds(links.points[1].prediction));
  EXPECT_THAT(links.warnings, testing::Contains(HasSubstr("machine.link_h2d would override machine.pcie")));
}

TEST(Sweep, TheBestPlanKeepsWhatIsVaried) {
  const Sweep result = sweep(streamed(), {.vary = {{"plan.prefetch", {"0", "2"}}}, .best = PlanOptions{}});
  for (const SweepPoint& point : result.points) {
    EXPECT_EQ(setting(point, "plan.prefetch"), point.values[0]);
    // It all fits on the card, whose memory is some forty times as fast as the link.
    EXPECT_LT(seconds(point.prediction), seconds(predict(streamed())) / 10);
    EXPECT_EQ(seconds(predict({.settings = point.settings})), seconds(point.prediction));
  }
}

TEST(Sweep, TextNeverBecomesAFormulaOrMarkup) {
  const Sweep result = swept(streamed(), {R"(machine.cpu==1+1,@a,-b,'+c,"d"',e;=f,<g>&)"});
  const std::string text = to_csv(result);
  const CsvTable table(text, "sweep.csv", "fits");
  std::vector<std::string_view> cells;
  for (const CsvRow& row : table.rows()) cells.push_back(row.text("machine.cpu"));
  EXPECT_THAT(cells, ElementsAre("'=1+1", "'@a", "'-b", R"('+c,"d")", "e;'=f", "<g>&"));
  EXPECT_EQ(table.rows()[0].number("total_s"), seconds(result.points[0].prediction));
  EXPECT_THAT(to_svg(draw(result)), testing::AllOf(HasSubstr("&lt;g&gt;&amp;"), Not(HasSubstr("<g>"))));
}

TEST(SweepPlot, EveryPointHasItsOwnSpotWithinThePicture) {
  const Sweep result = swept(streamed(), {"machine.ram=1GiB,64GiB", "job.batch=1,2", "plan.prefetch=0,1"});
  for (const bool lines : {false, true}) {
    const Drawing drawing = draw(result, {.lines = lines}, Drawing::Style{560, 300});
    std::vector<std::int64_t> ids;
    for (const Drawing::Spot& spot : drawing.spots) {
      ids.push_back(spot.id);
      EXPECT_TRUE(spot.least.x > 0 && spot.least.y > 0 && spot.most.x < 560 && spot.most.y < 300);
      EXPECT_THAT(spot.note, HasSubstr("machine.ram = " + result.points[spot.id].values[0]));
    }
    EXPECT_THAT(ids, testing::UnorderedElementsAre(0, 1, 2, 3, 4, 5, 6, 7));
    for (const char* words : {">machine.ram<", ">prefetch = 1<", ">Does not fit<", ">Link<", "tokens/s"})
      EXPECT_THAT(to_svg(drawing), HasSubstr(words));
  }
  const Variation many = parse_variation("job.depth=1..13");
  EXPECT_THAT(error_of([&] {
                check_plot({result.vary[0], result.vary[1], many}, {});
              }),
              HasSubstr("13 small plots"));
  EXPECT_THAT(error_of([&] { check_plot({result.vary[0], many}, {.lines = true}); }), HasSubstr("13 lines"));
}

TEST(SweepCommand, RanksMachinesBySpeedPerPrice) {
  const TemporaryFolder folder;
  const auto machine = [&](const std::string& name, const std::string& keys) {
    return folder.write(name + ".toml", "[machine]\ngpu = 'rtx-4090'\n" + keys);
  };
  // Twice as fast at three times the price. The scenario's own RAM would fit nothing.
  const std::string job = folder.write("job.toml", to_toml(streamed({{"machine.ram", "1GiB"}})));
  const Outcome outcome = run_spillcast({"sweep", job, machine("fast", "link_h2d = '20 GB/s'\nprice = 3000"),
                                         machine("cheap", "link_h2d = '10 GB/s'\nprice = 1000"),
                                         machine("tiny", "ram = '1 GiB'\nprice = 1"), "--json", "--plot",
                                         folder.path("out.svg")});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const std::vector<Value> points = outcome.json().find("points")->items();
  ASSERT_EQ(points.size(), 3);
  EXPECT_EQ(points[0].find("rank")->integer(), 2);
  EXPECT_EQ(points[1].find("rank")->integer(), 1);
  EXPECT_EQ(points[2].find("rank"), nullptr);
  EXPECT_EQ(points[1].find("vary")->find("machine")->text(), folder.path("cheap.toml"));
  EXPECT_NEAR(points[1].find("speed_per_price")->number() / points[0].find("speed_per_price")->number(), 1.5,
              0.03);
  EXPECT_THAT(read_file(folder.path("out.svg"), mib), HasSubstr(">cheap<"));
  const Outcome text =
      run_spillcast({"sweep", job, "--machine", folder.path("fast.toml") + "," + folder.path("cheap.toml")});
  EXPECT_THAT(text.out, HasSubstr("1  cheap"));
  EXPECT_THAT(text.out, HasSubstr("Fastest: machine = fast"));
}

TEST(SweepCommand, ReadsAPipeOnceAndAnswersEvenIfNothingFits) {
  const TemporaryFolder folder;
  const Outcome outcome = run_shell("cat " + folder.write("job.toml", to_toml(streamed())) +
                                    " | spillcast sweep - --ram 1GiB --vary job.batch=1,2 --json");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const Value point = outcome.json().find("points")->items().at(1);
  EXPECT_FALSE(point.find("fits")->flag());
  EXPECT_EQ(point.find("vary")->find("job.batch")->integer(), 2);
}

}  // namespace
}  // namespace spillcast
