#pragma once

#include <map>
#include <string>

#include "base/names.hpp"
#include "base/value.hpp"
#include "sim/machine/measured_kernels.hpp"

namespace spillcast {

struct Machine;

inline constexpr int profile_format_version = 1;

/// What calibration measures beyond the keys of a scenario's `machine`. Units: seconds, bytes, bytes per
/// second.
enum class Cost : std::uint8_t {
  cpu_read,
  memcpy,
  disk_latency,
  disk_cpu_share,
  wake,
  gpu_memory_speed,
  link_latency,
  link_duplex,
  pageable_h2d,
  pageable_d2h,
  zero_copy,
  managed_fault,
  launch,
  synchronize,
  gpu_context
};

constexpr auto names_of(Cost /*tag*/) {
  return name_list("cpu_read", "memcpy", "disk_latency", "disk_cpu_share", "wake", "gpu_memory_speed",
                   "link_latency", "link_duplex", "pageable_h2d", "pageable_d2h", "zero_copy",
                   "managed_fault", "launch", "synchronize", "gpu_context");
}

/// The measurements of one machine.
struct Profile {
  std::string description;
  /// Keys of a scenario's `machine` table, which a scenario's own override.
  Value machine = Value::object();
  std::map<Cost, double> costs;
  /// By their names in `engine_constant_table`.
  std::map<std::string, double, std::less<>> engine_constants;
  /// The threads that the CPU's kernels were timed on.
  int threads = 0;
  MeasuredKernels cpu_kernels;
  MeasuredKernels gpu_kernels;
};

/// With its unit.
std::string cost_text(Cost cost, double value);
/// Sets a rate among the profile's scenario keys.
void set_rate(Profile& profile, std::string_view key, double bytes_per_s);

Profile read_profile(const std::string& path);
/// TOML that a person can read and edit.
std::string to_toml(const Profile& profile);
/// Puts the profile's costs in place of the machine's typical ones.
void apply_costs(const Profile& profile, Machine& machine);

}  // namespace spillcast
