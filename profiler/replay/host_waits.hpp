#pragma once

#include <unordered_map>

#include "profiler/replay/draft.hpp"

namespace spillcast::replay {

/// Says what work a synchronising call waited for: as the trace records it, or else as its times suggest.
class HostWaits {
 public:
  explicit HostWaits(Draft& draft);

  /// For a call that makes a stream wait for an event, which is taken to follow `marked` if the trace does
  /// not name it. Returns false if it does not name the stream either.
  bool order_streams(SpanId call, NodeId marked);
  /// `launched` is the work that the caller queued last, and `marked` that before the last event it recorded.
  std::vector<Edge> awaited_by(SpanId call, NodeId launched, NodeId marked);

 private:
  /// When work was queued, and on which stream.
  using StreamUse = std::pair<Nanoseconds, int>;

  const Synchronization* record_of(SpanId call) const;
  void add_stream(std::vector<Edge>& edges, SpanId call, int stream, Edge like) const;
  std::vector<int> streams_before(SpanId call) const;
  std::vector<Edge> whole_device(SpanId call, int device, bool inferred) const;
  void add_last_to_end(std::vector<Edge>& edges, SpanId call) const;
  std::int32_t rank_of(SpanId call) const { return trace_.lane(trace_.lane_of(call)).rank; }

  Draft& draft_;
  const Trace& trace_;
  std::unordered_map<SpanId, const Synchronization*> records_;
  /// In order of time. A rank with few streams has each once, before all time.
  std::map<std::int32_t, std::vector<StreamUse>> uses_by_rank_;
  /// By stream: the thread that last waited for the whole GPU, and the work of the stream that it waited for.
  std::vector<std::pair<LaneId, NodeId>> last_awaited_;
};

}  // namespace spillcast::replay
