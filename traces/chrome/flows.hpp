#pragma once

#include <span>
#include <vector>

#include "traces/chrome/event.hpp"
#include "traces/chrome/keys.hpp"

namespace spillcast {

/// Turns flow events, which name a thread and a time, into flows between spans.
class FlowBinder {
 public:
  /// For an s, t or f event. `span` is given where the file says which is meant.
  void add(const ChromeEvent& event, LaneId lane, SpanId span, Trace& trace);
  /// For a span that carries `bind_id`.
  void add_bound(const ChromeEvent& event, SpanId span);
  void add_flows_to(Trace& trace);

 private:
  enum class Part : std::uint8_t { start, step, finish };

  struct Point {
    Nanoseconds time = 0;
    std::int32_t chain = 0;
    LaneId lane = 0;
    SpanId span = no_span;
    Part part = Part::start;
    bool binds_to_next = false;
  };

  void release_held();
  void bind_points(const Trace& trace);
  static void join_chain(std::span<Point> chain, Trace& trace);

  KeyNumbers chains_;
  std::vector<Point> points_;
  /// Our own files give a start and then its finish, each with its span. Holding the start back for one
  /// event lets the pair become a flow at once, and cost no memory here.
  std::optional<Point> held_;
  std::string held_category_;
  std::string held_id_;
};

}  // namespace spillcast
