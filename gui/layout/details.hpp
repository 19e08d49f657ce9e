#pragma once

#include "gui/layout/view_state.hpp"

namespace spillcast::gui {

/// The words of the details pane, or of a tooltip. All of it is plain text.
struct Details {
  struct Line {
    std::string label;
    /// Empty for a line that is a sentence.
    std::string value;
    /// Where a click on the label leads.
    SpanRef link;
  };
  struct Section {
    std::string heading;
    std::vector<Line> lines;
  };

  std::string title;
  std::string subtitle;
  std::vector<Section> sections;
};

Details describe_span(const Scene& scene, SpanRef span);
/// Slow for a range of many spans.
Details describe_range(const ViewState& view, TimeRange range);
Details describe_scene(const Scene& scene);
/// For a tooltip. The title is empty where there is nothing to say.
Details describe_point(const ViewState& view, double x, double y);

}  // namespace spillcast::gui
