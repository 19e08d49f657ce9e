#include "gui/window/session.hpp"

#include <algorithm>
#include <utility>

#include "base/files.hpp"

namespace spillcast::gui {

Session::Session(QObject* parent) : QObject(parent), task_(new Job(this)), prediction_(new Job(this)) {
  connect(task_, &Job::progressed, this, &Session::progressed);
  connect(task_, &Job::ended, this, &Session::changed);
  for (const Job* job : {task_, prediction_}) connect(job, &Job::failed, this, &Session::failed);
}

void Session::start_task(const std::string& activity, Job::Work work) {
  task_->start(std::move(work));
  Q_EMIT progressed(activity, 0);
  Q_EMIT changed();
}

void Session::show(std::optional<Answer> answer, bool is_fresh) {
  if (is_fresh) prediction_->cancel();
  answer_ = std::move(answer);
  Q_EMIT changed();
  Q_EMIT answered(is_fresh);
}

void Session::open(const std::vector<std::string>& paths, const Question& overrides) {
  start_task("Opening", [this, paths, overrides](const Job::Report& report) {
    const Inputs inputs = sort_inputs(paths);
    std::optional<Scenario> scenario;
    const Question question{inputs.scenario.value_or(""), overrides.settings, overrides.here};
    if (inputs.scenario || !overrides.settings.empty()) scenario = {question.file, to_settings(question)};
    std::vector<Side> sides;
    sides.reserve(inputs.traces.size());
    for (const std::string& path : inputs.traces) sides.push_back({load_trace(path, report)});
    std::optional<Pin> pin;
    if (scenario && sides.size() == 1) pin = {sides.front().shown};
    const Answer answer = scenario && sides.size() < 2 ? predict_answer(question, pin) : answer_of(sides);
    return [this, paths, scenario, pin, answer] {
      scenario_ = scenario;
      home_.reset();
      pin_ = pin;
      show(answer, true);
      Q_EMIT opened(paths);
    };
  });
}

void Session::compare_with(const std::string& path) {
  if (!answer_ || (!scenario_ && !answer_->scene)) return open({path});
  start_task("Opening",
             [this, path, scenario = scenario_, scene = answer_->scene](const Job::Report& report) {
               const SharedTrace other = load_trace(path, report);
               const std::optional<Pin> pin = scenario ? std::optional(Pin{other}) : std::nullopt;
               const Answer answer = scenario ? predict_answer({.settings = scenario->settings}, pin)
                                              : answer_of({{scene->sides.front().shown}, {other}});
               return [this, pin, answer] {
                 pin_ = pin;
                 show(answer, true);
               };
             });
}

void Session::close() {
  task_->cancel();
  scenario_.reset();
  home_.reset();
  pin_.reset();
  show(std::nullopt, true);
}

void Session::edit_all(const std::vector<Setting>& settings) {
  if (!scenario_) return;
  bool differs = false;
  for (const Setting& setting : settings) differs |= apply_setting(scenario_->settings, setting);
  if (!differs) return;
  scenario_->modified = true;
  home_.reset();
  predict();
}

void Session::visit(const std::vector<Setting>& settings) {
  if (!home_) home_ = scenario_->settings;
  scenario_->settings = settings;
  predict(true);
}

void Session::go_back() {
  if (!home_) return;
  scenario_->settings = *std::exchange(home_, {});
  predict(true);
}

void Session::stay() {
  if (!std::exchange(home_, {})) return;
  scenario_->modified = true;
  Q_EMIT changed();
}

void Session::set_pinned(bool pinned) {
  if (!scenario_ || (pinned && !answer_->scene)) return;
  pin_ = pinned ? std::optional(pin_of(*answer_)) : std::nullopt;
  predict();
}

void Session::predict(bool is_fresh) {
  prediction_->start([this, is_fresh, settings = scenario_->settings,
                      pin = pin_](const Job::Report& /*report*/) {
    return [this, is_fresh, answer = predict_answer({.settings = settings}, pin)] { show(answer, is_fresh); };
  });
  Q_EMIT changed();
}

void Session::run() {
  if (!scenario_) return;
  start_task("Starting the run", [this, settings = scenario_->settings](const Job::Report& report) {
    return [this, answer = run_answer(settings, report)] {
      pin_.reset();
      show(answer, true);
    };
  });
}

bool Session::save(const std::string& path) {
  try {
    const Question question{.settings = with_absolute_paths(scenario_->settings)};
    write_file(path, lower_case(path).ends_with(".json") ? to_json(question) + "\n" : to_toml(question));
  } catch (const Error& error) {
    Q_EMIT failed(error.what());
    return false;
  }
  scenario_->path = path;
  scenario_->modified = false;
  home_.reset();
  Q_EMIT changed();
  Q_EMIT opened({path});
  return true;
}

std::string Session::command_line() {
  try {
    return "spillcast predict " + to_flags({.settings = scenario_->settings});
  } catch (const Error& error) {
    Q_EMIT failed(error.what());
    return {};
  }
}

}  // namespace spillcast::gui
