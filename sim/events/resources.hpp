#pragma once

#include <array>
#include <cstdint>

#include "base/names.hpp"

namespace spillcast {

/// What time is spent on. `gpu_memory` and `ram` are their bandwidths.
enum class Resource : std::uint8_t { gpu_compute, gpu_memory, link, ram, cpu_compute, disk, launch, network };

constexpr auto names_of(Resource /*tag*/) {
  return name_list("gpu_compute", "gpu_memory", "link", "ram", "cpu_compute", "disk", "launch", "network");
}

inline constexpr std::size_t resource_count = names_of(Resource{}).size();

/// Amounts for each value of an enum, which add and scale.
template <class Enum, std::size_t Count>
struct Tally {
  std::array<double, Count> values{};

  double& operator[](Enum key) { return values[static_cast<std::size_t>(key)]; }
  double operator[](Enum key) const { return values[static_cast<std::size_t>(key)]; }
  void add(const Tally& other, double times = 1) {
    for (std::size_t index = 0; index < Count; ++index) values[index] += times * other.values[index];
  }
};

using ResourceSeconds = Tally<Resource, resource_count>;

/// What is counted as a schedule runs. All are bytes, but for the arithmetic.
enum class Meter : std::uint8_t {
  to_gpu,
  from_gpu,
  disk_read,
  disk_write,
  ram,
  gpu_memory,
  gpu_flops,
  cpu_flops,
  peer,     // received from other ranks or GPUs of the same machine
  network,  // received from other machines
};

using Meters = Tally<Meter, 10>;

/// Where the time of a stretch of a schedule went.
struct Account {
  double seconds = 0;
  /// How long each resource would need for its work if it never waited. For the link, its busier direction.
  ResourceSeconds busy;
  /// The critical path, by what each part of it was spent on.
  ResourceSeconds critical;
  Meters meters;

  void add(const Account& other, double times = 1) {
    seconds += times * other.seconds;
    busy.add(other.busy, times);
    critical.add(other.critical, times);
    meters.add(other.meters, times);
  }
};

}  // namespace spillcast
