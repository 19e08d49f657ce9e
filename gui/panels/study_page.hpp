#pragma once

#include <QWidget>

#include "api/progress.hpp"
#include "api/question.hpp"
#include "gui/panels/job.hpp"

class QBoxLayout;
class QComboBox;

namespace spillcast::gui {

class NoticeBar;
class PlotView;
class ProgressBanner;

/// A page that asks something slow about the scenario: a form above, and the answer with its plot below.
/// While it is on show it follows every change to either.
class StudyPage : public QWidget {
  Q_OBJECT

 public:
  /// Does nothing if they are the same as before.
  void set_scenario(const std::vector<Setting>& settings);
  /// Asks again, even after a failure or a cancel.
  void start();
  /// The command line that gives this page's answer. Empty, after a notice, if the scenario has a mistake.
  std::string command_line();

  PlotView* plot() const { return plot_; }
  QString notice() const;

 Q_SIGNALS:
  /// The whole scenario of a plan or a point.
  void timeline_chosen(const std::vector<spillcast::Setting>& settings);
  void edits_chosen(const std::vector<spillcast::Setting>& settings);
  void copy_chosen(const std::string& text);

 protected:
  using Work = std::function<Job::Finish(const Progress& progress)>;

  StudyPage();

  /// Adds a button that starts the work, to the end of `last_row`.
  void lay_out(QLayout* form, QBoxLayout* last_row, const QString& verb, QWidget* answer);
  /// An editable box whose text is settled by a choice, by Enter or by leaving it.
  QComboBox* text_box(const QString& name, const QString& placeholder, const std::function<void()>& settled);
  /// Starts only if the question has changed.
  void refresh();
  void show_notice(const std::string& message);
  const std::vector<Setting>& settings() const { return settings_; }

  /// Reads the form. The work runs on another thread, so it must hold copies.
  virtual Work work() = 0;
  virtual std::string command() const = 0;
  virtual void clear_answer() = 0;
  virtual void scenario_changed() {}

  void showEvent(QShowEvent* event) override;

 private:
  std::vector<Setting> settings_;
  /// Stands for the question that was last asked.
  std::string asked_;
  Job* job_;
  NoticeBar* notice_;
  ProgressBanner* progress_;
  PlotView* plot_;
};

}  // namespace spillcast::gui
