#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "traces/trace.hpp"

namespace spillcast {

// Where a trace's time went. These are only the answers: api/profile.hpp gives them.

/// Copies of one direction, kind of host memory and range of sizes.
struct CopyClass {
  bool to_device = true;
  HostPages pages = HostPages::unknown;
  /// From `least_bytes` up to but without `bytes_below`. Both are 0 for copies that give no size.
  Bytes least_bytes = 0;
  Bytes bytes_below = 0;
  std::int64_t copies = 0;
  Bytes bytes = 0;
  Nanoseconds time = 0;
  /// What the link can carry in this direction, or 0 where that is unknown.
  double link_bytes_per_s = 0;
};

struct CopyTotal {
  std::int64_t copies = 0;
  /// Empty where the copies give no size.
  std::optional<Bytes> bytes = 0;
};

/// Busy times count an instant once, however many streams are busy in it.
struct DeviceProfile {
  TracedGpu gpu;
  /// "PCIe 4.0 x16", or empty.
  std::string link;
  /// Communication kernels count, here and in `compute_busy`.
  std::int64_t kernels = 0;
  CopyTotal to_device;
  CopyTotal to_host;
  /// From its first activity to its last.
  Nanoseconds span = 0;
  Nanoseconds compute_busy = 0;
  /// Communication kernels, and copies between GPUs.
  Nanoseconds communication_busy = 0;
  /// Between the host and the GPU.
  Nanoseconds copy_busy = 0;
  /// The copy time that is hidden behind kernels.
  Nanoseconds overlap = 0;

  // These five add up to `span`. An instant goes to the first that applies.
  Nanoseconds compute = 0;
  Nanoseconds exposed_communication = 0;
  Nanoseconds exposed_copies = 0;
  /// Fills, and copies within the GPU.
  Nanoseconds other_memory = 0;
  Nanoseconds idle = 0;

  std::vector<CopyClass> copy_classes;
};

/// Spans of one name.
struct NamedTime {
  std::string name;
  std::int64_t count = 0;
  Nanoseconds time = 0;
};

/// What a part of the critical path is spent on. `latency` is the short pause between work and what follows
/// it; `unexplained` is a longer one for which the trace shows no cause.
enum class PathPart : std::uint8_t {
  kernels,
  communication,
  copies,
  device_memory,
  disk,
  cpu_compute,
  host,
  latency,
  unexplained
};

constexpr auto names_of(PathPart /*tag*/) {
  return name_list("kernels", "communication", "copies", "device_memory", "disk", "cpu_compute", "host",
                   "latency", "unexplained");
}

/// The chain of work and waits that leads to the last GPU activity.
struct CriticalPath {
  /// Indexed by `PathPart`. They add up to the trace's span.
  std::array<Nanoseconds, names_of(PathPart{}).size()> parts{};
  /// The time on it that only an inferred dependency explains.
  Nanoseconds inferred = 0;
  /// Longest first.
  std::vector<NamedTime> top_work;

  Nanoseconds operator[](PathPart part) const { return parts[static_cast<std::size_t>(part)]; }
};

/// A step, or all the ranges of one name, with the work that was launched from inside.
struct RangeProfile {
  std::string name;
  std::int32_t rank = 0;
  std::int64_t count = 0;
  Nanoseconds time = 0;
  std::int64_t kernels = 0;
  // Sums of durations.
  Nanoseconds compute = 0;
  Nanoseconds communication = 0;
  Nanoseconds copies = 0;
};

enum class FindingKind : std::uint8_t {
  pageable_copies,
  copies_on_compute_stream,
  small_copies,
  needless_synchronization,
  launch_bound,
  starved_input,
  page_fault_storm,
  slow_link
};

constexpr auto names_of(FindingKind /*tag*/) {
  return name_list("pageable_copies", "copies_on_compute_stream", "small_copies", "needless_synchronization",
                   "launch_bound", "starved_input", "page_fault_storm", "slow_link");
}

struct Finding {
  FindingKind kind = FindingKind::pageable_copies;
  std::string title;
  std::string evidence;
  std::string fix;
  /// By how much a replay with this one fix is shorter. Savings do not add up.
  double saving_s = 0;
  /// A span that shows it.
  SpanId example = no_span;
  /// When that starts, from the start of the trace.
  double at_s = 0;
};

struct TraceProfile {
  /// The file's name without its folder, or empty for a trace in memory.
  std::string file;
  /// From the first GPU activity to the last. The whole trace where there is none.
  Nanoseconds span = 0;
  std::vector<DeviceProfile> devices;
  /// Largest saving first.
  std::vector<Finding> findings;
  CriticalPath critical_path;
  /// Longest first, as are `top_host_spans` and `ranges`.
  std::vector<NamedTime> top_kernels;
  /// Driver calls; in a trace with no kernels, spans of every kind.
  std::vector<NamedTime> top_host_spans;
  /// In order of rank and time.
  std::vector<RangeProfile> steps;
  std::vector<RangeProfile> ranges;
  std::map<std::string, std::int64_t> repairs;
  std::vector<std::string> notes;
};

}  // namespace spillcast
