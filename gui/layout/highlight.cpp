#include "gui/layout/highlight.hpp"

#include <algorithm>

namespace spillcast::gui {
namespace {

std::vector<SpanId> find_spans(const Trace& trace, const std::string& wanted) {
  const auto holds = [&](std::string_view text) {
    return lower_case(text).find(wanted) != std::string::npos;
  };
  const std::size_t slash = wanted.find('/');
  std::vector<bool> by_name;
  std::vector<bool> by_phase;
  for (const Label& label : trace.labels()) {
    by_name.push_back(holds(label.name) || holds(label.category) ||
                      (label.role != Role::other && holds(name_of(label.role))));
    by_phase.push_back(slash > 0 && slash != std::string::npos && label.phase == wanted.substr(0, slash));
  }
  std::vector<SpanId> found;
  for (SpanId span = 0; span < trace.span_count(); ++span) {
    const LabelId label = trace.label_id(span);
    if (by_name[label] ||
        (by_phase[label] && lower_case(format_step(*trace.step(span))).starts_with(wanted))) {
      found.push_back(span);
    }
  }
  std::stable_sort(found.begin(), found.end(),
                   [&](SpanId a, SpanId b) { return trace.start(a) < trace.start(b); });
  return found;
}

}  // namespace

Highlight Highlight::matching(const Scene& scene, std::string_view text) {
  Highlight highlight;
  for (const Side& side : scene.sides) {
    highlight.add_side(*side.shown, find_spans(side.shown->trace, lower_case(text)));
  }
  return highlight;
}

Highlight Highlight::critical_path(const Scene& scene) {
  Highlight highlight;
  for (const Side& side : scene.sides) {
    std::vector<SpanId> spans;
    for (const PathStep& step : side.shown->timeline.critical_path()) spans.push_back(step.span);
    highlight.add_side(*side.shown, std::move(spans));
  }
  return highlight;
}

void Highlight::add_side(const ShownTrace& shown, std::vector<SpanId> in_order) {
  Lit lit{std::move(in_order), std::vector<bool>(shown.trace.span_count())};
  for (const SpanId span : lit.in_order) lit.spans[span] = true;
  for (const std::vector<SpanRow>& lane : shown.rows) {
    lit.folds.emplace_back();
    for (const SpanRow& row : lane) lit.folds.back().push_back(row.light(lit.spans));
  }
  sides_.push_back(std::move(lit));
}

std::int64_t Highlight::count() const {
  std::int64_t count = 0;
  for (const Lit& lit : sides_) count += std::ssize(lit.in_order);
  return count;
}

RowLight Highlight::light(int side, LaneId lane, int row) const {
  return {&sides_[side].spans, &sides_[side].folds[lane][row]};
}

SpanRef Highlight::at(std::int64_t place) const {
  if (count() == 0) return {};
  place = (place % count() + count()) % count();
  const std::int64_t on_first = std::ssize(sides_[0].in_order);
  return place < on_first ? SpanRef{0, sides_[0].in_order[place]}
                          : SpanRef{1, sides_[1].in_order[place - on_first]};
}

}  // namespace spillcast::gui
