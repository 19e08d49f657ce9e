#include "executor/probes/host_probes.hpp"

#include <algorithm>
#include <cstring>
#include <random>

#include "executor/cpu/cpu_device.hpp"
#include "executor/probes/kernel_probes.hpp"

namespace spillcast {
namespace {

enum : StreamId { compute_stream, read_stream };
enum : BufferId { landing_buffer, kernel_buffer };

/// Larger than the cache of most drives, and small enough to write in a few seconds.
constexpr Bytes largest_file = 768 * mib;
/// The size of a typical matrix.
constexpr Bytes piece_bytes = 8 * mib;
constexpr Bytes small_piece_bytes = 512 * kib;
constexpr Bytes landing_bytes = 8 * piece_bytes;
constexpr int rounds = 5;

class HostProbes {
 public:
  HostProbes(const HostProbeOptions& options, Profile& profile, Status& status)
      : options_(options),
        profile_(profile),
        status_(status),
        file_(DirectFile::scratch(options.folder, largest_file)),
        device_(open_cpu_device(
            {{{Tier::ram}},
             {{.bytes = landing_bytes}, {.bytes = options.only_disk ? 0 : KernelProbes::buffer_bytes}},
             {{StreamKind::cpu}, {StreamKind::read}},
             options.threads},
            device_status_)),
        bench_(*device_, 2) {}

  void run() {
    status_.begin("Timing the disk", 2);
    write_file();
    ++status_.done;
    time_reads();
    if (options_.only_disk) return;
    KernelProbes kernels(*device_, kernel_buffer, StreamKind::cpu);
    profile_.description = "Measured on " + device_->name();
    profile_.threads = options_.threads;
    profile_.machine.set("cpu_cores", options_.threads);
    time_memory(kernels);
    profile_.cpu_kernels = kernels.measure(bench_, compute_stream, options_.seconds, status_);
  }

  const DirectFile& file() const { return file_; }

 private:
  /// A share of the whole time.
  double seconds(double share) const { return share * options_.seconds; }

  void write_file() {
    // Random bytes, since some drives and filesystems compress.
    std::byte* source = device_->address(landing_buffer);
    std::mt19937_64 random(1);
    std::generate_n(reinterpret_cast<std::uint64_t*>(source), piece_bytes / 8, std::ref(random));
    const double start = device_->now();
    do {
      status_.throw_if_stopped();
      file_.write(file_bytes_, source, piece_bytes);
      file_bytes_ += piece_bytes;
    } while (file_bytes_ < largest_file && device_->now() - start < seconds(0.12));
    set_rate(profile_, "disk_write", static_cast<double>(file_bytes_) / (device_->now() - start));
  }

  Bench::Tasks reads(Bytes bytes) {
    return [this, bytes]() -> Task {
      const Bytes offset = next_piece_++ * piece_bytes;
      return FileRead{{{&file_, offset % file_bytes_, bytes}},
                      device_->address(landing_buffer) + offset % landing_bytes,
                      true};
    };
  }

  /// A line through the times of a small matrix and a large one. Sums, not medians: a run pays for the
  /// disk's stalls too.
  void time_reads() {
    double small = 0;
    piece_seconds_ = 0;
    for (int round = 0; round < rounds; ++round) {
      small += bench_.time(read_stream, reads(small_piece_bytes), seconds(0.004)) / rounds;
      piece_seconds_ += bench_.time(read_stream, reads(piece_bytes), seconds(0.012)) / rounds;
    }
    const double per_byte = (piece_seconds_ - small) / (piece_bytes - small_piece_bytes);
    const double latency = std::clamp(small - per_byte * small_piece_bytes, 0.0, piece_seconds_ / 2);
    profile_.costs[Cost::disk_latency] = latency;
    set_rate(profile_, "disk_read", piece_bytes / (piece_seconds_ - latency));
  }

  /// The rate of `tasks` and of reads while both run, each as a share of its rate alone.
  std::array<double, 2> shares_beside_reads(const Bench::Tasks& tasks) {
    std::array<std::vector<double>, 2> shares;
    for (int round = 0; round < rounds; ++round) {
      const std::array alone{bench_.time(compute_stream, tasks, seconds(0.003)),
                             bench_.time(read_stream, reads(piece_bytes), seconds(0.003))};
      const std::array together = bench_.time_together({compute_stream, read_stream},
                                                       {tasks, reads(piece_bytes)}, alone, seconds(0.006));
      for (const int side : {0, 1}) shares[side].push_back(alone[side] / together[side]);
    }
    return {std::min(1.0, median(shares[0])), std::min(1.0, median(shares[1]))};
  }

  void time_memory(KernelProbes& kernels) {
    status_.begin("Timing memory", 3);
    constexpr std::int64_t side = 2048;
    const Bench::Tasks reading = kernels.matmul(types::fp32, false, 1, side, side).tasks;
    std::vector<double> read_seconds;
    std::vector<double> copy_seconds;
    for (int round = 0; round < rounds; ++round) {
      read_seconds.push_back(bench_.time(compute_stream, reading, seconds(0.003)));
      const double start = device_->now();
      std::memcpy(device_->address(landing_buffer), device_->address(kernel_buffer) + round * landing_bytes,
                  landing_bytes);
      copy_seconds.push_back(device_->now() - start);
    }
    const double read_rate = profile_.costs[Cost::cpu_read] = 4 * side * side / median(read_seconds);
    profile_.costs[Cost::memcpy] = landing_bytes / median(copy_seconds);
    profile_.costs[Cost::wake] = bench_.hand_over({compute_stream, read_stream}, {reading, reads(mib)}, 100);
    ++status_.done;

    // Arithmetic loses only core time to the reads. What a memory-bound kernel loses beyond that is DRAM's.
    const auto [arithmetic, its_reads] =
        shares_beside_reads(kernels.matmul(types::fp32, false, 64, side, side).tasks);
    const double cpu_share = profile_.costs[Cost::disk_cpu_share] =
        std::min(1.0, (1 / arithmetic + 1 / its_reads) / 2 - 1);
    ++status_.done;
    const double kept = shares_beside_reads(reading)[0];
    const double wanted = read_rate + piece_bytes / piece_seconds_;
    set_rate(profile_, "ram_bandwidth", std::max(read_rate, wanted * std::min(1.0, kept * (1 + cpu_share))));
  }

  const HostProbeOptions& options_;
  Profile& profile_;
  Status& status_;
  /// The device's count of tasks says nothing of how far the probes have come.
  Status device_status_{.stop = status_.stop};
  DirectFile file_;
  std::unique_ptr<Device> device_;
  Bench bench_;
  Bytes file_bytes_ = 0;
  std::int64_t next_piece_ = 0;
  double piece_seconds_ = 0;
};

}  // namespace

std::vector<std::string> probe_host(const HostProbeOptions& options, Profile& profile, Status& status) {
  HostProbes probes(options, profile, status);
  probes.run();
  if (probes.file().is_direct()) return {};
  return {page_cache_warning(probes.file())};
}

}  // namespace spillcast
