#include "kernels/cpu/cores.hpp"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <thread>

#include "base/text.hpp"
#include "kernels/cpu/processor.hpp"

namespace spillcast::kernels::cpu {
namespace {

/// No quota is written "max" in version 2, and -1 in version 1.
std::optional<double> quota_in(const std::string& folder) {
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return quota / period;
}

int cores_in_affinity_mask() {
  cpu_set_t mask;
  if (sched_getaffinity(0, sizeof mask, &mask) == 0) return CPU_COUNT(&mask);
  return static_cast<int>(std::thread::hardware_concurrency());
}

}  // namespace

std::optional<double> cgroup_quota(const std::string& membership, const std::string& mount) {
  std::optional<double> tightest;
  std::ifstream lines(membership);
  for (std::string line; std::getline(lines, line);) {
    const auto fields = split(line, ':');  // number:controllers:path
    if (fields.size() < 3) continue;
    const auto controllers = split(fields[1], ',');
    if (!fields[1].empty() && std::count(controllers.begin(), controllers.end(), "cpu") == 0) continue;
    std::string folder = fields[1].empty() ? mount : mount + "/cpu";
    const std::string path = line.substr(fields[0].size() + fields[1].size() + 2);
    for (const std::string_view name : split(path, '/')) {
      folder.append("/").append(name);
      if (const auto quota = quota_in(folder)) tightest = std::min(*quota, tightest.value_or(*quota));
    }
  }
  return tightest;
}

int available_cores() {
  double cores = cores_in_affinity_mask();
  if (const auto quota = cgroup_quota("/proc/self/cgroup", "/sys/fs/cgroup")) {
    cores = std::min(cores, std::ceil(*quota));
  }
  return std::max(1, static_cast<int>(cores));
}

}  // namespace spillcast::kernels::cpu
