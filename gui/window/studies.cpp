#include <QAction>
#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QMenu>
#include <QTabBar>
#include <QTabWidget>
#include <QToolTip>

#include "base/files.hpp"
#include "gui/paint/paint_drawing.hpp"
#include "gui/paint/picture.hpp"
#include "gui/panels/explorer.hpp"
#include "gui/panels/look.hpp"
#include "gui/panels/plan_page.hpp"
#include "gui/panels/plot_view.hpp"
#include "gui/panels/sweep_page.hpp"
#include "gui/panels/timeline_view.hpp"
#include "gui/window/main_window.hpp"

namespace spillcast::gui {

QWidget* MainWindow::lay_out_views() {
  views_->setObjectName("views");
  views_->addTab(explorer_, "Timeline");
  views_->addTab(plan_, "Plan");
  views_->addTab(sweep_, "Sweep");
  for (StudyPage* page : std::initializer_list<StudyPage*>{plan_, sweep_}) {
    connect(page, &StudyPage::timeline_chosen, this, [this, page](const std::vector<Setting>& settings) {
      visited_from_ = page;
      session_->visit(settings);
      show_view(explorer_);
    });
    connect(page, &StudyPage::edits_chosen, this, [this](const std::vector<Setting>& settings) {
      session_->go_back();
      session_->edit_all(settings);
    });
    connect(page, &StudyPage::copy_chosen, this, &MainWindow::copy_text);
  }
  connect(views_, &QTabWidget::currentChanged, this, [this] {
    // A page is about the user's own scenario, so the form must show that.
    if (study() != nullptr) session_->go_back();
    update_actions();
  });
  return views_;
}

void MainWindow::add_study_actions(QMenu* menu) {
  add_action(menu, "Show the &timeline", {{"Ctrl+T"}}, Needs::answer, [this] { show_view(explorer_); });
  add_action(menu, "P&lan", {{"Ctrl+L"}}, Needs::scenario, [this] { show_view(plan_); });
  add_action(menu, "S&weep", {{"Ctrl+G"}}, Needs::scenario, [this] { show_view(sweep_); });
  QAction* keep =
      add_action(menu, "&Keep this plan or point", {{"Ctrl+K"}}, Needs::visit, [this] { session_->stay(); });
  keep->setIconText("Keep");
  keep->setToolTip("Make this the scenario (Ctrl+K)");
  QAction* back =
      add_action(menu, "Go &back", {{"Alt+Left"}}, Needs::visit, [this] { show_view(visited_from_); });
  back->setIconText("Back");
  back->setToolTip("Return to the plans or the sweep, and to the scenario as it was (Alt+Left)");
  auto* corner = new QWidget;
  auto* buttons = new QHBoxLayout(corner);
  buttons->setContentsMargins(0, 0, 10, 3);
  for (QAction* each : {keep, back}) buttons->addWidget(action_button(each));
  views_->setCornerWidget(corner);
  menu->addSeparator();
}

StudyPage* MainWindow::study() const {
  return qobject_cast<StudyPage*>(views_->currentWidget());
}

void MainWindow::show_view(QWidget* view) {
  views_->setCurrentWidget(view);
  (study() != nullptr ? static_cast<QWidget*>(study()->plot()) : explorer_->timeline())->setFocus();
}

void MainWindow::show_studies() {
  const bool has_scenario = session_->scenario().has_value();
  if (!has_scenario) views_->setCurrentWidget(explorer_);
  views_->tabBar()->setVisible(has_scenario);
  views_->cornerWidget()->setVisible(session_->visiting());
  if (session_->visiting()) return;
  const std::vector<Setting> settings =
      has_scenario ? session_->scenario()->settings : std::vector<Setting>();
  plan_->set_scenario(settings);
  sweep_->set_scenario(settings);
}

void MainWindow::copy_text(const std::string& text) {
  if (text.empty()) return;
  QApplication::clipboard()->setText(QString::fromStdString(text));
  QToolTip::showText(QCursor::pos(), "<p>Copied: " + html_text(text) + "</p>", this);
}

void MainWindow::export_study_to(const std::string& path) {
  const bool as_table = lower_case(path).ends_with(".csv");
  exporting_->start([path, as_table, drawing = study()->plot()->drawing(),
                     swept = sweep_->result()](const Job::Report& /*report*/) {
    if (as_table ? !swept : !drawing)
      throw failure("", "there is nothing to export yet", "Wait for the answer.");
    if (as_table || lower_case(path).ends_with(".svg")) {
      write_file(path, as_table ? to_csv(*swept) : to_svg(*drawing));
    } else {
      write_png(paint_drawing(*drawing, 2), path);
    }
    return [] {};
  });
}

}  // namespace spillcast::gui
