#pragma once

#include <QMainWindow>

#include "gui/window/preferences.hpp"
#include "gui/window/session.hpp"

class QStackedWidget;
class QTabWidget;

namespace spillcast::gui {

class Explorer;
class NoticeBar;
class PlanPage;
class ProgressBanner;
class StudyPage;
class SweepPage;
class WelcomePage;
class WhatIfForm;

/// Joins a `Session` to the panels, the menus and the dialogs. An action's object name is its text, without
/// the mnemonic or the ellipsis.
class MainWindow : public QMainWindow {
  Q_OBJECT

 public:
  /// With an empty path, nothing is remembered.
  explicit MainWindow(QString preferences_path = {});

  /// As `Session::open`, but asks first if that would lose edits.
  void open(const QStringList& paths, const Question& overrides = {});
  void export_picture_to(const QString& path);

  Session& session() const { return *session_; }
  Explorer& explorer() const { return *explorer_; }
  /// The Plan or Sweep page, while one is on show.
  StudyPage* study() const;
  /// The error on show, if any.
  QString notice() const;
  QAction* action(const QString& name) const;

 protected:
  void closeEvent(QCloseEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  /// What must be open for an action to be enabled.
  enum class Needs : std::uint8_t {
    nothing,
    answer,
    picture,
    scene,
    comparison,
    scenario,
    scenario_at_rest,
    visit,
    sweep
  };

  // In menus.cpp.
  QAction* add_action(QMenu* menu, const QString& text, const QList<QKeySequence>& keys, Needs needs,
                      const std::function<void()>& run);
  QAction* add_switch(QMenu* menu, const QString& text, const QKeySequence& key, Needs needs,
                      const std::function<void(bool)>& set);
  void add_file_menu();
  void add_scenario_menu();
  void add_navigate_menu();
  void add_view_menu();
  void add_help_menu();
  void update_actions();

  // In dialogs.cpp.
  void ask_to_open();
  void ask_to_open_ranks();
  void ask_to_compare();
  /// Asks only if the scenario describes some other machine.
  void ask_to_run();
  void ask_to_export(const QString& suffix);
  bool save_scenario(bool ask_where);
  /// Whether to go on, after asking about any unsaved edits.
  bool may_discard_edits();
  QString last_folder() const;

  // In studies.cpp.
  QWidget* lay_out_views();
  void add_study_actions(QMenu* menu);
  void show_view(QWidget* view);
  void show_studies();
  void copy_text(const std::string& text);
  /// The plot, or for a name that ends in .csv the sweep's table.
  void export_study_to(const std::string& path);

  void lay_out();
  void connect_parts();
  void offer_catalogue();
  void show_session();
  void show_answer(bool is_fresh);
  void remember_files(const std::vector<std::string>& paths);
  void show_recent();
  QList<QSplitter*> splitters() const;

  QString preferences_path_;
  Preferences preferences_;
  std::vector<Example> examples_;
  Session* session_;
  Job* exporting_;
  NoticeBar* notice_;
  ProgressBanner* progress_;
  WelcomePage* welcome_;
  WhatIfForm* form_;
  Explorer* explorer_;
  PlanPage* plan_;
  SweepPage* sweep_;
  QTabWidget* views_;
  QStackedWidget* pages_;
  QWidget* visited_from_ = nullptr;
  QWidget* what_if_ = nullptr;
  QMenu* recent_menu_ = nullptr;
  QList<QByteArray> default_splitters_;
  std::vector<std::pair<QAction*, Needs>> actions_;
};

}  // namespace spillcast::gui
