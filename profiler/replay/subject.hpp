#pragma once

#include <array>
#include <optional>

#include "profiler/replay/timing.hpp"
#include "sim/machine/gpu.hpp"

namespace spillcast::replay {

/// A copy this large runs at its link's full rate, within a tenth.
inline constexpr Bytes large_copy = mib;
/// Pinned copies below this share of their link's rating are held back by the slot or the host.
inline constexpr double healthy_link_share = 0.7;

constexpr std::size_t way_of(WorkKind kind) {
  return kind == WorkKind::to_host ? 1 : 0;
}

/// What is known of a recorded GPU and its link. Rates are bytes per second, indexed by `way_of`; 0 is
/// unknown.
struct Card {
  std::optional<Gpu> gpu;
  /// The catalogue has only variants of the recorded name, and `gpu` is the likeliest of them.
  bool approximate = false;
  std::string link;
  std::array<double, 2> rated{};
  /// By its large pinned copies.
  std::array<double, 2> achieved{};

  /// What a pinned copy would get.
  double pinned_rate(std::size_t way) const { return achieved[way] > 0 ? achieved[way] : rated[way]; }
  bool is_slow(std::size_t way) const {
    return achieved[way] > 0 && achieved[way] < healthy_link_share * rated[way];
  }
};

/// A trace with all that is worked out once, however many replays follow.
struct Subject {
  /// `recorded_on` overrides the names of the trace's GPUs. Throws bad input if it is unknown.
  Subject(const Trace& traced, const std::string& recorded_on);

  const Trace& trace;
  Recording recording;
  Dependencies graph;
  /// As `Recording::devices`.
  std::vector<Card> cards;

  Timing timing() const { return recorded_timing(recording, graph); }
  const Card& card_of(SpanId span) const { return cards[recording.device_of(span)]; }

  /// Calls `visit` with the first node of each copy over a link, stream by stream.
  template <class Visit>
  void for_each_copy(Visit visit) const {
    for (NodeId id = origin; id < std::ssize(graph.nodes); ++id) {
      const Node& node = graph.nodes[id];
      if (node.kind == NodeKind::work && crosses_link(node.work) && recording.device_of(node.span) >= 0)
        visit(id, node);
    }
  }
};

}  // namespace spillcast::replay
