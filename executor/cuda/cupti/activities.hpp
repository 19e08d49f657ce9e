#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// CUPTI's activity records as plain values, free of the toolkit's headers.
namespace spillcast::cupti {

enum class Kind : std::uint8_t {
  kernel,
  copy,
  memset,
  /// A call of the runtime or the driver.
  call,
  /// An NVTX range, or a mark with no length.
  range,
  /// Time that CUPTI or the driver took for itself.
  overhead,
  /// `event` captures the work queued on `stream`. It has no times.
  event_record,
  /// Later work on `stream` waits for `event`.
  stream_wait,
  // The host waits.
  event_sync,
  stream_sync,
  context_sync,
  // The halves of a range, and the tie of a call to an external id. `join` resolves these.
  range_start,
  range_end,
  external_id,
  /// `name` is that of the GPU `device`. It has no times.
  gpu_name,
};

enum class Memory : std::uint8_t { unknown, pageable, pinned, device, managed };
enum class Direction : std::uint8_t { within_device, to_device, to_host, within_host, between_devices };

struct Activity {
  /// Nanoseconds on CUPTI's clock.
  std::int64_t start = 0;
  std::int64_t end = 0;
  std::int64_t bytes = 0;
  /// The id that was pushed when the call behind this was made.
  std::optional<std::uint64_t> external_id;
  /// An index into `Activities::names`.
  std::uint32_t name = 0;
  /// Shared by a call and all that it caused, and rising in the order of calls. The halves of a range share
  /// one of their own.
  std::uint32_t correlation = 0;
  std::uint32_t device = 0;
  std::uint32_t stream = 0;
  std::uint32_t event = 0;
  std::uint32_t thread = 0;
  Kind kind = Kind::kernel;
  Direction direction = Direction::within_device;
  Memory from = Memory::unknown;
  Memory to = Memory::unknown;

  bool on_device() const { return kind <= Kind::memset; }
  /// Whether it is something that took time, and not just a link between other things.
  bool is_span() const { return kind <= Kind::overhead; }
};

struct Activities {
  std::vector<Activity> all;
  std::vector<std::string> names{""};
  /// How often each kind of thing was lost or looked wrong, by its description.
  std::map<std::string, std::int64_t> repairs;

  const std::string& name_of(const Activity& activity) const { return names[activity.name]; }
};

/// The second pass, over the decoded buffers of one process in any order. It hands external ids to the work
/// that they belong to, pairs the halves of ranges, demangles names and leaves out work with unknown times.
/// The result is in the order of calls, each call before its effects; ranges and overhead come first.
Activities join(std::vector<Activities> buffers);

/// Gives each distinct name one index.
class NameIndex {
 public:
  explicit NameIndex(std::vector<std::string>& names) : names_(names) {}
  std::uint32_t operator()(std::string_view name);

 private:
  std::vector<std::string>& names_;
  std::map<std::string, std::uint32_t, std::less<>> indices_{{"", 0}};
};

}  // namespace spillcast::cupti
