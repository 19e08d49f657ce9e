#pragma once

#include <deque>
#include <map>
#include <optional>
#include <tuple>

#include "profiler/replay/dependencies.hpp"

namespace spillcast::replay {

/// Older traces round times to microseconds.
inline constexpr Nanoseconds rounding = 2 * microsecond;
/// How far the host's clock and the GPU's may disagree before a recorded dependency is disbelieved.
inline constexpr Nanoseconds clock_skew = 50 * microsecond;

/// Dependencies while they are being found.
class Draft {
 public:
  /// What only the search needs to know of a stream.
  struct Queue {
    /// When each of the stream's spans was queued. It never falls.
    std::vector<Nanoseconds> queued;
    /// The work that the stream was told to wait for, and when, in order of time.
    std::vector<std::pair<Nanoseconds, NodeId>> awaited;
  };

  explicit Draft(const Recording& source);

  NodeId add_node(const Node& node);
  /// Returns false, and adds nothing, if `from` ended too late to be a cause of `to`.
  bool add_edge(NodeId to, Edge edge);
  /// When all that a node is known to depend on had ended.
  Nanoseconds ready(NodeId id) const { return ready_[id]; }

  /// Adds the stream if it is new.
  int stream_index(std::int32_t rank, std::int32_t device, std::int64_t number);
  /// A stream that a synchronisation names. It may pass events on without any work of its own.
  int named_stream(const Synchronization& wait, std::int64_t number);
  int add_stream(std::int32_t rank, int device, std::int64_t number);
  int stream_of(NodeId work) const { return graph.stream_of_lane[trace.lane_of(graph.nodes[work].span)]; }
  /// How many of a stream's spans had been queued before `time`, and how many had ended by it.
  std::ptrdiff_t queued_before(int stream, Nanoseconds time) const;
  std::ptrdiff_t ended_by(int stream, Nanoseconds time) const;
  /// The last nodes of what must end before a mark that is put in a stream at `time` is reached.
  std::vector<NodeId> frontier(int stream, Nanoseconds time) const;
  /// The work of a rank that ended last by `time`, latest first: a few nodes at most.
  std::vector<NodeId> ended_last(std::int32_t rank, Nanoseconds time) const;
  void index_ends();

  Dependencies finish() &&;

  const Recording& recording;
  const Trace& trace;
  Dependencies graph;
  std::vector<Queue> queues;

 private:
  void group_edges();
  void sort_nodes();
  void settle(NodeId id);

  std::deque<std::pair<NodeId, Edge>> edges_;
  std::vector<Nanoseconds> ready_;
  /// By rank, number and device.
  std::map<std::tuple<std::int32_t, std::int64_t, std::int32_t>, int> stream_indices_;
  std::map<std::int32_t, std::vector<NodeId>> ends_by_rank_;
};

// The stages of `rebuild_dependencies`, in order. Each is in the file of its subject.

void add_streams(Draft& draft);
void add_stream_waits(Draft& draft);
void add_host_threads(Draft& draft);
void infer_handoffs(Draft& draft);
void infer_default_stream_order(Draft& draft);
void infer_waits_from_times(Draft& draft);

/// Whether the call that queued a copy stayed until some or all of it was done.
bool blocks_caller(const Recording& recording, SpanId copy);

/// The stream that an event was recorded on and when, where a synchronisation says.
std::optional<std::pair<int, Nanoseconds>> recorded_event(Draft& draft, const Synchronization& wait);

}  // namespace spillcast::replay
