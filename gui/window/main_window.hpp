#pragma once

#include <QMainWindow>

#include "gui/window/preferences.hpp"
#include "gui/window/session.hpp"

class QStackedWidget;

namespace spillcast::gui {

class Explorer;
class NoticeBar;
class ProgressBanner;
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
  void open(const QStringList& paths, const std::vector<Setting>& overrides = {});
  void export_picture_to(const QString& path);

  Session& session() const { return *session_; }
  Explorer& explorer() const { return *explorer_; }
  /// The error on show, if any.
  QString notice() const;
  QAction* action(const QString& name) const;

 protected:
  void closeEvent(QCloseEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  /// What must be open for an action to be enabled.
  enum class Needs : std::uint8_t { nothing, answer, scene, comparison, scenario, scenario_at_rest };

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
  QStackedWidget* pages_;
  QWidget* what_if_ = nullptr;
  QMenu* recent_menu_ = nullptr;
  QList<QByteArray> default_splitters_;
  std::vector<std::pair<QAction*, Needs>> actions_;
};

}  // namespace spillcast::gui
