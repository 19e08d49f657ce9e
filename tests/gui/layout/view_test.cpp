#include <gmock/gmock.h>

#include "gui/layout/answer.hpp"
#include "gui/layout/details.hpp"
#include "gui/layout/frame.hpp"
#include "gui/layout/inputs.hpp"
#include "tests/gui/samples/sample_traces.hpp"
#include "tests/support/errors.hpp"
#include "tests/support/paths.hpp"

namespace spillcast::gui {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

SharedScene one_trace() {
  return make_scene({{show_trace(streamed_trace(TraceOrigin::predicted))}});
}

/// Copies take 20 ms, not 10, so the run takes 84 ms, not 44.
SharedScene slow_run() {
  return make_scene({{show_trace(streamed_trace(TraceOrigin::measured, 20 * ms))},
                     {show_trace(streamed_trace(TraceOrigin::predicted))}});
}

std::string text_of(const Details& details) {
  std::string text = details.title + "\n" + details.subtitle + "\n";
  for (const Details::Section& section : details.sections) {
    for (const Details::Line& line : section.lines)
      text += section.heading + "/" + line.label + ": " + line.value + "\n";
  }
  return text;
}

TEST(Tracks, PutThePredictionAboveTheErrorAndTheMeasurement) {
  const ViewState view(slow_run(), 1000, 700);
  std::vector<std::string> names;
  for (const Track& track : view.tracks()) names.push_back(track.name);
  EXPECT_THAT(names,
              ElementsAre("Predicted", "Pass", "Layer", "GPU", "RAM to GPU", "GPU memory", "Error so far",
                          "Measured", "Pass", "Layer", "GPU", "RAM to GPU", "GPU memory"));
  EXPECT_EQ(view.tracks()[3].note, "36% busy");  // 16 of 44 ms
  EXPECT_EQ(view.most_scroll(), 0);
}

TEST(Tracks, FoldAwayAndOpenAgainForASpanInside) {
  ViewState view(one_trace(), 1000, 700);
  view.toggle(view.tracks().front());
  EXPECT_EQ(view.tracks().size(), 1);
  EXPECT_FALSE(outline_of(view, {0, 1}));
  view.reveal({0, 1});
  EXPECT_TRUE(outline_of(view, {0, 1}));
}

TEST(ViewState, FindsTheSpanUnderAPointOrJustBesideIt) {
  const ViewState view(one_trace(), 1000, 700);
  const double y = view.y_of(*view.track_of({0, 1})) + 5;
  const auto x_at = [&](Nanoseconds time) { return view.regions().gutter + view.viewport().x_of(time); };
  EXPECT_EQ(view.hit(x_at(22 * ms), y).span, (SpanRef{0, 3}));
  EXPECT_EQ(view.hit(x_at(24 * ms) + 2, y).span, (SpanRef{0, 3}));
  EXPECT_FALSE(view.hit(x_at(27 * ms), y).span);
}

TEST(ViewState, AligningStartsTwinsTogetherAndLeavesTheSelectionInPlace) {
  ViewState view(slow_run(), 1000, 700);
  view.zoom_to({25.0 * ms, 40.0 * ms});
  view.select(SpanRef{0, 5});
  const double before = lay_out_frame(view).selected->left;
  view.set_aligned(true);
  EXPECT_EQ(view.shift(), 30 * ms);  // Layer 2 computes at 60 ms, not 30.
  const Frame frame = lay_out_frame(view);
  EXPECT_NEAR(frame.selected->left, before, 1e-6);
  EXPECT_NEAR(frame.twin->left, before, 1e-6);
}

TEST(ViewState, KeepsItsPlaceInANewSceneUnlessItShowedEverything) {
  ViewState view(one_trace(), 1000, 700);
  view.replace_scene(slow_run());
  EXPECT_GE(view.viewport().end, 84 * ms);
  view.set_viewport({1.0 * ms, 2.0 * ms, view.viewport().width});
  view.replace_scene(one_trace());
  EXPECT_DOUBLE_EQ(view.viewport().end, 2 * ms);
}

TEST(ErrorStrip, RisesFromNothingToTheWholeDifference) {
  const SharedScene scene = slow_run();
  EXPECT_NEAR(error_at(*scene->comparison, 0).value(), 0, 1);
  EXPECT_NEAR(error_at(*scene->comparison, 83.99 * ms).value(), 40 * ms, 0.02 * ms);
  EXPECT_FALSE(error_at(*scene->comparison, 85 * ms));
}

TEST(Details, GiveACopysBytesRateShareOfPeakAndExposure) {
  // 100 MB in 10 ms is half of 20 GB/s, and compute runs for the first 4 ms.
  const std::string text = text_of(describe_span(*one_trace(), {0, 2}));
  EXPECT_THAT(text, HasSubstr("decode 0, layer 1"));
  EXPECT_THAT(text, HasSubstr("Bytes: 95.4 MiB"));
  EXPECT_THAT(text, HasSubstr("Rate: 10.0 GB/s, 50% of peak"));
  EXPECT_THAT(text, HasSubstr("Exposed: 6.00 ms, 60% of it"));
}

TEST(Details, ListWhatAStepWaitedForWithTheLastFirst) {
  EXPECT_THAT(text_of(describe_span(*one_trace(), {0, 3})),
              HasSubstr("Waited for/load: \nWaited for/RAM to GPU: ended just then\n"
                        "Waited for/ffn: \nWaited for/GPU: ended 6.00 ms before"));
}

TEST(Details, TotalARangeInProportion) {
  // From 5 to 25 ms: 8 ms of compute, and 20 ms of copies that move 200 MB.
  const std::string text = text_of(describe_range({one_trace(), 1000, 700}, {5.0 * ms, 25.0 * ms}));
  EXPECT_THAT(text, HasSubstr("Compute: 8.00 ms, 40%"));
  EXPECT_THAT(text, HasSubstr("Copies exposed: 12.0 ms, 60%"));
  EXPECT_THAT(text, HasSubstr("RAM to GPU: 20.0 ms in 3 spans\n191 MiB at 10.0 GB/s"));
}

TEST(Headline, GivesTheErrorAndBothOverlaps) {
  // 40 of 84 ms; 12 of 40 ms and 12 of 80 ms of copies are hidden.
  const std::string text = headline_of(*slow_run()).text();
  EXPECT_THAT(text, HasSubstr("Measured on a test card"));
  EXPECT_THAT(text, HasSubstr("Total error: 48% (40.0 ms slower)"));
  EXPECT_THAT(text, HasSubstr("Overlap: 30% | 15%"));
}

TEST(Headline, CountsTheStepsOfTwoPredictionsThatDoNotMatch) {
  Trace longer = streamed_trace(TraceOrigin::predicted);
  longer.add_span({44 * ms, 11 * ms, compute_lane, "head", Role::weight, 0, 0, "matmul",
                   TraceStep{"decode", 0, 4, "head"}});
  const std::string text = answer_of({one_trace()->sides[0], {show_trace(longer)}}).headline.text();
  EXPECT_THAT(text, HasSubstr("Difference: +25% (+11.0 ms)"));
  EXPECT_THAT(text, HasSubstr("Steps matched: 8 (1 unmatched)"));
  EXPECT_THAT(text, Not(HasSubstr("error")));
}

TEST(Highlight, FindsNamesInAnyCaseAndStepIds) {
  const SharedScene scene = slow_run();
  const Highlight loads = Highlight::matching(*scene, "LOA");
  EXPECT_EQ(loads.count(), 8);
  EXPECT_EQ(loads.at(1), (SpanRef{0, 2}));
  EXPECT_EQ(loads.at(-1), (SpanRef{1, 6}));
  EXPECT_EQ(Highlight::matching(*scene, "decode/0/2/").count(), 4);
  EXPECT_FALSE(Highlight::matching(*scene, "nothing").at(0));
}

TEST(Highlight, LightsTheCriticalPathInBoxesAndInFolds) {
  // The path is the four copies and the last compute.
  const SharedScene scene = one_trace();
  const Highlight path = Highlight::critical_path(*scene);
  const SpanRow& row = scene->shown(0).rows[compute_lane][0];
  std::vector<bool> lit;
  for (const Box& box : row.draw({{0, 44.0 * ms, 440}, 0}, path.light(0, compute_lane, 0)).boxes)
    lit.push_back(box.lit);
  EXPECT_THAT(lit, ElementsAre(false, false, false, true));
  EXPECT_FLOAT_EQ(row.draw({{0, 80.0 * ms, 1}, 0}, path.light(0, compute_lane, 0)).columns[0].lit, 4.0F / 80);
}

TEST(Inputs, AreToldApartByWhatTheyHold) {
  const TemporaryFolder folder;
  const std::string scenario = folder.write("a.json", R"({"model": {"name": "opt-125m"}})");
  const std::string trace = folder.write("b.json", R"({"model": {}, "traceEvents": []})");
  const Inputs inputs = sort_inputs({trace, scenario, trace});
  EXPECT_EQ(inputs.scenario, scenario);
  EXPECT_THAT(inputs.traces, ElementsAre(trace, trace));
  EXPECT_THAT(error_of([&] { sort_inputs({trace, trace, trace}); }), HasSubstr("a third trace"));
  EXPECT_THAT(error_of([&] { sort_inputs({scenario, scenario}); }), HasSubstr("a second scenario"));
}

TEST(Inputs, AnExampleHasATitleAndItsSettings) {
  const Example example = read_example({"a.toml",
                                        "# Does it fit? Barely.\n# Try --batch.\n[model]\nname = "
                                        "'opt-125m'\n[plan]\nweights = { ram = 1 }\n"});
  EXPECT_EQ(example.title, "Does it fit?");
  EXPECT_EQ(example.description, "Barely.");
  EXPECT_THAT(to_toml({.settings = example.settings}), HasSubstr("weights = { ram = 1"));
}

TEST(Inputs, ANewLinkDropsTheMeasuredRatesOfTheOldOne) {
  std::vector<Setting> settings{{"machine.link_h2d", "25 GB/s"}, {"machine.ram", "64 GiB"}};
  apply_setting(settings, {"machine.pcie", "5.0 x16"});
  EXPECT_EQ(value_of(settings, "machine.link_h2d"), "");
  EXPECT_EQ(value_of(settings, "machine.ram"), "64 GiB");
}

TEST(Inputs, ChangesAreNamedKeyByKey) {
  const std::vector<Setting> before{{"job.batch", "1"}, {"machine.ram", "64 GiB"}};
  std::vector<Setting> after = before;
  EXPECT_FALSE(apply_setting(after, {"job.batch", "1"}));
  EXPECT_FALSE(apply_setting(after, {"plan.slice", ""}));
  EXPECT_TRUE(apply_setting(after, {"machine.ram", ""}));
  EXPECT_TRUE(apply_setting(after, {"plan.prefetch", "2"}));
  EXPECT_EQ(describe_changes(before, after), "machine.ram 64 GiB → default, plan.prefetch default → 2");
}

}  // namespace
}  // namespace spillcast::gui
