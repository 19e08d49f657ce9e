#include "profiler/replay/draft.hpp"

#include <algorithm>
#include <numeric>

namespace spillcast::replay {
namespace {

/// Searches backward look no further, so that their cost has a bound.
constexpr std::ptrdiff_t most_looked_at = 8;

}  // namespace

Draft::Draft(const Recording& source) : recording(source), trace(source.trace) {
  graph.stream_of_lane.assign(trace.lanes().size(), -1);
  graph.node_of.assign(trace.span_count(), no_node);
  std::size_t expected = 1;
  for (const std::vector<SpanId>& spans : recording.work) expected += 3 * spans.size();
  graph.nodes.reserve(expected);
  ready_.reserve(expected);
  // A stray span far in the past would cost the engine's clock its precision.
  Nanoseconds first = recording.window.start;
  for (const auto* lanes : {&recording.work, &recording.calls}) {
    for (const std::vector<SpanId>& spans : *lanes)
      first = spans.empty() ? first : std::min(first, trace.start(spans.front()));
  }
  add_node({first, first});
}

NodeId Draft::add_node(const Node& node) {
  graph.nodes.push_back(node);
  ready_.push_back(graph.nodes[origin].end);
  return static_cast<NodeId>(graph.nodes.size() - 1);
}

bool Draft::add_edge(NodeId to, Edge edge) {
  const Nanoseconds end = graph.nodes[edge.from].end;
  if (edge.from == to || end - graph.nodes[to].start > (edge.inferred ? rounding : clock_skew)) {
    graph.contradicted += edge.inferred ? 0 : 1;
    return false;
  }
  edges_.emplace_back(to, edge);
  ready_[to] = std::max(ready_[to], end);
  return true;
}

int Draft::add_stream(std::int32_t rank, int device, std::int64_t number) {
  graph.streams.push_back({rank, device, number, {}});
  queues.emplace_back();
  return static_cast<int>(queues.size() - 1);
}

int Draft::stream_index(std::int32_t rank, std::int32_t device, std::int64_t number) {
  const auto [entry, is_new] = stream_indices_.try_emplace({rank, number, device});
  if (is_new) entry->second = add_stream(rank, -1, number);
  return entry->second;
}

// Nsight gives a synchronisation device 0 whatever its GPU, but CUDA's stream numbers are unique in a
// process.
int Draft::named_stream(const Synchronization& wait, std::int64_t number) {
  const auto any = stream_indices_.lower_bound({wait.rank, number, INT32_MIN});
  const bool elsewhere = any != stream_indices_.end() && std::get<0>(any->first) == wait.rank &&
                         std::get<1>(any->first) == number &&
                         !stream_indices_.contains({wait.rank, number, wait.device});
  return elsewhere ? any->second : stream_index(wait.rank, wait.device, number);
}

std::ptrdiff_t Draft::queued_before(int stream, Nanoseconds time) const {
  return std::ranges::lower_bound(queues[stream].queued, time) - queues[stream].queued.begin();
}

std::ptrdiff_t Draft::ended_by(int stream, Nanoseconds time) const {
  const std::vector<NodeId>& work = graph.streams[stream].work;
  return std::ranges::partition_point(work, [&](NodeId id) { return graph.end_of(id) <= time; }) -
         work.begin();
}

std::vector<NodeId> Draft::frontier(int stream, Nanoseconds time) const {
  const auto& [queued, awaited] = queues[stream];
  const std::ptrdiff_t count = queued_before(stream, time);
  std::vector<NodeId> nodes;
  if (count > 0) nodes.push_back(graph.last_part(graph.streams[stream].work[count - 1]));
  auto wait = std::ranges::upper_bound(awaited, time, {}, &std::pair<Nanoseconds, NodeId>::first);
  while (wait != awaited.begin() && std::ssize(nodes) < most_looked_at) {
    --wait;
    if (count > 0 && wait->first <= queued[count - 1]) break;
    nodes.push_back(wait->second);
  }
  return nodes;
}

void Draft::index_ends() {
  const auto earlier = [&](NodeId a, NodeId b) { return graph.nodes[a].end < graph.nodes[b].end; };
  for (const Stream& stream : graph.streams) {
    std::vector<NodeId>& ends = ends_by_rank_[stream.rank];
    for (const NodeId id : stream.work) ends.push_back(graph.last_part(id));
  }
  for (auto& [rank, ends] : ends_by_rank_) std::ranges::stable_sort(ends, earlier);
}

std::vector<NodeId> Draft::ended_last(std::int32_t rank, Nanoseconds time) const {
  const auto found = ends_by_rank_.find(rank);
  if (found == ends_by_rank_.end()) return {};
  const std::vector<NodeId>& ends = found->second;
  const auto after =
      std::ranges::partition_point(ends, [&](NodeId id) { return graph.nodes[id].end <= time; });
  return {std::make_reverse_iterator(after),
          std::make_reverse_iterator(after - std::min(after - ends.begin(), most_looked_at))};
}

void Draft::group_edges() {
  for (NodeId id = origin + 1; id < std::ssize(ready_); ++id) {
    if (ready_[id] == graph.nodes[origin].end) edges_.emplace_back(id, Edge{origin});
  }
  std::vector<std::uint32_t>& first = graph.first_edge;
  first.assign(graph.nodes.size() + 1, 0);
  for (const auto& [to, edge] : edges_) ++first[to];
  std::partial_sum(first.begin(), first.end(), first.begin());
  graph.edges.resize(edges_.size());
  for (; !edges_.empty(); edges_.pop_back()) graph.edges[--first[edges_.back().first]] = edges_.back().second;
}

/// Puts the gate first. Where clocks disagree, the node moves to after it, and later gaps give the time back.
void Draft::settle(NodeId id) {
  graph.order.push_back(id);
  if (id == origin) return;
  Edge* const first = graph.edges.data() + graph.first_edge[id];
  const auto rank = [&](const Edge& edge) {
    return std::tuple(graph.nodes[edge.from].end, edge.from != origin, !edge.inferred);
  };
  std::iter_swap(first,
                 std::ranges::max_element(first, graph.edges.data() + graph.first_edge[id + 1], {}, rank));
  Node& node = graph.nodes[id];
  node.start = std::max(node.start, graph.nodes[first->from].end);
  node.end = std::max(node.end, node.start);
}

/// Depth first. Events at one instant can seem to wait for each other: the edge that closes such a cycle
/// goes.
void Draft::sort_nodes() {
  enum class Mark : std::uint8_t { unseen, open, done };
  std::vector<Mark> marks(graph.nodes.size());
  std::vector<std::pair<NodeId, std::uint32_t>> path;
  graph.order.reserve(marks.size());
  const auto open = [&](NodeId id) {
    marks[id] = Mark::open;
    path.emplace_back(id, graph.first_edge[id]);
  };
  for (NodeId root = origin; root < std::ssize(marks); ++root) {
    if (marks[root] == Mark::unseen) open(root);
    while (!path.empty()) {
      const auto [id, next] = path.back();
      if (next == graph.first_edge[id + 1]) {
        marks[id] = Mark::done;
        settle(id);
        path.pop_back();
        continue;
      }
      ++path.back().second;
      Edge& edge = graph.edges[next];
      if (marks[edge.from] == Mark::open) edge = {origin};
      if (marks[edge.from] == Mark::unseen) open(edge.from);
    }
  }
}

Dependencies Draft::finish() && {
  group_edges();
  sort_nodes();
  return std::move(graph);
}

}  // namespace spillcast::replay
