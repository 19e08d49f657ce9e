#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "gui/layout/frame.hpp"
#include "tests/gui/samples/sample_traces.hpp"

namespace spillcast::gui {
namespace {

using testing::ElementsAre;

Projection showing(double start, double end, int width) {
  return {{start, end, width}, 0};
}

std::vector<Interval> random_intervals(int count, Nanoseconds longest, Nanoseconds longest_gap) {
  std::mt19937 random(7);
  std::vector<Interval> intervals;
  for (Nanoseconds time = 0; std::ssize(intervals) < count; time = intervals.back().end) {
    time += random() % longest_gap;
    intervals.push_back({time, time + 1 + static_cast<Nanoseconds>(random() % longest)});
  }
  return intervals;
}

Nanoseconds covered_by(const std::vector<Interval>& intervals, Interval range) {
  Nanoseconds sum = 0;
  for (const Interval& each : intervals) {
    sum += std::max<Nanoseconds>(0, std::min(each.end, range.end) - std::max(each.start, range.start));
  }
  return sum;
}

TEST(Viewport, ZoomKeepsTheTimeUnderTheCursor) {
  // Pixel 25 of 100 is at 1250; half the length is 500, of which a quarter lies before it.
  const Viewport zoomed = Viewport{1000, 2000, 100}.zoomed(25, 2);
  EXPECT_DOUBLE_EQ(zoomed.start, 1125);
  EXPECT_DOUBLE_EQ(zoomed.end, 1625);
  EXPECT_DOUBLE_EQ((Viewport{0, 100, 100}.zoomed(0, 1e9).length()), shortest_view_ns);
}

TEST(Viewport, StaysInsideTheTrace) {
  const Viewport moved = Viewport{900, 1100, 100}.within(0, 1000);
  EXPECT_DOUBLE_EQ(moved.start, 800);
  EXPECT_DOUBLE_EQ((Viewport{-50, 5000, 100}.within(0, 1000).length()), 1000);
}

TEST(Viewport, KeepsNanosecondsOfAClockThatCountsFrom1970) {
  constexpr Nanoseconds origin = 1'700'000'000'000'000'001;
  const Projection projection({0, 100, 100}, origin);
  EXPECT_DOUBLE_EQ(projection.x_of(origin + 37), 37);
  EXPECT_EQ(projection.time_at(37), origin + 37);
}

TEST(Ruler, LabelsRoundTimesWithTheDigitsThatDiffer) {
  std::vector<std::string> labels;
  for (const Tick& tick : ruler_ticks({1.2e9, 1.2e9 + 4.5e6, 300})) {
    if (!tick.label.empty()) labels.push_back(tick.label);
  }
  // 100 pixels are 1.5 ms, so the step is 2 ms.
  EXPECT_THAT(labels, ElementsAre("1.200 s", "1.202 s", "1.204 s"));
}

TEST(Stacking, PutsEachSpanInTheFirstRowWithRoom) {
  const SharedTrace shown =
      show_trace(trace_of_intervals({{0, 100}, {10, 50}, {20, 60}, {50, 70}, {100, 110}}));
  ASSERT_EQ(shown->rows[0].size(), 3);
  EXPECT_THAT(shown->rows[0][0].spans(), ElementsAre(0, 4));
  EXPECT_THAT(shown->rows[0][1].spans(), ElementsAre(1, 3));
  EXPECT_THAT(shown->rows[0][2].spans(), ElementsAre(2));
  EXPECT_EQ(shown->row_of(3), 1);
}

TEST(Stacking, DropsNothingHoweverManyOverlap) {
  const SharedTrace shown = show_trace(trace_of_intervals(std::vector<Interval>(500, {0, 100})));
  EXPECT_EQ(shown->rows[0].size(), 500);
}

TEST(Folding, DrawsWideSpansAsBoxesAndNarrowOnesAsCoverage) {
  // At 100 ns a pixel: a box from 1 to 6, then 25 ns and 25 ns in column 8.
  const SharedTrace shown = show_trace(trace_of_intervals({{100, 600}, {800, 825}, {850, 875}}));
  const RowDrawing drawing = shown->rows[0][0].draw(showing(0, 1000, 10));
  ASSERT_EQ(drawing.boxes.size(), 1);
  EXPECT_FLOAT_EQ(drawing.boxes[0].left, 1);
  EXPECT_FLOAT_EQ(drawing.boxes[0].right, 6);
  EXPECT_FLOAT_EQ(drawing.columns[8].load.busy(), 0.5);
  EXPECT_FLOAT_EQ(drawing.columns[7].load.busy(), 0);
}

TEST(Folding, LeavesAMarkForASpanOfNoDuration) {
  const SharedTrace shown = show_trace(trace_of_intervals({{0, 0}, {550, 550}}));
  EXPECT_GT(shown->rows[0][0].draw(showing(0, 1000, 10)).columns[5].load.busy(), 0);
}

TEST(Folding, AccountsForAllTheTimeInViewAtEveryZoom) {
  const std::vector<Interval> intervals = random_intervals(20'000, 100, 100);
  const SharedTrace shown = show_trace(trace_of_intervals(intervals));
  constexpr int width = 400;
  for (Nanoseconds length = intervals.back().end / 2; length > 50; length /= 3) {
    const Interval range{123'456, 123'456 + length};
    const RowDrawing drawing = shown->rows[0][0].draw(showing(range.start, range.end, width));
    double pixels = 0;
    for (const Column& column : drawing.columns) pixels += column.load.busy();
    for (const Box& box : drawing.boxes)
      pixels += std::min<double>(box.right, width) - std::max(box.left, 0.0F);
    // A fold that the edge of the view cuts counts in proportion.
    EXPECT_NEAR(pixels, 1.0 * covered_by(intervals, range) / length * width, 1) << length;
    EXPECT_LE(drawing.boxes.size(), width / SpanRow::narrowest_box + 2);
  }
}

TEST(Folding, KeepsTheExposedShareOfCopies) {
  const SharedTrace shown = show_trace(streamed_trace(TraceOrigin::predicted));
  // All in one column of 80 ms: 40 ms of copies, of which 3 x 4 ms run beside compute.
  const Column column = shown->rows[copy_lane][0].draw(showing(0, 80 * ms, 1)).columns[0];
  EXPECT_FLOAT_EQ(column.load.by_tint[static_cast<int>(Tint::weight)], 40.0F / 80);
  EXPECT_FLOAT_EQ(column.load.exposed, 28.0F / 80);
}

TEST(Coverage, AgreesWithAPlainSum) {
  const std::vector<Interval> intervals = random_intervals(1000, 50, 50);
  const Coverage coverage(intervals);
  for (const Nanoseconds column : {1, 7, 500, 9000}) {
    const std::vector<float> shares = coverage.columns(showing(-20, -20 + 20 * column, 20));
    for (int x = 0; x < 20; ++x) {
      const Interval range{-20 + x * column, -20 + (x + 1) * column};
      EXPECT_EQ(coverage.within(range), covered_by(intervals, range));
      EXPECT_FLOAT_EQ(shares[x], 1.0F * covered_by(intervals, range) / column);
    }
  }
}

TEST(Curve, ShowsOneBriefPeakAtAnyZoom) {
  Counter counter{.capacity = 200};
  for (Nanoseconds time = 0; time < 10'000; ++time)
    counter.samples.push_back({time, time == 6543 ? 100.0 : 20.0});
  const std::vector<float> heights = Curve(counter).columns(showing(0, 10'000, 10), 10'000);
  for (int x = 0; x < 10; ++x) EXPECT_FLOAT_EQ(heights[x], x == 6 ? 0.5F : 0.1F);
}

TEST(Curve, IsBlankBeforeItsFirstSampleAndAfterTheTrace) {
  const Counter counter{.samples = {{35, 4}}};
  const std::vector<float> heights = Curve(counter).columns(showing(0, 100, 10), 75);
  for (int x = 0; x < 10; ++x) EXPECT_EQ(std::isnan(heights[x]), x < 3 || x > 7) << x;
}

TEST(Stages, NameTheLayersAndTakeInTheirWaits) {
  const SharedTrace shown = show_trace(streamed_trace(TraceOrigin::predicted));
  const auto boxes = draw_stages(shown->trace, shown->layers, StageKind::layer, showing(0, 44 * ms, 44));
  ASSERT_EQ(boxes.size(), 4);
  EXPECT_EQ(boxes[1].label, "layer 1");
  EXPECT_FLOAT_EQ(boxes[1].left, 14);
  EXPECT_FLOAT_EQ(boxes[1].right, 24);
  const auto folded = draw_stages(shown->trace, shown->layers, StageKind::layer, showing(0, 44 * ms, 11));
  ASSERT_EQ(folded.size(), 1);
  EXPECT_EQ(folded[0].label, "");
}

TEST(Frame, LaysOutOnlyTheRowsInView) {
  ViewState view(make_scene({{show_trace(trace_of_intervals(std::vector<Interval>(500, {0, 100})))}}), 800,
                 400);
  view.scroll_to(view.most_scroll());
  const Frame frame = lay_out_frame(view);
  ASSERT_EQ(frame.tracks.size(), 1);
  EXPECT_LT(frame.tracks[0].rows.size(), 25);
  EXPECT_EQ(frame.tracks[0].rows.back().drawing.boxes.at(0).span, 499);
}

}  // namespace
}  // namespace spillcast::gui
