#pragma once

#include <vector>

#include "traces/chrome/event.hpp"
#include "traces/chrome/keys.hpp"

namespace spillcast {

/// Joins begin and end events into spans, once all are known: a file may hold them in any order.
class SpanPairs {
 public:
  /// A thread's events nest, whatever their names. Async events pair by category, id and name.
  void add(const ChromeEvent& event, LaneId lane, bool is_async, bool is_begin);
  void add_spans_to(Trace& trace);

 private:
  struct Mark {
    std::int32_t stack = 0;
    LaneId lane = 0;
    Nanoseconds time = 0;
    LabelId label = 0;
    bool is_begin = false;
  };

  std::vector<const Mark*>::iterator find_begin(std::vector<const Mark*>& open, const Mark& end) const;

  KeyNumbers stacks_;
  LabelTable labels_;
  std::vector<Mark> marks_;
};

}  // namespace spillcast
