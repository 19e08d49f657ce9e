#pragma once

#include <map>
#include <string>
#include <vector>

#include "traces/chrome/event.hpp"
#include "traces/chrome/flows.hpp"
#include "traces/chrome/keys.hpp"
#include "traces/chrome/pairs.hpp"
#include "traces/stream_lanes.hpp"

namespace spillcast {

/// Builds a trace from Chrome events, which may come in any order.
class ChromeImporter {
 public:
  /// `source` names the file in errors.
  explicit ChromeImporter(std::string source) : source_(std::move(source)), streams_(source_) {}

  void add(const ChromeEvent& event);
  void count_repair(const char* what) { ++trace_.info().repairs[what]; }
  Trace finish() &&;

 private:
  /// Where a lane that no header declared came from. Names may arrive after its spans.
  struct Thread {
    LaneId lane = 0;
    std::string process;
    std::string id;
    bool is_async = false;
  };
  struct Curve {
    std::string process;
    Counter counter;
  };

  void add_metadata(const ChromeEvent& event);
  void add_span(const ChromeEvent& event);
  /// False for an event that is not PyTorch's. It may change `span` and add it, or leave it out.
  bool add_kineto_span(const ChromeEvent& event, Span& span);
  void add_flow_point(const ChromeEvent& event);
  void add_samples(const ChromeEvent& event);
  void add_instant(const ChromeEvent& event);
  LaneId lane_of(const ChromeEvent& event, bool is_async = false);
  /// What the event's "ref" names among `count` things, or -1. Other producers' "ref" means nothing here.
  std::int32_t reference_of(const ChromeEvent& event, std::size_t count) const;
  std::string process_name(const std::string& process) const;

  std::string source_;
  Trace trace_;
  bool has_header_ = false;
  StreamLanes streams_;
  KeyNumbers lanes_;
  std::vector<Thread> threads_;
  std::map<std::string, std::string> process_names_;
  std::map<std::pair<std::string, std::string>, std::string> thread_names_;
  KeyNumbers curve_numbers_;
  std::vector<Curve> curves_;
  SpanPairs pairs_;
  FlowBinder flows_;
};

}  // namespace spillcast
