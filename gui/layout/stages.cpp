#include "gui/layout/stages.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace spillcast::gui {
namespace {

constexpr double narrowest_stage = 6;

bool same_stage(const TraceStep& a, const TraceStep& b, StageKind kind) {
  return a.iteration == b.iteration && (kind == StageKind::pass || a.layer == b.layer) && a.phase == b.phase;
}

std::string pass_name(const TraceStep& step) {
  return step.phase == "prefill" && step.iteration == 0 ? "prefill"
                                                        : fmt::format("{} {}", step.phase, step.iteration);
}

void name_box(StageBox& box, const TraceStep& step, StageKind kind) {
  if (kind == StageKind::layer && step.layer < 0) return;
  box.number = std::to_string(kind == StageKind::pass ? step.iteration : step.layer);
  box.label = kind == StageKind::pass ? pass_name(step) : "layer " + box.number;
}

}  // namespace

std::vector<Stage> find_stages(const Trace& trace, std::span<const SpanId> spans, StageKind kind) {
  std::vector<Stage> stages;
  TraceStep current;
  for (const SpanId span : spans) {
    const std::optional<TraceStep> step = trace.step(span);
    if (!step) continue;
    if (stages.empty() || !same_stage(*step, current, kind)) stages.push_back({span, span});
    stages.back().last = span;
    current = *step;
  }
  stages.shrink_to_fit();
  return stages;
}

std::vector<StageBox> draw_stages(const Trace& trace, std::span<const Stage> stages, StageKind kind,
                                  const Projection& projection) {
  // A stage begins where the one before it ended, so that it takes in the wait for its own data.
  const auto end_x = [&](const Stage& stage) { return projection.x_of(trace.end(stage.last)); };
  const auto first_past = [&](auto from, double x) {
    return std::partition_point(from, stages.end(), [&](const Stage& stage) { return end_x(stage) < x; });
  };
  std::vector<StageBox> boxes;
  bool folding = false;
  for (auto stage = first_past(stages.begin(), 0); stage != stages.end();) {
    const double left = stage == stages.begin() ? projection.x_of(trace.extent().start) : end_x(stage[-1]);
    if (left > projection.width()) break;
    const bool narrow = end_x(*stage) - left < narrowest_stage;
    const auto next = narrow ? first_past(stage + 1, left + narrowest_stage) : stage + 1;
    if (!narrow || !folding) boxes.push_back({static_cast<float>(std::max(left, -2.0))});
    boxes.back().right = static_cast<float>(std::min(end_x(next[-1]), projection.width() + 2.0));
    if (!narrow) name_box(boxes.back(), *trace.step(stage->first), kind);
    folding = narrow;
    stage = next;
  }
  return boxes;
}

std::string describe_step(const TraceStep& step) {
  std::string text = pass_name(step);
  if (step.layer >= 0) text += fmt::format(", layer {}", step.layer);
  if (step.slice > 0) text += fmt::format(", slice {}", step.slice);
  return text;
}

}  // namespace spillcast::gui
