#include "sim/machine/build_host.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "sim/machine/cpu_catalogue.hpp"
#include "sim/machine/link.hpp"
#include "sim/machine/ram.hpp"

namespace spillcast {
namespace {

/// One socket of the kind of computer that the stated parts usually come in.
struct TypicalHost {
  std::string_view ram_kind;
  int channels;
  int cores;
  Isa isa;
  double clock_hz;
};

constexpr TypicalHost small_desktop{"DDR4-3200", 2, 6, Isa::avx2, 4e9};
constexpr TypicalHost desktop{"DDR5-5600", 2, 8, Isa::avx2, 4.5e9};
constexpr TypicalHost server{"DDR5-4800", 8, 32, Isa::avx2, 3e9};
/// NVIDIA's data sheet for Grace, the CPU at the other end of NVLink-C2C.
constexpr TypicalHost grace{"LPDDR5X-8533", 8, 72, Isa::neon, 3.1e9};
/// The Arm cores of a Jetson Orin. The memory is the GPU's own.
constexpr TypicalHost system_on_chip{"LPDDR5-6400", 2, 8, Isa::neon, 2e9};

constexpr Bytes default_ram = 64 * gib;
constexpr Bytes grace_ram = 480 * gib;
/// Four slots of 48 GiB: more than this is rare on two channels.
constexpr Bytes largest_desktop_ram = 192 * gib;
/// An allowance for the kernel, the system's services and the process, less on a small machine.
constexpr Bytes system_ram = 3 * gib / 2;

/// A core's outstanding cache misses limit it to about this: 10.3 GB/s each on four cores of a Ryzen 9 5950X
/// (JustVugg/colibri#718), 9.4 on a Threadripper PRO 7965WX (ikawrakow/ik_llama.cpp#258).
constexpr double core_read_bytes_per_s = 10e9;
/// 9.4 GB/s on a Xeon E5-2698 v4 (cwpearson/ms-thesis), 10.0 on a Core i3-N305 and 10.6 on a Jetson AGX Orin
/// (ThomasKaiser/sbc-bench).
constexpr double memcpy_bytes_per_s = 10e9;

/// One NVMe drive. Published large reads run from 1.5 to 11.5 GB/s; DeepNVMe gets 3.7 from a PCIe 4 drive.
constexpr double default_disk_bytes_per_s = 3.5e9;
/// The median of five drives and arrays (deepspeedai/DeepSpeed, stas00/ml-engineering).
constexpr double disk_write_share = 0.54;
/// One small NVMe read (apache/lucene#16044).
constexpr double disk_latency_s = 103e-6;

/// WSL states no figure. Users meet the limit at 0.5 to 1 GB (microsoft/WSL#14078,
/// NVIDIA/nvidia-docker#1725).
constexpr Bytes wsl_pin_limit = gib;

bool has_grace(const Machine& machine) {
  return !machine.gpus.empty() && machine.gpus.front().link.name == make_link({Slot::Kind::nvlink_c2c}).name;
}

int sockets_of(const MachineSpec& spec) {
  if (spec.cpu_sockets) return *spec.cpu_sockets;
  const std::string name = spec.cpu ? lower_case(spec.cpu->text) : "";
  if (name.empty() || name[0] < '1' || name[0] > '8') return 1;
  const std::string_view rest = trim(std::string_view(name).substr(1));
  return rest.starts_with('x') || rest.starts_with("×") ? name[0] - '0' : 1;
}

TypicalHost typical_host(const MachineSpec& spec, const Machine& machine,
                         const std::optional<CpuSheet>& sheet) {
  if (sheet) return {sheet->ram_kind, sheet->ram_channels, sheet->cores, sheet->isa, sheet->clock_hz};
  if (machine.unified()) return system_on_chip;
  if (has_grace(machine)) return grace;
  if (machine.ram.total > largest_desktop_ram || sockets_of(spec) > 1 || spec.ram_channels > 4) return server;
  return machine.ram.total <= 16 * gib ? small_desktop : desktop;
}

Bytes ram_size(const MachineSpec& spec, BuiltMachine& built) {
  if (spec.ram) return *spec.ram;
  const Machine& machine = built.machine;
  if (machine.unified()) return machine.gpus.front().memory.total;
  // What is said to be in RAM must be there.
  const Bytes stated = spec.ram_used.value_or(0) + (machine.gpus.empty() ? spec.budget.value_or(0) : 0);
  const auto enough = static_cast<Bytes>(std::bit_ceil(static_cast<std::uint64_t>(stated + system_ram)));
  const Bytes size = std::max(has_grace(machine) ? grace_ram : default_ram, enough);
  note_default(built, Aspect::ram_size, "machine.ram", "RAM is taken to be " + format_size(size));
  return size;
}

double ram_rate(const MachineSpec& spec, const TypicalHost& host, BuiltMachine& built) {
  const RamKind kind = spec.ram_kind ? parse_ram_kind(spec.ram_kind->text, spec.ram_kind->where)
                                     : parse_ram_kind(host.ram_kind, "");
  if (spec.ram_bandwidth) return *spec.ram_bandwidth;
  if (built.machine.unified()) {
    if (spec.ram_kind || spec.ram_channels) {
      built.warnings.emplace_back(
          "Unified memory runs at the GPU's own rate, so machine.ram_kind and ram_channels are not used.");
    }
    return built.machine.gpus.front().gpu.memory_bytes_per_s;
  }
  const int channels = built.machine.ram_channels;
  const double rate = ram_read_rate(kind, channels);
  const bool kind_known = spec.ram_kind && !kind.speed_assumed;
  if (!kind_known || !spec.ram_channels) {
    note_default(built, Aspect::ram_rate, kind_known ? "machine.ram_channels" : "machine.ram_kind",
                 fmt::format("RAM is taken to be {} on {} channel{}, which reads {}", kind.name, channels,
                             channels == 1 ? "" : "s", format_rate(rate)));
  }
  return rate;
}

void apply_sheet(const MachineSpec& spec, const CpuSheet& sheet, Cpu& cpu) {
  cpu.vector_share = sheet.vector_share(cpu.isa);
  if (cpu.cores == sheet.cores) cpu.small_cores = sheet.small_cores;
  if (spec.ram_bandwidth || !sheet.read_limit_bytes_per_s) return;
  cpu.fabric_bytes_per_s = std::min(cpu.fabric_bytes_per_s, cpu.sockets * *sheet.read_limit_bytes_per_s);
  cpu.read_bytes_per_s = std::min(cpu.read_bytes_per_s, cpu.fabric_bytes_per_s);
}

/// AVX-512 on six or more channels of DDR4 can only be a Xeon whose cores sit on a mesh. Its long trips to
/// memory slow a single thread, as for those in the catalogue.
double unnamed_memcpy_rate(const MachineSpec& spec) {
  constexpr double mesh_xeon_bytes_per_s = 6e9;
  // Two channels of DDR5 mean a recent desktop, which in the catalogue copies 17 to 25 GB/s.
  constexpr double recent_desktop_bytes_per_s = 18e9;
  if (spec.ram_kind && lower_case(spec.ram_kind->text).starts_with("ddr5") && spec.ram_channels == 2)
    return recent_desktop_bytes_per_s;
  const bool ddr4 = spec.ram_kind && lower_case(spec.ram_kind->text).starts_with("ddr4");
  return spec.cpu_isa == Isa::avx512 && ddr4 && spec.ram_channels >= 6 ? mesh_xeon_bytes_per_s
                                                                       : memcpy_bytes_per_s;
}

Cpu build_cpu(const MachineSpec& spec, const TypicalHost& host, const std::optional<CpuSheet>& sheet,
              BuiltMachine& built) {
  const double ram_bytes_per_s = built.machine.ram_bytes_per_s;
  Cpu cpu{.sockets = sockets_of(spec)};
  // Whoever measured a read rate had the cores to reach it.
  const double cores_implied =
      sheet ? 0 : std::min(spec.ram_bandwidth.value_or(0) / core_read_bytes_per_s, 65536.0);
  cpu.cores = spec.cpu_cores.value_or(std::max<int>(host.cores * cpu.sockets, std::ceil(cores_implied)));
  cpu.isa = spec.cpu_isa.value_or(host.isa);
  cpu.clock_hz = spec.cpu_clock.value_or(host.clock_hz);
  cpu.read_bytes_per_s = std::min(ram_bytes_per_s, cpu.cores * core_read_bytes_per_s);
  cpu.fabric_bytes_per_s = ram_bytes_per_s;
  if (!spec.ram_bandwidth && !built.machine.unified())
    cpu.channel_bytes_per_s = ram_bytes_per_s / read_efficiency(built.machine.ram_channels);
  // A copy reads and writes each byte.
  cpu.memcpy_bytes_per_s = std::min(
      ram_bytes_per_s / 2, sheet.value_or(CpuSheet{}).copy_bytes_per_s.value_or(unnamed_memcpy_rate(spec)));
  if (sheet) apply_sheet(spec, *sheet, cpu);
  if (sheet || (spec.cpu_cores && spec.cpu_isa && spec.cpu_clock)) return cpu;

  const std::string figures = fmt::format("{} {} core{} at {:g} GHz", cpu.cores, name_of(cpu.isa),
                                          cpu.cores == 1 ? "" : "s", cpu.clock_hz / 1e9);
  const char* key = !spec.cpu_cores ? "machine.cpu_cores"
                    : !spec.cpu_isa ? "machine.cpu_isa"
                                    : "machine.cpu_clock";
  note_default(built, Aspect::cpu, key, "The CPU is taken to have " + figures);
  if (spec.cpu) {
    built.warnings.push_back(fmt::format(
        "{}: the CPU {} is unknown, and is taken to have {}. Set machine.cpu_cores, cpu_isa and cpu_clock.",
        spec.cpu->where, in_quotes(spec.cpu->text), figures));
  }
  return cpu;
}

Disk build_disk(const MachineSpec& spec, BuiltMachine& built) {
  const double read = spec.disk_read.value_or(default_disk_bytes_per_s);
  const double write = spec.disk_write.value_or(read * disk_write_share);
  if (!spec.disk_read) {
    note_default(built, Aspect::disk_read, "machine.disk_read",
                 "The disk is taken to be an NVMe drive that reads " + format_rate(read));
  }
  if (!spec.disk_write) {
    note_default(built, Aspect::disk_write, "machine.disk_write",
                 "The disk is taken to write " + format_rate(write));
  }
  return {read, write, disk_latency_s, spec.disk_size};
}

/// Linux pins whatever is free. Windows is commonly reported to stop at half of RAM.
Bytes pin_limit(BuiltMachine& built) {
  const Capacity& ram = built.machine.ram;
  const Bytes free = std::max<Bytes>(ram.total - ram.other_programs - ram.runtime, 0);
  if (built.machine.os == Os::gnu_linux) return free;
  const bool wsl = built.machine.os == Os::wsl;
  const Bytes limit = std::min(free, wsl ? wsl_pin_limit : ram.total / 2);
  note_default(
      built, Aspect::pin_limit, "machine.os",
      fmt::format("{} is taken to let a program pin {} of RAM", wsl ? "WSL" : "Windows", format_size(limit)));
  return limit;
}

}  // namespace

void note_default(BuiltMachine& built, Aspect aspect, const std::string& key, const std::string& sentence) {
  built.defaults.push_back({key, fmt::format("{} ({}).", sentence, key), aspect});
}

void build_host(const MachineSpec& spec, BuiltMachine& built) {
  Machine& machine = built.machine;
  machine.ram.total = ram_size(spec, built);
  machine.ram.other_programs = spec.ram_used.value_or(0);
  machine.ram.runtime = std::min(system_ram, machine.ram.total / 8);
  const std::optional<CpuSheet> sheet = spec.cpu ? find_cpu(spec.cpu->text) : std::nullopt;
  const TypicalHost host = typical_host(spec, machine, sheet);
  machine.ram_channels = spec.ram_channels.value_or(host.channels * sockets_of(spec));
  machine.ram_bytes_per_s = ram_rate(spec, host, built);
  machine.cpu = build_cpu(spec, host, sheet, built);
  machine.disk = build_disk(spec, built);
  machine.pin_limit = pin_limit(built);
}

}  // namespace spillcast
