#pragma once

#include <optional>
#include <string>

namespace spillcast::kernels::cpu {

/// The tightest CPU quota, in cores, on a process's cgroup and its ancestors, for cgroup version 1 or 2.
/// `membership` is a file like /proc/self/cgroup, and `mount` a folder like /sys/fs/cgroup.
std::optional<double> cgroup_quota(const std::string& membership, const std::string& mount);

}  // namespace spillcast::kernels::cpu
