#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "sim/machine/machine.hpp"
#include "sim/model/model_choice.hpp"

namespace spillcast {

/// Whose start-up memory a GPU is charged.
enum class Runtime : std::uint8_t { pytorch, pytorch_eager, own };

constexpr auto names_of(Runtime /*tag*/) {
  return name_list("pytorch", "pytorch-eager", "spillcast");
}

enum class PeerLink : std::uint8_t { pcie, pcie_p2p, nvlink };

constexpr auto names_of(PeerLink /*tag*/) {
  return name_list("pcie", "pcie-p2p", "nvlink");
}

inline constexpr int max_gpus = 16;

/// The `machine` table of a scenario: only what the user said. `build_machine` supplies the rest.
struct MachineSpec {
  std::optional<TypedName> gpu;
  std::optional<Bytes> gpu_memory;
  std::optional<Bytes> gpu_used;
  std::optional<TypedName> pcie;
  std::optional<PeerLink> peer_link;
  std::optional<double> link_h2d;
  std::optional<double> link_d2h;
  std::optional<TypedName> cpu;
  std::optional<int> cpu_sockets;
  std::optional<int> cpu_cores;
  std::optional<Isa> cpu_isa;
  std::optional<double> cpu_clock;
  std::optional<Bytes> ram;
  std::optional<Bytes> ram_used;
  std::optional<TypedName> ram_kind;
  std::optional<int> ram_channels;
  std::optional<double> ram_bandwidth;
  std::optional<double> disk_read;
  std::optional<double> disk_write;
  std::optional<Bytes> disk_size;
  std::optional<int> nodes;
  std::optional<double> network;
  std::optional<double> network_latency;
  std::optional<int> gpus_per_root;
  std::optional<DeviceKind> device;
  std::optional<Bytes> budget;
  std::optional<Runtime> runtime;
  std::optional<Os> os;
  std::optional<double> price;
  /// The path of a profile, and what it holds. Its scenario keys are already among those above.
  std::optional<TypedName> profile;
  std::shared_ptr<const Profile> measured;
  std::optional<int> gpu_count;
  /// Where `gpu` or `pcie` is a list, its entries after the first.
  std::vector<TypedName> more_gpus;
  std::vector<TypedName> more_pcie;
  /// The figures of `gpu`, where it is a card in this machine that the catalogue lacks.
  std::optional<Gpu> gpu_sheet;

  /// How many GPUs it describes, unless it says there are none.
  int gpus() const { return gpu_count.value_or(1 + static_cast<int>(more_gpus.size())); }

  bool says_no_gpu() const { return gpu && lower_case(gpu->text) == "none"; }

  /// `device`, or `cpu` for a budget that no GPU was named for.
  std::optional<DeviceKind> effective_device() const {
    if (!device && budget && (!gpu || says_no_gpu())) return DeviceKind::cpu;
    return device;
  }

  bool uses_gpu() const { return !says_no_gpu() && effective_device() != DeviceKind::cpu; }
};

}  // namespace spillcast
