#pragma once

#include <span>
#include <string>
#include <vector>

#include "gui/layout/viewport.hpp"

namespace spillcast::gui {

/// A run of compute steps that belong to one pass through the model, or to one layer of a pass.
struct Stage {
  SpanId first = no_span;
  SpanId last = no_span;
};

enum class StageKind : std::uint8_t { pass, layer };

struct StageBox {
  float left = 0;
  float right = 0;
  /// "decode 3" or "layer 12", and the number alone for where that does not fit.
  std::string label;
  std::string number;
};

/// `spans` are in order of start. Those that are no steps are passed over.
std::vector<Stage> find_stages(const Trace& trace, std::span<const SpanId> spans, StageKind kind);

/// Stages too narrow to tell apart become one box with no label.
std::vector<StageBox> draw_stages(const Trace& trace, std::span<const Stage> stages, StageKind kind,
                                  const Projection& projection);

/// "decode 3, layer 12"
std::string describe_step(const TraceStep& step);

}  // namespace spillcast::gui
