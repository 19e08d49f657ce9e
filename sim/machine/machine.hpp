#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/names.hpp"
#include "sim/machine/cpu.hpp"
#include "sim/machine/engine_constants.hpp"
#include "sim/machine/gpu.hpp"

namespace spillcast {

enum class Os : std::uint8_t { gnu_linux, windows, wsl };

constexpr auto names_of(Os /*tag*/) {
  return name_list("linux", "windows", "wsl");
}

enum class DeviceKind : std::uint8_t { cpu, cuda };

constexpr auto names_of(DeviceKind /*tag*/) {
  return name_list("cpu", "cuda");
}

/// Between a GPU and host RAM. Rates are for large pinned copies, packet overhead deducted.
struct Link {
  std::string name;
  /// The GPU and the host share one DRAM, so there is nothing to copy.
  bool unified = false;
  double h2d_bytes_per_s = 0;
  double d2h_bytes_per_s = 0;
  /// What each direction keeps of its rate while the other runs too.
  double duplex_share = 1;
  /// Of one queued copy.
  double latency_s = 0;
  /// Copies from and to pageable memory, and kernels that read pinned memory. 0 unless calibrated.
  double staged_h2d_bytes_per_s = 0;
  double staged_d2h_bytes_per_s = 0;
  double zero_copy_bytes_per_s = 0;
};

/// A memory, and the parts of it that a schedule cannot have.
struct Capacity {
  Bytes total = 0;
  Bytes other_programs = 0;
  /// The CUDA context and libraries on a GPU; the process and the operating system in RAM.
  Bytes runtime = 0;
  /// An executor's arena. Where it is set, it alone is the limit.
  std::optional<Bytes> budget;

  Bytes usable() const { return budget.value_or(total - other_programs - runtime); }
};

struct Accelerator {
  Gpu gpu;
  /// Unused on a unified link, where `Machine::ram` is the one pool and carries the context too.
  Capacity memory;
  Link link;
  /// Each way, straight to another GPU. 0 where data must pass through RAM.
  double peer_bytes_per_s = 0;
};

struct Disk {
  double read_bytes_per_s = 0;
  double write_bytes_per_s = 0;
  /// Of one request.
  double latency_s = 0;
  /// Room for offloading or swap. Empty is unlimited.
  std::optional<Bytes> size;
  /// The share of all the cores that a transfer takes while it runs.
  double cpu_share = 0;
};

/// What the driver costs, in seconds.
struct DriverCosts {
  /// The host thread's time to queue one kernel or copy.
  double launch_s = 0;
  /// From the end of GPU work until a waiting host thread goes on.
  double synchronize_s = 0;
  /// One batch of page faults on managed memory.
  double fault_s = 0;
  /// Pinning memory, per byte.
  double pin_s_per_byte = 0;
};

struct Profile;

struct Machine {
  /// Empty where there is none, or where the device is `cpu`.
  std::vector<Accelerator> gpus;
  /// So many neighbouring GPUs sit behind one PCIe switch, and share one link's rate to the host.
  int gpus_per_root = 1;
  Cpu cpu;
  Capacity ram;
  /// The DRAM's rate, which the cores, the copy engines and the disk share.
  double ram_bytes_per_s = 0;
  /// 64 bits wide. Its rate already accounts for them.
  int ram_channels = 0;
  /// The most RAM that the system lets a program pin.
  Bytes pin_limit = 0;
  Disk disk;
  /// How many such machines there are, and each way of each one's link to the others.
  int nodes = 1;
  double network_bytes_per_s = 0;
  double network_latency_s = 0;
  DriverCosts driver;
  Os os = Os::gnu_linux;
  /// Set where the scenario describes a run of spillcast's own executor.
  std::optional<DeviceKind> device;
  EngineConstants engine;
  /// Null unless the machine was calibrated.
  std::shared_ptr<const Profile> profile;

  bool unified() const { return !gpus.empty() && gpus.front().link.unified; }
};

}  // namespace spillcast
