#pragma once

#include "executor/status.hpp"
#include "sim/machine/profile.hpp"

namespace spillcast {

struct HostProbeOptions {
  /// The disk to measure is the one that holds this folder.
  std::string folder;
  int threads = 1;
  /// Only the disk's rates, which drift, and which take a second.
  bool only_disk = false;
  /// About how long all of it may take.
  double seconds = 0;
};

/// Measures the disk, RAM and the CPU's kernels into `profile`. Returns warnings.
std::vector<std::string> probe_host(const HostProbeOptions& options, Profile& profile, Status& status);

}  // namespace spillcast
