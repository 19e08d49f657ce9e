#pragma once

#include <QWidget>

#include "gui/layout/answer.hpp"
#include "gui/layout/highlight.hpp"

class QLabel;
class QLineEdit;
class QSplitter;
class QTabWidget;

namespace spillcast::gui {

class CausesList;
class DetailsPane;
class HeadlineBar;
class Job;
class TimelineView;
class VerdictPanel;

/// Shows an answer: the headline, the timeline with its tools, and beside them the verdict, the causes and
/// the details of what is selected.
class Explorer : public QWidget {
  Q_OBJECT

 public:
  Explorer();

  void show_answer(const Answer& answer, bool keep_place);
  /// Puts a button for the action beside the search box.
  void add_tool(QAction* action);

  void start_search();
  /// Lights what matches, and goes to the first of them if `then_go`.
  void search(const QString& text, bool then_go);
  /// Goes `steps` further through what is lit.
  void step_through_lit(int steps);
  void set_critical_path(bool lit);
  void set_aligned(bool aligned);
  void go_to_cause(int row);
  /// Drops the selection or, with none, the search.
  void back_out();

  TimelineView* timeline() const { return timeline_; }
  const Headline& headline() const;
  QWidget* side_panel() const;
  QSplitter* splitter() const { return splitter_; }

 Q_SIGNALS:
  void aligned_changed(bool aligned);
  void settings_chosen(const std::vector<spillcast::Setting>& settings);

 private:
  void relight(bool then_go = false);
  void show_light(const std::shared_ptr<const Highlight>& highlight, bool is_search);
  void show_selection();

  HeadlineBar* headline_;
  TimelineView* timeline_;
  QLineEdit* search_;
  QLabel* lit_count_;
  QWidget* tools_;
  QTabWidget* tabs_;
  VerdictPanel* verdict_;
  CausesList* causes_;
  DetailsPane* details_;
  QSplitter* side_;
  QSplitter* splitter_;
  Job* lighting_;
  Job* totalling_;
  bool critical_path_ = false;
  bool aligned_ = false;
  /// Of the last lit span that was gone to.
  std::optional<std::int64_t> lit_place_;
};

}  // namespace spillcast::gui
