#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "sim/here/here.hpp"
#include "sim/machine/cpu_catalogue.hpp"
#include "sim/machine/ram.hpp"

namespace spillcast {
namespace {

/// What a drive of each kind usually reads. A SATA link carries 600 MB/s.
constexpr double hard_disk_bytes_per_s = 180e6;
constexpr double sata_bytes_per_s = 540e6;
/// An NVMe drive's share of its link's raw rate: 3.3 GB/s on four lanes of PCIe 3.
constexpr double nvme_link_share = 0.82;

struct Topology {
  int sockets = 0;
  int cores = 0;
};

Topology topology_of(std::string_view cpuinfo) {
  std::set<std::string> sockets;
  std::set<std::pair<std::string, std::string>> cores;
  std::string socket;
  int processors = 0;
  for (const std::string_view line : split(cpuinfo, '\n')) {
    if (line.starts_with("processor")) ++processors;
    if (line.starts_with("physical id")) sockets.insert(socket = value_in(line, "physical id"));
    if (line.starts_with("core id")) cores.emplace(socket, value_in(line, "core id"));
  }
  // Arm's kernels list neither, and their cores have one thread each.
  return {std::max(1, static_cast<int>(sockets.size())),
          cores.empty() ? processors : static_cast<int>(cores.size())};
}

Isa isa_of(std::string_view cpuinfo) {
  const std::string flags = " " + value_in(cpuinfo, "flags") + " ";
  if (flags.find(" amx_tile ") != std::string::npos) return Isa::amx;
  if (flags.find(" avx512f ") != std::string::npos) return Isa::avx512;
  return value_in(cpuinfo, "Features").empty() ? Isa::avx2 : Isa::neon;
}

/// Returns the RAM channels that the CPUs have, or 0 if that is unknown.
int detect_cpu(const System& system, Detection& found) {
  const std::string cpuinfo = system.read("/proc/cpuinfo");
  const Topology topology = topology_of(cpuinfo);
  if (topology.cores == 0)
    throw failure("--here", "/proc/cpuinfo cannot be read", "Describe the machine with its keys.");
  const std::string name = value_in(cpuinfo, "model name");
  const std::optional<CpuSheet> sheet = find_cpu(name);
  if (!name.empty()) found.add("cpu", sheet ? sheet->name : name);
  found.add("cpu_sockets", std::to_string(topology.sockets), "cpu");
  found.add("cpu_cores", std::to_string(topology.cores), "cpu");
  found.add("cpu_isa", std::string(name_of(isa_of(cpuinfo))), "cpu");
  if (sheet) return sheet->ram_channels * topology.sockets;

  // All cores together hold about nine tenths of the highest clock.
  const double highest_khz =
      leading_number(system.read("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq"));
  const double mhz = highest_khz > 0 ? 0.9 * highest_khz / 1e3 : leading_number(value_in(cpuinfo, "cpu MHz"));
  if (mhz > 0) found.add("cpu_clock", fmt::format("{:.0f} MHz", mhz), "cpu");
  return 0;
}

void detect_ram_size(const System& system, Detection& found) {
  const std::string meminfo = system.read("/proc/meminfo");
  const double total = kib * leading_number(value_in(meminfo, "MemTotal"));
  const double available = kib * leading_number(value_in(meminfo, "MemAvailable"));
  if (total == 0) return;
  const double container = leading_number(system.read("/sys/fs/cgroup/memory.max"));
  const double size = container > 0 ? std::min(container, total) : total;
  found.add("ram", fmt::format("{:.0f} MiB", size / mib));
  if (available > 0)
    found.add("ram_used", fmt::format("{:.0f} MiB", std::max(size - available, 0.0) / mib), "ram");
}

/// The firmware's table is for root alone, but udev keeps a copy that anyone can read.
void detect_modules(const System& system, int channels, Detection& found) {
  const std::string table = system.read("/run/udev/data/+dmi:id");
  const auto property = [&](int slot, const char* name) {
    return value_in(table, fmt::format("E:MEMORY_DEVICE_{}_{}", slot, name), '=');
  };
  constexpr int most_slots = 64;
  int modules = 0;
  std::string kind;
  for (int slot = 0; slot < most_slots; ++slot) {
    if (leading_number(property(slot, "SIZE")) == 0) continue;
    ++modules;
    kind = property(slot, "TYPE") + "-" + property(slot, "CONFIGURED_SPEED_MTS");
  }
  try {
    found.add("ram_kind", parse_ram_kind(kind, "").name);
  } catch (const Error&) {
    return;  // a virtual machine's modules are of no kind
  }
  // Soldered memory is listed in pieces narrower than a channel.
  if (channels > 0)
    found.add("ram_channels", std::to_string(kind.starts_with("LP") ? channels : std::min(modules, channels)),
              "cpu");
}

/// The folder in /sys of the disk that holds the working folder.
std::string disk_folder(const System& system) {
  const std::string mounts = system.read("/proc/self/mountinfo");
  // The kernel writes a space in a mount point in octal.
  std::string working;
  for (const char letter : system.working_folder + "/")
    working += letter == ' ' ? "\\040" : std::string{letter};
  std::string folder;
  std::size_t longest = 0;
  for (const std::string_view line : split(mounts, '\n')) {
    const std::vector<std::string_view> cells = split(line, ' ');
    if (cells.size() < 5 || cells[4].size() < longest) continue;
    if (cells[4] != "/" && !working.starts_with(std::string(cells[4]) + "/")) continue;
    longest = cells[4].size();
    folder = "/sys/dev/block/" + std::string(cells[2]);
  }
  // Encryption and logical volumes lie on other devices. An array of several is left to the user.
  for (int depth = 0; depth < 4; ++depth) {
    const std::vector<std::string> below = system.names_in(folder + "/slaves");
    if (below.size() == 1) folder += "/slaves/" + below.front();
  }
  return system.read(folder + "/partition").empty() ? folder : folder + "/..";
}

void detect_disk(const System& system, Detection& found) {
  const std::string disk = disk_folder(system);
  const double link_bits = 1e9 * leading_number(system.read(disk + "/device/device/current_link_speed")) *
                           leading_number(system.read(disk + "/device/device/current_link_width"));
  double rate = nvme_link_share * link_bits / 8;
  if (system.read(disk + "/device/vendor") == "ATA") {
    rate = system.read(disk + "/queue/rotational") == "1" ? hard_disk_bytes_per_s : sata_bytes_per_s;
  }
  if (rate > 0) found.add("disk_read", format_rate(rate));
}

}  // namespace

void detect_host(const System& system, Detection& found) {
  const int channels = detect_cpu(system, found);
  detect_ram_size(system, found);
  detect_modules(system, channels, found);
  detect_disk(system, found);
  if (lower_case(system.read("/proc/version")).find("microsoft") != std::string::npos) found.add("os", "wsl");
}

}  // namespace spillcast
