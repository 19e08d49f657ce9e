#include "gui/layout/coverage.hpp"

#include <algorithm>

namespace spillcast::gui {

Coverage::Coverage(std::vector<Interval> intervals) : intervals_(std::move(intervals)) {
  Nanoseconds covered = 0;
  for (std::size_t index = 0; index < intervals_.size(); ++index) {
    if (index % milestone_spacing == 0) milestones_.push_back({intervals_[index].start, covered});
    covered += intervals_[index].length();
  }
}

Nanoseconds Coverage::Cursor::before(Nanoseconds time) {
  const auto& milestones = coverage_.milestones_;
  const auto& intervals = coverage_.intervals_;
  const auto passed = [&](const Milestone& milestone) { return milestone.time <= time; };
  if (const std::size_t ahead = next_ / milestone_spacing + 1;
      ahead < milestones.size() && passed(milestones[ahead])) {
    const auto last = std::partition_point(milestones.begin() + ahead, milestones.end(), passed) - 1;
    next_ = (last - milestones.begin()) * milestone_spacing;
    covered_ = last->covered;
  }
  for (; next_ < intervals.size() && intervals[next_].end <= time; ++next_)
    covered_ += intervals[next_].length();
  return covered_ + (next_ < intervals.size() ? std::max<Nanoseconds>(0, time - intervals[next_].start) : 0);
}

Nanoseconds Coverage::Cursor::within(Interval range) {
  const Nanoseconds first = before(range.start);
  return before(range.end) - first;
}

Nanoseconds Coverage::within(Interval range) const {
  return Cursor(*this).within(range);
}

std::vector<float> Coverage::columns(const Projection& projection) const {
  std::vector<float> shares(projection.width());
  Cursor cursor(*this);
  for (int x = 0; x < projection.width(); ++x) {
    const Interval column{projection.time_at(x), projection.time_at(x + 1)};
    // A column narrower than a nanosecond looks ahead, with a cursor that may be thrown away.
    shares[x] = column.length() > 0 ? static_cast<float>(cursor.within(column)) / column.length()
                                    : Cursor(cursor).within({column.start, column.start + 1});
  }
  return shares;
}

}  // namespace spillcast::gui
