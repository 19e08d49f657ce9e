#pragma once

#include <array>
#include <span>
#include <vector>

#include "gui/layout/coverage.hpp"
#include "gui/layout/tint.hpp"

namespace spillcast::gui {

/// The time taken by some spans: in nanoseconds for a fold, and in pixels for a column of pixels.
struct Load {
  std::array<float, tint_count> by_tint{};
  /// Of copies, with no compute beside them.
  float exposed = 0;

  float busy() const;
  void add(const Load& other, float weight);
};

/// The spans too narrow to draw that fall in one column of pixels.
struct Column {
  Load load;
  float lit = 0;
};

/// A span wide enough to draw by itself, cut off just outside the view.
struct Box {
  float left = 0;
  float right = 0;
  SpanId span = no_span;
  Tint tint = Tint::other;
  bool lit = true;
};

struct RowDrawing {
  std::vector<Box> boxes;
  /// One for each pixel, or none if nothing was folded.
  std::vector<Column> columns;
  /// So many spans share a column that it is better read as a bar chart of how busy the row was.
  bool dense = false;
};

/// The lit time of each of a row's folds.
using FoldLight = std::vector<std::vector<float>>;

/// Which spans are lit. Without `spans`, all are.
struct RowLight {
  const std::vector<bool>* spans = nullptr;
  const FoldLight* folds = nullptr;
};

/// Spans of one lane that do not overlap, under a tree of folds that each sum up a run of them. Drawing stops
/// at a fold narrower than a box, so its cost follows the width of the view and not the number of spans.
class SpanRow {
 public:
  /// `spans` are in order of time, and not empty. `trace` must outlive the row.
  SpanRow(const Trace& trace, std::vector<SpanId> spans, const Coverage& exposed);

  static constexpr double narrowest_box = 3;

  std::span<const SpanId> spans() const { return spans_; }
  RowDrawing draw(const Projection& projection, RowLight light = {}, double box_width = narrowest_box) const;
  FoldLight light(const std::vector<bool>& lit) const;
  /// The span at `time`, or else the nearest one within `reach`, or `no_span`.
  SpanId span_near(Nanoseconds time, Nanoseconds reach) const;
  /// The span `steps` places after `span`, or `no_span` if either is not in this row.
  SpanId neighbour(SpanId span, int steps) const;

 private:
  struct Fold {
    Interval extent;
    Load load;
  };
  struct Look {
    Tint tint = Tint::other;
    /// In 255ths of the span.
    std::uint8_t exposed = 0;
  };
  class Drawer;

  float weight_of(std::size_t index) const;

  const Trace* trace_;
  std::vector<SpanId> spans_;
  std::vector<Look> looks_;
  /// From the finest to the root.
  std::vector<std::vector<Fold>> levels_;
};

/// Puts each of a lane's spans, given in order of start, in the first row that has room for it.
std::vector<std::vector<SpanId>> stack_spans(const Trace& trace, std::span<const SpanId> spans);

}  // namespace spillcast::gui
