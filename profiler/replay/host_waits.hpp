#pragma once

#include <unordered_map>

#include "profiler/replay/draft.hpp"

namespace spillcast::replay {

/// Says what work a synchronising call waited for: as the trace records it, or else as its times suggest.
class HostWaits {
 public:
  explicit HostWaits(Draft& draft);

  bool names_event(SpanId call);
  /// `launched` is the work that the caller queued last, and `marked` that before the last event it recorded.
  std::vector<Edge> awaited_by(SpanId call, NodeId launched, NodeId marked);

 private:
  const Synchronization* record_of(SpanId call) const;
  void add_stream(std::vector<Edge>& edges, SpanId call, int stream, Edge like) const;
  std::vector<Edge> whole_device(SpanId call, int device, bool inferred) const;
  std::vector<Edge> guess(SpanId call, NodeId likely) const;
  std::int32_t rank_of(SpanId call) const { return trace_.lane(trace_.lane_of(call)).rank; }

  Draft& draft_;
  const Trace& trace_;
  std::unordered_map<SpanId, const Synchronization*> records_;
  std::map<std::int32_t, std::vector<int>> streams_of_rank_;
};

}  // namespace spillcast::replay
