#include "profiler/compare/attribution.hpp"

#include <algorithm>
#include <array>

#include "profiler/compare/causes.hpp"

namespace spillcast {
namespace {

/// What led up to a step in one trace: a matched step, then any unmatched work, then a gap.
struct Approach {
  /// The matched step, or `no_span` for the start of the trace.
  SpanId anchor = no_span;
  /// The last of the unmatched work, if there is any.
  SpanId unmatched = no_span;
  Nanoseconds unmatched_time = 0;
  Nanoseconds gap = 0;
};

class Side {
 public:
  explicit Side(const MatchedTimeline& timeline)
      : timeline_(timeline), trace_(timeline.index.trace()), anchors_(trace_.span_count(), unknown) {}

  SpanId twin(SpanId span) const { return span == no_span ? no_span : timeline_.twins[span]; }
  /// From the start of the trace, for which `no_span` stands.
  Nanoseconds end(SpanId span) const {
    return span == no_span ? 0 : trace_.end(span) - trace_.extent().start;
  }

  /// `no_span` stands for the end of the trace.
  Approach approach(SpanId step) {
    const SpanId gate = step == no_span ? timeline_.last : timeline_.index.gate_of(step);
    const SpanId anchor = anchor_of(gate);
    const Nanoseconds gap = step == no_span ? 0 : end(step) - trace_.duration(step) - end(gate);
    return {anchor, anchor == gate ? no_span : gate, end(gate) - end(anchor), gap};
  }

 private:
  static constexpr SpanId unknown = -2;

  /// The first matched span on the way back from `span`. Answers are kept, so each way is walked once.
  SpanId anchor_of(SpanId span) {
    const auto is_open = [&](SpanId id) {
      return id != no_span && twin(id) == no_span && anchors_[id] == unknown;
    };
    SpanId stop = span;
    while (is_open(stop)) stop = timeline_.index.gate_of(stop);
    const SpanId anchor = stop == no_span || twin(stop) != no_span ? stop : anchors_[stop];
    for (; span != stop; span = timeline_.index.gate_of(span)) anchors_[span] = anchor;
    return anchor;
  }

  const MatchedTimeline& timeline_;
  const Trace& trace_;
  std::vector<SpanId> anchors_;
};

/// Matched steps go by their measured spans.
class Attribution {
 public:
  Attribution(const MatchedTimeline& predicted, const MatchedTimeline& measured)
      : predicted_(predicted),
        measured_(measured),
        last_{predicted.last, measured.last},
        ledger_(predicted.index.trace(), measured.index.trace()),
        weights_(measured.twins.size()),
        states_(measured.twins.size(), State::unseen) {}

  std::vector<Cause> run() {
    std::vector<SpanId> order = sources_first();
    std::reverse(order.begin(), order.end());
    explain_start(no_span, 1);
    for (const SpanId step : order) {
      states_[step] = State::explained;
      ledger_.add_step(twins_of(step), weights_[step]);
      explain_start(step, weights_[step]);
    }
    return ledger_.ranked();
  }

 private:
  enum class State : std::uint8_t { unseen, entered, ordered, explained };

  struct Source {
    SpanId step = no_span;
    double share = 0;
  };

  struct Link {
    Approach predicted;
    Approach measured;
    std::array<Source, 2> sources;
    /// What the sources' delays do not account for, because the step depends on one in only one trace.
    double extra_wait = 0;
  };

  Twins twins_of(SpanId step) const { return step == no_span ? last_ : Twins{measured_.twin(step), step}; }
  double delay_of(SpanId step) const {
    return static_cast<double>(measured_.end(step) - predicted_.end(measured_.twin(step)));
  }

  Link link_of(SpanId step) {
    Link link{predicted_.approach(measured_.twin(step)), measured_.approach(step)};
    const SpanId by_measured = link.measured.anchor;
    const SpanId by_predicted = predicted_.twin(link.predicted.anchor);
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
  std::vector<SpanId> sources_first() {
    std::vector<SpanId> order;
    std::vector<SpanId> stack;
    const auto push_sources = [&](SpanId step) {
      for (const Source& source : link_of(step).sources) {
        if (source.share > 0 && source.step != no_span && states_[source.step] == State::unseen)
          stack.push_back(source.step);
      }
    };
    push_sources(no_span);
    while (!stack.empty()) {
      const SpanId step = stack.back();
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

  void explain_start(SpanId step, double weight) {
    Link link = link_of(step);
    for (const Source& source : link.sources) {
      if (source.step == no_span) continue;
      // Traces that run steps in opposite orders make a cycle, which is cut here.
      if (states_[source.step] == State::explained) link.extra_wait += source.share * delay_of(source.step);
      weights_[source.step] += weight * source.share;
    }
    if (step != no_span) ledger_.add_gaps(twins_of(step), weight, link.predicted.gap, link.measured.gap);

    // Unmatched work counts only for what it adds to the matched work that ran beside it.
    const bool has_predicted = link.predicted.unmatched != no_span;
    const bool has_measured = link.measured.unmatched != no_span;
    const double to_measured = has_measured && (!has_predicted || link.extra_wait < 0) ? link.extra_wait : 0;
    if (has_measured) {
      ledger_.add_unmatched({.measured = link.measured.unmatched}, weight,
                            to_measured + static_cast<double>(link.measured.unmatched_time));
    }
    if (has_predicted) {
      ledger_.add_unmatched(
          {.predicted = link.predicted.unmatched}, weight,
          link.extra_wait - to_measured - static_cast<double>(link.predicted.unmatched_time));
    }
    if (!has_measured && !has_predicted && link.extra_wait != 0)
      ledger_.add_wait(twins_of(step), weight, link.extra_wait);
  }

  Side predicted_;
  Side measured_;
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
