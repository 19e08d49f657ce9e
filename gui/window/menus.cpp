#include <QActionGroup>
#include <QMenuBar>
#include <QSplitter>

#include "gui/panels/explorer.hpp"
#include "gui/panels/sweep_page.hpp"
#include "gui/panels/timeline_view.hpp"
#include "gui/panels/what_if_form.hpp"
#include "gui/window/help.hpp"
#include "gui/window/main_window.hpp"

namespace spillcast::gui {
namespace {

constexpr double zoom_per_key = 1.25;
constexpr double pan_per_key = 0.08;

void go_to_neighbour(TimelineView* timeline, int steps) {
  const ViewState& state = *timeline->state();
  const SpanRef span = state.selected();
  if (!span) return;
  const ShownTrace& shown = state.scene().shown(span.side);
  const SpanRow& row = shown.rows[shown.trace.lane_of(span.span)][shown.row_of(span.span)];
  timeline->go_to({span.side, row.neighbour(span.span, steps)});
}

void go_to_gate(TimelineView* timeline) {
  const ViewState& state = *timeline->state();
  if (const SpanRef span = state.selected()) {
    timeline->go_to({span.side, state.scene().shown(span.side).timeline.waits_of(span.span).gate});
  }
}

void zoom_to_selection(ViewState& state) {
  if (state.selected()) state.zoom_to(state.range_of(state.selected()));
  if (state.selected_range()) state.zoom_to(*state.selected_range());
}

/// The short text of the action's button, and what its tooltip adds.
QAction* for_button(QAction* action, const QString& label, const QString& tip) {
  action->setIconText(label);
  action->setToolTip(tip + " (" + action->shortcut().toString(QKeySequence::NativeText) + ")");
  return action;
}

}  // namespace

QAction* MainWindow::add_action(QMenu* menu, const QString& text, const QList<QKeySequence>& keys,
                                Needs needs, const std::function<void()>& run) {
  QAction* added = menu->addAction(text);
  added->setObjectName(QString(text).remove('&').remove(u'…'));
  added->setShortcuts(keys);
  if (needs == Needs::scenario || needs == Needs::scenario_at_rest) {
    connect(added, &QAction::triggered, form_, &WhatIfForm::commit_typing);
  }
  if (run) connect(added, &QAction::triggered, this, run);
  actions_.emplace_back(added, needs);
  return added;
}

QAction* MainWindow::add_switch(QMenu* menu, const QString& text, const QKeySequence& key, Needs needs,
                                const std::function<void(bool)>& set) {
  QAction* added = add_action(menu, text, {}, needs, {});
  added->setShortcut(key);
  added->setCheckable(true);
  connect(added, &QAction::triggered, this, set);
  return added;
}

void MainWindow::add_file_menu() {
  QMenu* menu = menuBar()->addMenu("&File");
  add_action(menu, "&Open…", {{"Ctrl+O"}}, Needs::nothing, [this] { ask_to_open(); });
  add_action(menu, "Open a &folder of ranks…", {{"Ctrl+Alt+O"}}, Needs::nothing,
             [this] { ask_to_open_ranks(); });
  add_action(menu, "Compare &with a trace…", {{"Ctrl+Shift+O"}}, Needs::answer, [this] { ask_to_compare(); });
  recent_menu_ = menu->addMenu("Open &recent");
  QMenu* examples = menu->addMenu("Open an &example");
  for (const Example& example : examples_) {
    examples->addAction(qt_text(example.title), this,
                        [this, &example] { open({}, {.settings = example.settings}); });
  }
  menu->addSeparator();
  add_action(menu, "Export as &PNG…", {{"Ctrl+E"}}, Needs::picture, [this] { ask_to_export("png"); });
  add_action(menu, "Export as &SVG…", {{"Ctrl+Shift+E"}}, Needs::picture, [this] { ask_to_export("svg"); });
  add_action(menu, "Export the sweep as CS&V…", {}, Needs::sweep, [this] { ask_to_export("csv"); });
  menu->addSeparator();
  add_action(menu, "&Close", {{"Ctrl+W"}}, Needs::answer, [this] {
    if (may_discard_edits()) session_->close();
  });
  add_action(menu, "&Quit", {{"Ctrl+Q"}}, Needs::nothing, [this] { close(); });
}

void MainWindow::add_scenario_menu() {
  QMenu* menu = menuBar()->addMenu("&Scenario");
  const auto copy_command = [this] {
    copy_text(study() != nullptr ? study()->command_line() : session_->command_line());
  };
  add_study_actions(menu);
  for_button(add_switch(menu, "&Pin this result", {"Ctrl+P"}, Needs::scenario_at_rest,
                        [this](bool pinned) { session_->set_pinned(pinned); }),
             "Pin", "Keep this result, and set later changes against it");
  for_button(add_action(menu, "&Run here", {{"Ctrl+R"}}, Needs::scenario_at_rest,
                        [this] {
                          show_view(explorer_);
                          ask_to_run();
                        }),
             "Run", "Execute the scenario on this machine, and compare that with the prediction");
  menu->addSeparator();
  for_button(
      add_action(menu, "&Save scenario", {{"Ctrl+S"}}, Needs::scenario, [this] { save_scenario(false); }),
      "Save", "Save the scenario");
  add_action(menu, "Save scenario &as…", {{"Ctrl+Shift+S"}}, Needs::scenario,
             [this] { save_scenario(true); });
  for_button(add_action(menu, "&Copy command line", {{"Ctrl+Shift+C"}}, Needs::scenario, copy_command),
             "Copy command", "Copy the command that gives what is on show");
}

void MainWindow::add_navigate_menu() {
  QMenu* menu = menuBar()->addMenu("&Navigate");
  TimelineView* timeline = explorer_->timeline();
  const auto add = [&](const QString& text, const QList<QKeySequence>& keys,
                       const std::function<void()>& run) {
    return add_action(menu, text, keys, Needs::scene, run);
  };
  add("Zoom &in", {{"W"}, {"+"}}, [=] { timeline->zoom(zoom_per_key); });
  add("Zoom &out", {{"S"}, {"-"}}, [=] { timeline->zoom(1 / zoom_per_key); });
  add("Move &left", {{"A"}}, [=] { timeline->pan(-pan_per_key); });
  add("Move &right", {{"D"}}, [=] { timeline->pan(pan_per_key); });
  add("&Zoom to the selection", {{"F"}}, [=] { timeline->change(zoom_to_selection); });
  for_button(add("Show &everything", {{"0"}},
                 [=] { timeline->change([](ViewState& state) { state.set_viewport(state.whole()); }); }),
             "Show all", "Zoom out to the whole trace");
  menu->addSeparator();
  add("&Find", {{"Ctrl+F"}, {"/"}}, [this] { explorer_->start_search(); });
  add("&Next match", {{"N"}, {"F3"}}, [this] { explorer_->step_through_lit(1); });
  add("&Previous match", {{"Shift+N"}, {"Shift+F3"}}, [this] { explorer_->step_through_lit(-1); });
  menu->addSeparator();
  add("Next span on the lane", {{"]"}}, [=] { go_to_neighbour(timeline, 1); });
  add("Previous span on the lane", {{"["}}, [=] { go_to_neighbour(timeline, -1); });
  add("Go to what it &waited for", {{"G"}}, [=] { go_to_gate(timeline); });
  add_action(menu, "Go to its &twin", {{"T"}}, Needs::comparison,
             [=] { timeline->go_to(timeline->state()->scene().twin_of(timeline->state()->selected())); });
  add("&Clear the selection", {{"Esc"}}, [this] { explorer_->back_out(); });
}

void MainWindow::add_view_menu() {
  QMenu* menu = menuBar()->addMenu("&View");
  QAction* align = add_switch(menu, "&Align twins", {"L"}, Needs::comparison,
                              [this](bool on) { explorer_->set_aligned(on); });
  connect(explorer_, &Explorer::aligned_changed, align, &QAction::setChecked);
  explorer_->add_tool(for_button(align, "Align twins",
                                 "Shift the upper trace so that the selected step starts with its twin"));
  explorer_->add_tool(for_button(add_switch(menu, "&Critical path", {"C"}, Needs::scene,
                                            [this](bool on) { explorer_->set_critical_path(on); }),
                                 "Critical path", "Light the chain of steps that sets the total time"));
  explorer_->add_tool(action("Show everything"));
  menu->addSeparator();
  const auto add_panel = [&](const QString& text, const QKeySequence& key, bool& shown) {
    add_switch(menu, text, key, Needs::nothing, [this, &shown](bool on) {
      shown = on;
      show_session();
    });
  };
  add_panel("&What-if panel", {"Ctrl+1"}, preferences_.shows_what_if);
  add_panel("&Side panel", {"Ctrl+2"}, preferences_.shows_side_panel);
  add_action(menu, "&Reset the layout", {}, Needs::nothing, [this] {
    preferences_.shows_what_if = preferences_.shows_side_panel = true;
    show_session();
    for (qsizetype index = 0; index < default_splitters_.size(); ++index) {
      splitters()[index]->restoreState(default_splitters_[index]);
    }
  });
  menu->addSeparator();
  auto* looks = new QActionGroup(this);
  for (const auto& [look, text] :
       {std::pair(Look::system, "S&ystem theme"), std::pair(Look::light, "&Light theme"),
        std::pair(Look::dark, "&Dark theme")}) {
    const auto choose = [this, chosen = look](bool /*on*/) { apply_look(preferences_.look = chosen); };
    looks->addAction(add_switch(menu, text, {}, Needs::nothing, choose))
        ->setChecked(preferences_.look == look);
  }
}

void MainWindow::add_help_menu() {
  QMenu* menu = menuBar()->addMenu("&Help");
  add_action(menu, "&Shortcuts", {{"F1"}, {"?"}}, Needs::nothing, [this] { show_shortcuts(this); });
  add_action(menu, "&About spillcast", {}, Needs::nothing, [this] { show_about(this); });
}

void MainWindow::update_actions() {
  const Scene* scene = session_->answer() ? session_->answer()->scene.get() : nullptr;
  const bool compares = scene != nullptr && scene->comparison;
  const bool has_scenario = session_->scenario().has_value();
  const auto holds = [&](Needs needs) {
    switch (needs) {
      case Needs::nothing: return true;
      case Needs::answer: return session_->answer().has_value();
      case Needs::picture: return scene != nullptr || study() != nullptr;
      case Needs::scene: return scene != nullptr && study() == nullptr;
      case Needs::comparison: return compares && study() == nullptr;
      case Needs::visit: return session_->visiting();
      case Needs::sweep: return study() == sweep_;
      case Needs::scenario: return has_scenario;
      case Needs::scenario_at_rest: return has_scenario && !session_->working();
    }
    return false;
  };
  for (const auto& [each, needs] : actions_) each->setEnabled(holds(needs));
  action("Align twins")->setVisible(compares);
  action("What-if panel")->setChecked(preferences_.shows_what_if);
  action("Side panel")->setChecked(preferences_.shows_side_panel);
  QAction* pin = action("Pin this result");
  pin->setEnabled(pin->isEnabled() && (scene != nullptr || session_->pinned()));
  pin->setChecked(session_->pinned());
  pin->setIconText(session_->pinned() ? "Unpin" : "Pin");
}

}  // namespace spillcast::gui
