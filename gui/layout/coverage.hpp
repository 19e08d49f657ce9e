#pragma once

#include <vector>

#include "gui/layout/viewport.hpp"

namespace spillcast::gui {

/// Says how much of any stretch of time lies inside some sorted, disjoint intervals.
class Coverage {
 public:
  explicit Coverage(std::vector<Interval> intervals = {});

  Nanoseconds within(Interval range) const;
  /// The share of each column of pixels.
  std::vector<float> columns(const Projection& projection) const;

  /// Answers `within` faster, for times that never go back.
  class Cursor {
   public:
    explicit Cursor(const Coverage& coverage) : coverage_(coverage) {}
    Nanoseconds within(Interval range);
    Nanoseconds before(Nanoseconds time);

   private:
    const Coverage& coverage_;
    std::size_t next_ = 0;
    Nanoseconds covered_ = 0;
  };

 private:
  struct Milestone {
    Nanoseconds time = 0;
    Nanoseconds covered = 0;
  };
  static constexpr std::size_t milestone_spacing = 32;

  std::vector<Interval> intervals_;
  std::vector<Milestone> milestones_;
};

}  // namespace spillcast::gui
