#pragma once

#include "gui/layout/answer.hpp"
#include "gui/layout/inputs.hpp"
#include "gui/panels/job.hpp"

namespace spillcast::gui {

/// What is open, and all that can be done to it. A request that fails leaves it as it was.
class Session : public QObject {
  Q_OBJECT

 public:
  struct Scenario {
    /// Empty until it is saved, if it came from an example or from flags.
    std::string path;
    std::vector<Setting> settings;
    bool modified = false;
  };

  explicit Session(QObject* parent);

  /// Replaces what is open with up to one scenario, changed by `overrides`, and up to two traces. With
  /// `overrides` no scenario file is needed. A scenario with one trace is set against it.
  void open(const std::vector<std::string>& paths, const Question& overrides = {});
  /// Sets a trace file against what is open.
  void compare_with(const std::string& path);
  void close();

  /// Ends a visit, and keeps what was visited.
  void edit(const Setting& setting) { edit_all({setting}); }
  void edit_all(const std::vector<Setting>& settings);
  /// Shows another scenario, such as a point of a sweep, until `go_back` or `stay`.
  void visit(const std::vector<Setting>& settings);
  void go_back();
  void stay();
  void set_pinned(bool pinned);
  void run();
  /// Stops an open or a run.
  void cancel() { task_->cancel(); }
  /// As JSON if `path` ends in .json, and otherwise as TOML. Returns whether it was saved.
  bool save(const std::string& path);
  /// Empty, after `failed`, if the scenario has a mistake.
  std::string command_line();

  const std::optional<Scenario>& scenario() const { return scenario_; }
  const std::optional<Answer>& answer() const { return answer_; }
  bool visiting() const { return home_.has_value(); }
  bool pinned() const { return pin_.has_value(); }
  bool working() const { return task_->pending(); }

 Q_SIGNALS:
  /// `is_fresh` unless it follows an edit to what was shown before.
  void answered(bool is_fresh);
  void opened(const std::vector<std::string>& paths);
  /// The scenario, the pin or `working` has changed.
  void changed();
  void progressed(const std::string& activity, double share);
  void failed(const std::string& message);

 private:
  void start_task(const std::string& activity, Job::Work work);
  void predict(bool is_fresh = false);
  void show(std::optional<Answer> answer, bool is_fresh);

  std::optional<Scenario> scenario_;
  /// The scenario from before a visit.
  std::optional<std::vector<Setting>> home_;
  std::optional<Answer> answer_;
  std::optional<Pin> pin_;
  Job* task_;
  Job* prediction_;
};

}  // namespace spillcast::gui
