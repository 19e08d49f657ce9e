#include <QAction>
#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QTextBrowser>

#include "base/files.hpp"
#include "gui/layout/plot_cursor.hpp"
#include "gui/panels/plot_view.hpp"
#include "gui/panels/sweep_page.hpp"
#include "gui/panels/sweep_table.hpp"
#include "gui/window/launch.hpp"
#include "tests/gui/window/driver.hpp"
#include "tests/support/program.hpp"

namespace spillcast::gui {
namespace {

using testing::HasSubstr;

class Study : public Window {
 protected:
  void open_sweep(const QStringList& vary) {
    open_scenario();
    find<SweepPage>()->set_variations(vary);
    press(QKeySequence("Ctrl+G"));
  }

  void click_spot(std::int64_t id) {
    PlotView* shown = window->study()->plot();
    const Drawing::Spot& spot = *spot_with_id(*shown->drawing(), id);
    click(shown, QPointF(spot.least.x + spot.most.x, spot.least.y + spot.most.y).toPoint() / 2);
  }

  std::string setting(const char* key) const { return value_of(window->session().scenario()->settings, key); }

  Value answer_to_copied_command() {
    press(QKeySequence("Ctrl+Shift+C"));
    const Outcome outcome = run_shell(QApplication::clipboard()->text().toStdString() + " --json");
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.json();
  }
};

TEST_F(Study, AClickOnAPointVisitsItsTimeline) {
  open_sweep({"job.batch=1,4", "machine.pcie=3.0 x4,5.0 x16"});
  const Value points = *answer_to_copied_command().find("points");
  click_spot(2);
  EXPECT_EQ(window->study(), nullptr);
  EXPECT_EQ(setting("job.batch"), "4");
  EXPECT_EQ(setting("machine.pcie"), "3.0 x4");
  EXPECT_THAT(headline(),
              HasSubstr("Total time: " + format_duration(points.items()[2].find("total_s")->number())));
  click_button("Back");
  EXPECT_EQ(setting("machine.pcie"), "4.0 x16");
  EXPECT_FALSE(window->isWindowModified());

  // The pointer left the outline on the lower right cell.
  for (const char* key : {"Up", "Left", "Return"}) press(QKeySequence(key));
  EXPECT_EQ(setting("job.batch"), "1");
  EXPECT_EQ(setting("machine.pcie"), "5.0 x16");
  click_button("Keep");
  EXPECT_TRUE(window->isWindowModified());
  EXPECT_FALSE(window->action("Go back")->isEnabled());
}

TEST_F(Study, ASweepFollowsEditsAndIsExported) {
  open_sweep({"job.batch=1,2,3"});
  set_box("job.output", "5");
  EXPECT_THAT(find<SweepPage>()->result()->subject, HasSubstr("output 5"));
  window->export_picture_to(folder.path("plot.svg").c_str());
  settle(*window);
  EXPECT_EQ(read_file(folder.path("plot.svg"), mib), to_svg(*window->study()->plot()->drawing()));
  will_choose_file(folder.path("table").c_str());
  window->action("Export the sweep as CSV")->trigger();
  settle(*window);
  EXPECT_THAT(read_file(folder.path("table.csv"), mib), testing::StartsWith("job.batch,fits,"));
  find<QComboBox>("View")->setCurrentText("Table");
  settle(*window);
  auto* table = find<SweepTableView>();
  click(table->viewport(), table->visualRect(table->model()->index(2, 0)).center());
  EXPECT_EQ(setting("job.batch"), "3");
}

TEST_F(Study, AMistakeIsShownAndALongSweepCanBeCancelled) {
  open_sweep({"job.batch=1,many"});
  EXPECT_THAT(notice(), HasSubstr("job.batch"));
  find<SweepPage>()->set_variations({"job.depth=1..20000"});
  QApplication::processEvents();
  EXPECT_EQ(notice(), "");
  click_button("Cancel");
  EXPECT_EQ(find<SweepPage>()->result(), nullptr);
}

TEST_F(Study, ThePlanPageAgreesWithItsCommand) {
  open_scenario();
  set_box("plan.weights", "disk");
  press(QKeySequence("Ctrl+L"));
  const Value answer = answer_to_copied_command();
  const std::string text = find<QTextBrowser>("plans")->toPlainText().toStdString();
  EXPECT_THAT(text, HasSubstr("1. " + answer.find("best")->find("kind")->text()));
  for (const Value& advice : answer.find("advice")->items())
    EXPECT_THAT(text, HasSubstr(advice.find("sentence")->text()));
  click_spot(0);
  EXPECT_THAT(headline(),
              HasSubstr("Total time: " + format_duration(answer.find("best")->find("total_s")->number())));
}

}  // namespace
}  // namespace spillcast::gui
