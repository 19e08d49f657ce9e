#include <QtTest/qtestmouse.h>

#include <QLineEdit>
#include <QSvgRenderer>
#include <QTextDocument>
#include <QToolTip>

#include "base/files.hpp"
#include "gui/panels/causes_list.hpp"
#include "gui/panels/details_pane.hpp"
#include "gui/window/launch.hpp"
#include "tests/gui/window/driver.hpp"

namespace spillcast::gui {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr SpanRef a_copy{0, 2};
constexpr SpanRef a_compute{0, 3};

std::string tooltip() {
  QTextDocument document;
  document.setHtml(QToolTip::text());
  return document.toPlainText().toStdString();
}

TEST_F(Window, HiddenAndExposedCopyTimeLookDifferentInBothThemes) {
  open_one_trace();
  for (const auto& [name, theme] :
       {std::pair("Dark theme", dark_theme()), std::pair("Light theme", light_theme())}) {
    window->action(name)->trigger();
    const QRgb weights = theme.colour(Tint::weight);
    EXPECT_EQ(pixel_at(point_at(a_copy, 13 * ms)), theme.pale(weights));
    EXPECT_EQ(pixel_at(point_at(a_copy, 17 * ms)), weights);
    EXPECT_EQ(pixel_at(point_at(a_compute, 17 * ms)), theme.page);
    const auto is_underlined = [&, warning = theme.warning](Nanoseconds time) {
      const QImage image = plot()->grab().toImage();
      QPoint point = point_at(a_copy, time);
      const int bottom = view().y_of(*view().track_of(a_copy), 1);
      while (point.y() < bottom && image.pixel(point) != warning) ++point.ry();
      return point.y() < bottom;
    };
    EXPECT_FALSE(is_underlined(13 * ms));
    EXPECT_TRUE(is_underlined(17 * ms));
  }
}

TEST_F(Window, TheWheelZoomsAtTheCursorAndADragPans) {
  open_one_trace();
  const QPoint point = point_at(a_copy, 17 * ms);
  const double whole = view().viewport().length();
  turn_wheel(point, 3);
  EXPECT_LT(view().viewport().length(), whole / 2);
  EXPECT_NEAR(point_at(a_copy, 17 * ms).x(), point.x(), 2);
  drag(plot(), point, point - QPoint(100, 0));
  EXPECT_NEAR(point_at(a_copy, 17 * ms).x(), point.x() - 100, 2);
  EXPECT_FALSE(view().selected());
  click_button("Show all");
  EXPECT_DOUBLE_EQ(view().viewport().length(), whole);
}

TEST_F(Window, WasdZoomsAndPans) {
  open_one_trace();
  const double whole = view().viewport().length();
  press(Qt::Key_W);
  const Viewport zoomed = view().viewport();
  EXPECT_LT(zoomed.length(), whole);
  press(Qt::Key_D);
  EXPECT_GT(view().viewport().start, zoomed.start);
  press(Qt::Key_A);
  EXPECT_NEAR(view().viewport().start, zoomed.start, 1);
  press(Qt::Key_S);
  EXPECT_NEAR(view().viewport().length(), whole, 1);
}

TEST_F(Window, TheMinimapDrawsAViewAndThenMovesIt) {
  open_one_trace();
  const auto on_minimap = [&](Nanoseconds time) {
    return QPoint(view().regions().gutter + qRound(view().whole().x_of(time)), 15);
  };
  drag(plot(), on_minimap(10 * ms), on_minimap(20 * ms));
  EXPECT_NEAR(view().viewport().start, 10 * ms, 0.1 * ms);
  EXPECT_NEAR(view().viewport().end, 20 * ms, 0.1 * ms);
  drag(plot(), on_minimap(15 * ms), on_minimap(35 * ms));
  EXPECT_NEAR(view().viewport().start, 30 * ms, 0.2 * ms);
}

TEST_F(Window, TallTracesScroll) {
  open({save_trace("deep.json", trace_of_intervals(std::vector<Interval>(200, {0, 100})))});
  turn_wheel({400, 200}, -100, Qt::ShiftModifier);
  click(plot(), {400, view().regions().tracks_bottom - 5});
  EXPECT_EQ(view().selected().span, 199);
}

TEST_F(Window, AClickShowsDetailsAndKeysFollowTheWaits) {
  open_one_trace();
  click(plot(), point_at(a_compute, 22 * ms));
  EXPECT_THAT(details(), StartsWith("ffn"));
  EXPECT_THAT(details(), HasSubstr("250 GFLOP/s, 25% of peak"));
  press(Qt::Key_G);
  EXPECT_EQ(view().selected(), a_copy);
  EXPECT_THAT(details(), HasSubstr("10.0 GB/s, 50% of peak"));
  press(Qt::Key_BracketRight);
  EXPECT_EQ(view().selected().span, 4);
  press(Qt::Key_F);
  EXPECT_NEAR(view().viewport().length(), 11 * ms, 1);
  press(Qt::Key_Escape);
  EXPECT_THAT(details(), StartsWith("Overview"));
}

TEST_F(Window, ALinkInTheDetailsSelectsItsSpan) {
  open_one_trace();
  click(plot(), point_at(a_compute, 22 * ms));
  auto* pane = find<DetailsPane>();
  click(pane->viewport(), pane->cursorRect(pane->document()->find("load")).center() - QPoint(6, 0));
  EXPECT_EQ(view().selected(), a_copy);
}

TEST_F(Window, ARangeShowsItsTotals) {
  open_one_trace();
  // Compute runs from 10 to 14 and from 20 to 24 ms, whatever pixel the ends fall on.
  drag(plot(), point_at(a_copy, 5 * ms), point_at(a_copy, 27 * ms), Qt::ShiftModifier);
  EXPECT_THAT(details(), StartsWith("Range of 22."));
  EXPECT_THAT(details(), HasSubstr("8.00 ms in 2 spans"));
  drag(plot(), {point_at(a_copy, 16 * ms).x(), Regions::tracks_top - 8}, point_at(a_copy, 5 * ms));
  EXPECT_THAT(details(), HasSubstr("4.00 ms in 1 span"));
}

TEST_F(Window, SearchLightsMatchesAndEnterVisitsThem) {
  open_one_trace();
  press(QKeySequence("Ctrl+F"));
  const double whole = view().viewport().length();
  type(window->focusWidget(), "load");
  EXPECT_DOUBLE_EQ(view().viewport().length(), whole);
  EXPECT_EQ(label("lit count"), "4 found");
  EXPECT_EQ(pixel_at(point_at(a_copy, 17 * ms)), light_theme().colour(Tint::weight));
  EXPECT_GT(qGray(pixel_at(point_at(a_compute, 23 * ms))), 220);
  press(Qt::Key_Return);
  press(Qt::Key_Return);
  EXPECT_EQ(label("lit count"), "2 of 4");
  EXPECT_EQ(view().selected(), a_copy);
  press(Qt::Key_Escape);
  EXPECT_EQ(view().highlight, nullptr);
}

TEST_F(Window, ASearchThatFindsNothingDimsNothing) {
  open_one_trace();
  type(find<QLineEdit>("search"), "nothing");
  EXPECT_EQ(label("lit count"), "0 found");
  EXPECT_EQ(pixel_at(point_at(a_copy, 17 * ms)), light_theme().colour(Tint::weight));
}

TEST_F(Window, TheCriticalPathIsLit) {
  open_one_trace();
  const QRgb on_path = pixel_at(point_at(a_compute, 43 * ms));
  click_button("Critical path");
  EXPECT_EQ(label("lit count"), "5 on the path");
  EXPECT_EQ(pixel_at(point_at(a_compute, 43 * ms)), on_path);
  EXPECT_NE(pixel_at(point_at(a_compute, 23 * ms)), on_path);
}

TEST_F(Window, SelectingAStepMarksItsTwin) {
  open_slow_run();
  EXPECT_THAT(headline(), HasSubstr("Total error: 48%"));
  // The twin, from 20 to 40 ms, gets a dashed outline in the text's colour.
  const auto marked_pixels = [&] {
    const QImage image = plot()->grab().toImage();
    const int y = view().y_of(*view().track_of({1, 2})) + 1;
    int count = 0;
    for (int x = point_at(a_copy, 21 * ms).x(); x < point_at(a_copy, 39 * ms).x(); ++x) {
      count += image.pixel(x, y) == light_theme().text;
    }
    return count;
  };
  EXPECT_EQ(marked_pixels(), 0);
  click(plot(), point_at(a_copy, 17 * ms));
  EXPECT_GT(marked_pixels(), 40);
  EXPECT_THAT(details(), HasSubstr("+10.0 ms, +100%"));
  press(Qt::Key_T);
  EXPECT_EQ(view().selected(), (SpanRef{1, 2}));
}

TEST_F(Window, AClickOnACauseJumpsToItsPlace) {
  open_slow_run();
  auto* causes = find<CausesList>();
  ASSERT_TRUE(causes->isVisible());
  EXPECT_THAT(causes->item(0)->text().toStdString(), HasSubstr("5.00 GB/s, not 10.0 GB/s"));
  turn_wheel(point_at(a_copy, 84 * ms), 20);
  click(causes->viewport(), causes->visualItemRect(causes->item(0)).center());
  EXPECT_THAT(details(), StartsWith("load\nMeasured"));
  EXPECT_GE(view().range_of(view().selected()).start, view().viewport().start);
  EXPECT_LE(view().range_of(view().selected()).end, view().viewport().end);
}

TEST_F(Window, ANameWithMarkupIsShownAsTyped) {
  Trace trace;
  trace.info().title = "<i>t</i>";
  trace.add_span({0, 10 * ms, trace.add_lane({"<u>l</u>", "", LaneKind::compute}), "<b>x</b> &amp; %1"});
  open({save_trace("<b>f.json", trace)});
  EXPECT_THAT(headline(), StartsWith("<i>t</i>"));
  QTest::mouseMove(window->windowHandle(), plot()->mapTo(window.get(), point_at({0, 0}, 5 * ms)));
  EXPECT_THAT(tooltip(), StartsWith("<b>x</b> &amp; %1\n<u>l</u>"));
  click(plot(), point_at({0, 0}, 5 * ms));
  EXPECT_THAT(details(), StartsWith("<b>x</b> &amp; %1\n<u>l</u>"));

  will_choose_file(QString::fromStdString(folder.path("picture")));
  press(QKeySequence("Ctrl+Shift+E"));
  const std::string svg = read_file(folder.path("picture.svg"), 8 * mib);
  EXPECT_TRUE(QSvgRenderer(QByteArray::fromStdString(svg)).isValid());
  EXPECT_THAT(svg, HasSubstr("&lt;b&gt;x&lt;/b&gt; &amp;amp; %1"));
  EXPECT_THAT(svg, Not(HasSubstr("<b>")));
}

TEST_F(Window, ExportsAPngOfEveryTrackAtTwiceTheResolution) {
  open({save_trace("deep.json", trace_of_intervals(std::vector<Interval>(60, {0, 100})))});
  ASSERT_GT(view().most_scroll(), 0);
  const QString path = QString::fromStdString(folder.path("timeline.png"));
  will_choose_file(path);
  press(QKeySequence("Ctrl+E"));
  const QImage image(path);
  EXPECT_EQ(image.width(), 2 * plot()->width());
  EXPECT_GT(image.height(), 2 * view().tracks().back().bottom());
  const QRgb last_row = image.pixel(image.width() / 2, image.height() - 2 * 38);
  EXPECT_GT(qGreen(last_row), qRed(last_row) + 50);

  window->export_picture_to("/no/such/folder/timeline.png");
  settle(*window);
  EXPECT_THAT(notice(), HasSubstr("/no/such/folder/timeline.png"));
}

}  // namespace
}  // namespace spillcast::gui
