#pragma once

#include <optional>
#include <string>

#include "traces/chrome/event.hpp"
#include "traces/stream_lanes.hpp"

/// What the events of PyTorch's profiler mean, in the words of every release since 1.8.
namespace spillcast::kineto {

enum class Place : std::uint8_t {
  unknown,  // not one of its events
  nowhere,  // the span of the recording itself
  wait,
  host,
  gpu,
};

/// Fills in the kind, size and correlation of `span`.
Place classify(const ChromeEvent& event, Span& span);
/// For an event on a GPU, once classified.
StreamLanes::Key lane_of(const ChromeEvent& event, const Span& span);
std::optional<Synchronization> wait_of(const ChromeEvent& event);

/// A flow event that only repeats a correlation, or ties an operator to its gradient's.
bool is_arrow(const ChromeEvent& event);

/// What the allocator held after one allocation or release.
struct MemoryLevel {
  /// "GPU 0" or "Host".
  std::string owner;
  double bytes = 0;
};

std::optional<MemoryLevel> memory_level(const ChromeEvent& event);

}  // namespace spillcast::kineto
