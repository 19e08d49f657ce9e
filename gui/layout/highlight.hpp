#pragma once

#include <string_view>

#include "gui/layout/scene.hpp"

namespace spillcast::gui {

/// Some of a scene's spans, lit while the rest are dimmed. Slow to make.
class Highlight {
 public:
  /// Lights the spans whose name, category or role holds `text`, in any letter case. Text with a slash also
  /// finds step ids that start with it: "decode/3/".
  static Highlight matching(const Scene& scene, std::string_view text);
  static Highlight critical_path(const Scene& scene);

  std::int64_t count() const;
  RowLight light(int side, LaneId lane, int row) const;
  /// Counts through one side in order of time and then the next, and wraps round at either end.
  SpanRef at(std::int64_t place) const;

 private:
  struct Lit {
    std::vector<SpanId> in_order;
    std::vector<bool> spans;
    /// By lane and row.
    std::vector<std::vector<FoldLight>> folds;
  };

  void add_side(const ShownTrace& shown, std::vector<SpanId> in_order);

  std::vector<Lit> sides_;
};

}  // namespace spillcast::gui
