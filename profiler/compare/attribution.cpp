#include "profiler/compare/attribution.hpp"

#include <algorithm>
#include <array>

#include "profiler/compare/causes.hpp"
#include "profiler/compare/side.hpp"

namespace spillcast {
namespace {

/// Matched steps go by their measured halves.
class Attribution {
 public:
  Attribution(const MatchedTimeline& predicted, const MatchedTimeline& measured)
      : predicted_(predicted, measured),
        measured_(measured, predicted),
        last_{predicted.last, measured.last},
        ledger_(predicted.index.trace(), measured.index.trace()),
        weights_(measured_.size()),
        states_(measured_.size(), State::unseen) {}

  std::vector<Cause> run() {
    std::vector<StepIndex> order = sources_first();
    std::reverse(order.begin(), order.end());
    explain_start(no_step, 1);
    for (const StepIndex step : order) {
      states_[step] = State::explained;
      if (measured_.is_work(step)) {
        ledger_.add_step(twins_of(step), weights_[step], predicted_.duration(measured_.twin(step)),
                         measured_.duration(step));
      }
      explain_start(step, weights_[step]);
    }
    return ledger_.ranked();
  }

 private:
  enum class State : std::uint8_t { unseen, entered, ordered, explained };

  struct Source {
    StepIndex step = no_step;
    double share = 0;
  };

  struct Link {
    Approach predicted;
    Approach measured;
    std::array<Source, 2> sources;
    /// What the sources' delays do not account for, because the step depends on one in only one trace.
    double extra_wait = 0;
  };

  Twins twins_of(StepIndex step) const {
    return step == no_step ? last_ : Twins{predicted_.span(measured_.twin(step)), measured_.span(step)};
  }
  double delay_of(StepIndex step) const {
    return static_cast<double>(measured_.end(step) - predicted_.end(measured_.twin(step)));
  }

  Link link_of(StepIndex step) {
    Link link{predicted_.approach(measured_.twin(step)), measured_.approach(step)};
    const StepIndex by_measured = link.measured.anchor;
    const StepIndex by_predicted = predicted_.twin(link.predicted.anchor);
    // By how much each trace's own anchor outlasts the other's.
    const auto measured_lead = static_cast<double>(measured_.end(by_measured) - measured_.end(by_predicted));
    const auto predicted_lead = static_cast<double>(predicted_.end(link.predicted.anchor) -
                                                    predicted_.end(measured_.twin(by_measured)));
    const double leads = std::max(0.0, measured_lead) + std::max(0.0, predicted_lead);
    const double share = leads > 0 ? std::max(0.0, measured_lead) / leads : 1;
    link.sources = {{{by_measured, share}, {by_predicted, 1 - share}}};
    link.extra_wait = (1 - share) * std::min(0.0, measured_lead) - share * std::min(0.0, predicted_lead);
    return link;
  }

  /// The steps that any delay reaches the end from, each after its sources. A depth-first search.
  std::vector<StepIndex> sources_first() {
    std::vector<StepIndex> order;
    std::vector<StepIndex> stack;
    const auto push_sources = [&](StepIndex step) {
      for (const Source& source : link_of(step).sources) {
        if (source.share > 0 && source.step != no_step && states_[source.step] == State::unseen)
          stack.push_back(source.step);
      }
    };
    push_sources(no_step);
    while (!stack.empty()) {
      const StepIndex step = stack.back();
      if (states_[step] == State::unseen) {
        states_[step] = State::entered;
        push_sources(step);
        continue;
      }
      if (states_[step] == State::entered) order.push_back(step);
      states_[step] = State::ordered;
      stack.pop_back();
    }
    return order;
  }

  void explain_start(StepIndex step, double weight) {
    Link link = link_of(step);
    for (const Source& source : link.sources) {
      if (source.step == no_step) continue;
      // Traces that run steps in opposite orders make a cycle, which is cut here.
      if (states_[source.step] == State::explained) link.extra_wait += source.share * delay_of(source.step);
      weights_[source.step] += weight * source.share;
    }
    if (measured_.follows_host_work(step) || predicted_.follows_host_work(measured_.twin(step))) {
      ledger_.add_host_time(twins_of(step), weight,
                            static_cast<double>(link.measured.gap - link.predicted.gap));
    } else if (step != no_step) {
      ledger_.add_gaps(twins_of(step), weight, link.predicted.gap, link.measured.gap);
    }

    // Unmatched work counts only for what it adds to the matched work that ran beside it.
    const bool has_predicted = link.predicted.unmatched != no_step;
    const bool has_measured = link.measured.unmatched != no_step;
    const double to_measured = has_measured && (!has_predicted || link.extra_wait < 0) ? link.extra_wait : 0;
    if (has_measured) {
      ledger_.add_unmatched({.measured = measured_.span(link.measured.unmatched)}, weight,
                            to_measured + static_cast<double>(link.measured.unmatched_time));
    }
    if (has_predicted) {
      ledger_.add_unmatched(
          {.predicted = predicted_.span(link.predicted.unmatched)}, weight,
          link.extra_wait - to_measured - static_cast<double>(link.predicted.unmatched_time));
    }
    if (!has_measured && !has_predicted && link.extra_wait != 0)
      ledger_.add_wait(twins_of(step), weight, link.extra_wait);
  }

  ComparedSide predicted_;
  ComparedSide measured_;
  Twins last_;
  CauseLedger ledger_;
  std::vector<double> weights_;
  std::vector<State> states_;
};

}  // namespace

std::vector<Cause> attribute_difference(const MatchedTimeline& predicted, const MatchedTimeline& measured) {
  return Attribution(predicted, measured).run();
}

}  // namespace spillcast
