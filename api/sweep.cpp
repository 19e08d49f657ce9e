#include "api/sweep.hpp"

#include <algorithm>

#include "api/detail/describe.hpp"
#include "api/detail/plan_settings.hpp"
#include "api/detail/sweep_grid.hpp"
#include "api/detail/sweep_summary.hpp"
#include "api/detail/watch.hpp"
#include "api/wording.hpp"
#include "base/parallel.hpp"
#include "sim/model/model_shelf.hpp"

namespace spillcast {
namespace {

/// What the job left open stays open, since an engine or an image model has other defaults.
Question as_asked(const Scenario& scenario) {
  Question question = whole_question(scenario);
  std::erase_if(question.settings, [&](const Setting& setting) {
    const bool from_prompt = setting.key == "job.sequence" && scenario.given("job.prompt");
    return setting.key.starts_with("job.") && !scenario.given(setting.key) && !from_prompt;
  });
  return question;
}

/// Bad input at one point becomes that point's answer.
template <class Work>
void attempt(SweepPoint& point, const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::bad_input && error.kind() != ErrorKind::does_not_fit) throw;
    const std::string message = error.what();
    point.prediction = {.verdict = message.substr(0, message.find('\n'))};
    if (error.kind() == ErrorKind::bad_input) point.error = message;
    point.settings.clear();
  }
}

class Sweeper {
 public:
  Sweeper(const SweepGrid& grid, Sweep& result, Status& status)
      : grid_(grid), points_(result.points), status_(status) {
    points_.resize(point_count(grid.vary()));
    for (std::size_t index = 0; index < points_.size(); ++index) {
      const std::vector<std::size_t> places = places_of(index, grid.vary());
      for (std::size_t axis = 0; axis < places.size(); ++axis)
        points_[index].values.push_back(grid.vary()[axis].values[places[axis]]);
    }
  }

  /// A value that works at no point is a mistake, not a finding. One point that works clears all its values,
  /// so few are looked at.
  void check_values() {
    status_.begin("Checking the values", 1);
    std::vector<std::vector<bool>> works;
    for (const Variation& variation : grid_.vary()) works.emplace_back(variation.values.size());
    for (std::size_t index = 0; index < points_.size(); ++index) {
      status_.throw_if_stopped();
      const std::vector<std::size_t> places = places_of(index, grid_.vary());
      bool known = true;
      for (std::size_t axis = 0; axis < places.size(); ++axis) known = known && works[axis][places[axis]];
      if (!known) attempt(points_[index], [&] { situation_of(grid_.scenario(index), models_); });
      for (std::size_t axis = 0; axis < places.size() && points_[index].error.empty(); ++axis)
        works[axis][places[axis]] = true;
    }
    for (std::size_t index = 0; index < points_.size(); ++index) {
      const std::vector<std::size_t> places = places_of(index, grid_.vary());
      for (std::size_t axis = 0; axis < places.size(); ++axis) {
        if (!works[axis][places[axis]]) throw bad_input("", points_[index].error, "");
      }
    }
  }

  void predict_all() {
    status_.begin("Predicting", std::ssize(points_));
    for_each_index(points_.size(), [&](std::size_t index) {
      status_.throw_if_stopped();
      attempt(points_[index], [&] { predict_point(grid_.scenario(index), points_[index]); });
      ++status_.done;
    });
  }

  /// One after another, since a search uses all cores.
  void plan_all(PlanOptions options) {
    options.advise = false;
    options.progress = [this](double /*done*/, std::string_view /*stage*/) {
      return !status_.stop.stop_requested();
    };
    for (const Variation& variation : grid_.vary()) {
      const std::string& key = variation.key;
      if (key == "job.batch" || key.starts_with("plan."))
        options.keep.push_back(key.substr(0, key.find('.', key.find('.') + 1)));
    }
    status_.begin("Planning", std::ssize(points_));
    for (std::size_t index = 0; index < points_.size(); ++index, ++status_.done) {
      status_.throw_if_stopped();
      attempt(points_[index], [&] { plan_point(grid_.scenario(index), options, points_[index]); });
    }
  }

  void check_answers() const {
    if (std::ranges::none_of(points_, [](const SweepPoint& point) { return point.error.empty(); }))
      throw bad_input("", points_.front().error, "");
  }

 private:
  void predict_point(Scenario scenario, SweepPoint& point) {
    point.price = scenario.machine.price;
    const Situation situation = situation_of(std::move(scenario), models_);
    point.settings = whole_question(situation.scenario).settings;
    point.prediction = describe_briefly(situation, forecast(situation));
  }

  static void plan_point(const Scenario& scenario, const PlanOptions& options, SweepPoint& point) {
    point.price = scenario.machine.price;
    PlanChoice best = plan(as_asked(scenario), options).best;
    point.prediction = std::move(best.prediction);
    point.prediction.sketch = {};
    point.settings = std::move(best.scenario.settings);
    if (!point.prediction.fits) return;
    point.plan = std::move(best.kind);
    const auto batch = std::ranges::find(best.chosen, "job.batch", &Setting::key);
    if (batch != best.chosen.end()) point.plan += ", with a batch of " + batch->value;
    point.command = std::move(best.command);
  }

  const SweepGrid& grid_;
  std::vector<SweepPoint>& points_;
  Status& status_;
  ModelShelf models_;
};

}  // namespace

Sweep sweep(const Question& question, const SweepOptions& options) {
  if (!options.speed.empty() && !figure_wording(options.speed, "speed").key.ends_with("_per_s")) {
    throw bad_input("speed", in_quotes(options.speed) + " is not a rate",
                    "Name one such as decode_tokens_per_s.");
  }
  const SweepGrid grid(
      question, checked_variations(options.vary, options.best ? max_planned_points : max_sweep_points));
  Sweep result{.vary = grid.vary(), .speed = options.speed, .warnings = grid.warnings()};
  watch(
      [&](Status& status) {
        Sweeper sweeper(grid, result, status);
        sweeper.check_values();
        options.best ? sweeper.plan_all(*options.best) : sweeper.predict_all();
        sweeper.check_answers();
      },
      options.progress);
  summarise(result);
  return result;
}

}  // namespace spillcast
