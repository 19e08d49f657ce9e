#include "profiler/compare/matching.hpp"

#include <algorithm>
#include <array>
#include <compare>
#include <set>
#include <tuple>

namespace spillcast {
namespace {

struct KeyedSpan {
  /// Iteration, layer, slice, and a number for the texts. In this order a trace is nearly sorted already.
  /// Without ids: the rank's place, a number for the work that a call queued, 0, and a number for the name.
  std::array<std::int32_t, 4> key{};
  SpanId span = no_span;
};

bool has_step_ids(const Trace& trace) {
  const std::vector<Label>& labels = trace.labels();
  return std::any_of(labels.begin(), labels.end(), [](const Label& label) { return !label.phase.empty(); });
}

/// Without what may differ between two runs of one job: a copy's kinds of memory, and a step's number.
std::string_view lasting_name(const Label& label) {
  if (label.kind == SpanKind::copy) return label.name.substr(0, label.name.find(" ("));
  return label.name.starts_with("ProfilerStep#") ? "ProfilerStep" : label.name;
}

/// Keeps ranks apart, and tells launches apart by their work, so that one more kernel shifts no other's call.
void key_by_rank_and_work(const Trace& trace, std::vector<KeyedSpan>& steps) {
  std::set<std::int32_t> distinct;
  for (const Lane& lane : trace.lanes()) distinct.insert(lane.rank);
  const std::vector<std::int32_t> ranks(distinct.begin(), distinct.end());
  const auto is_call = [&](SpanId span) { return trace.label(span).kind == SpanKind::driver_call; };
  // Rank, correlation and name.
  std::vector<std::tuple<std::int32_t, std::int64_t, std::int32_t>> work;
  for (auto& [key, span] : steps) {
    const auto place = std::ranges::lower_bound(ranks, trace.lane(trace.lane_of(span)).rank);
    key = {static_cast<std::int32_t>(place - ranks.begin()), -1, 0, key[3]};
    if (trace.correlation(span) != 0 && !is_call(span))
      work.emplace_back(key[0], trace.correlation(span), key[3]);
  }
  std::ranges::sort(work);
  for (auto& [key, span] : steps) {
    if (!is_call(span)) continue;
    const auto found = std::ranges::lower_bound(work, std::tuple(key[0], trace.correlation(span), 0));
    if (found != work.end() && std::get<0>(*found) == key[0] &&
        std::get<1>(*found) == trace.correlation(span))
      key[1] = std::get<2>(*found);
  }
}

/// `texts` is shared by the two traces, so that they number their texts alike.
std::vector<KeyedSpan> sorted_steps(const Trace& trace, bool by_id, LabelTable& texts) {
  std::vector<LabelId> text_numbers;
  text_numbers.reserve(trace.labels().size());
  for (const Label& label : trace.labels()) {
    text_numbers.push_back(texts.intern(by_id ? Label{.phase = label.phase, .operation = label.operation}
                                              : Label{lasting_name(label)}));
  }
  std::vector<KeyedSpan> steps;
  steps.reserve(trace.span_count());
  for (SpanId span = 0; span < trace.span_count(); ++span) {
    const std::optional<TraceStep> step = by_id ? trace.step(span) : TraceStep{};
    if (step)
      steps.push_back(
          {{step->iteration, step->layer, step->slice, text_numbers[trace.label_id(span)]}, span});
  }
  if (!by_id) key_by_rank_and_work(trace, steps);
  const auto place = [&](SpanId span) { return std::pair(trace.correlation(span), trace.start(span)); };
  std::stable_sort(steps.begin(), steps.end(), [&](const KeyedSpan& a, const KeyedSpan& b) {
    const auto order = a.key <=> b.key;
    return std::is_neq(order) ? std::is_lt(order) : place(a.span) < place(b.span);
  });
  return steps;
}

}  // namespace

void match_steps(const Trace& predicted, const Trace& measured, Comparison& comparison) {
  const bool by_id = has_step_ids(predicted) && has_step_ids(measured);
  LabelTable texts;
  const std::vector<KeyedSpan> left = sorted_steps(predicted, by_id, texts);
  const std::vector<KeyedSpan> right = sorted_steps(measured, by_id, texts);
  comparison.predicted.twins.assign(predicted.span_count(), no_span);
  comparison.measured.twins.assign(measured.span_count(), no_span);
  auto candidate = right.begin();
  for (const KeyedSpan& step : left) {
    while (candidate != right.end() && candidate->key < step.key) ++candidate;
    if (candidate == right.end() || candidate->key != step.key) continue;
    comparison.predicted.twins[step.span] = candidate->span;
    comparison.measured.twins[candidate->span] = step.span;
    ++comparison.steps_matched;
    ++candidate;
  }
  comparison.predicted.steps_unmatched = std::ssize(left) - comparison.steps_matched;
  comparison.measured.steps_unmatched = std::ssize(right) - comparison.steps_matched;
  if (comparison.steps_matched == 0) {
    comparison.notes.emplace_back("No step matches, so these may be traces of different jobs.");
  } else if (!by_id) {
    comparison.notes.emplace_back("A trace has no step ids, so spans were matched by name and order.");
  }
}

}  // namespace spillcast
