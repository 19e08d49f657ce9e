#pragma once

#include "gui/layout/view_state.hpp"

namespace spillcast::gui {

// A frame says where everything in view goes; painting only walks it. An x counts from the left edge of the
// plot, and a y from the top of the timeline's area.

struct RowFrame {
  int y = 0;
  RowDrawing drawing;
};

/// A ranked cause, at the place where it explains most.
struct CauseMark {
  double x = 0;
  int rank = 0;
};

struct TrackFrame {
  const Track* track = nullptr;
  int y = 0;
  /// A lane's rows that are in view.
  std::vector<RowFrame> rows;
  std::vector<StageBox> stages;
  /// A curve or the error: for each column, from 0 at the bottom to 1 at the top, or NaN.
  std::vector<float> heights;
  /// The height of the capacity, or of no error.
  std::optional<float> reference;
  std::string reference_label;
  std::vector<CauseMark> causes;
};

struct Outline {
  double left = 0;
  double right = 0;
  int top = 0;
  int bottom = 0;
};

struct Frame {
  std::vector<Tick> ticks;
  std::vector<TrackFrame> tracks;
  /// By side: the share of each column in which a copy is exposed.
  std::vector<std::vector<float>> exposed;
  /// By side: one slice for each column of the minimap.
  std::vector<std::vector<OverviewSlice>> overview;
  std::optional<Outline> hovered;
  std::optional<Outline> selected;
  std::optional<Outline> twin;
  /// What the selected span waited for last.
  std::optional<Outline> gate;
};

/// The frame points into `view`.
Frame lay_out_frame(const ViewState& view);

/// Empty for no span, or one whose lane is collapsed.
std::optional<Outline> outline_of(const ViewState& view, SpanRef span);

/// How far the lower trace is behind at `time` from its start. Empty outside what was compared.
std::optional<double> error_at(const Comparison& comparison, double time);

}  // namespace spillcast::gui
