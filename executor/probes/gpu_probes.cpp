#include "executor/probes/gpu_probes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "executor/probes/kernel_probes.hpp"
#include "sim/machine/link.hpp"

namespace spillcast {
namespace {

enum : StreamId { gpu_stream, load_stream, store_stream, cpu_stream };
enum : BufferId { gpu_buffer, pinned_buffer, pageable_buffer, zero_copy_buffer, managed_buffer };

/// Each direction has a half of a buffer. That is more than most processors cache.
constexpr Bytes half_bytes = 64 * mib;
constexpr Bytes managed_block = 2 * mib;
constexpr int gpu_rounds = 3;
/// Healthy links lie within a tenth of the usual rate, and the next slower one has half of it.
constexpr double slow_link_share = 0.7;

DevicePlan transfer_plan(const CudaCard& card) {
  const auto in_ram = [&](HostMemory backing, Bytes bytes) {
    return Buffer{.memory = 1, .role = Role::weight, .backing = backing, .bytes = card.unified ? 0 : bytes};
  };
  // Asking for more managed memory than the card has free can hang it.
  const bool managed = card.faults_pages && card.usable_bytes >= 4 * half_bytes;
  return {.memories = {{Tier::gpu}, {Tier::ram}},
          .buffers = {{.bytes = 2 * half_bytes},
                      in_ram(HostMemory::pinned, 2 * half_bytes),
                      in_ram(HostMemory::pageable, 2 * half_bytes),
                      in_ram(HostMemory::zero_copy, half_bytes),
                      in_ram(HostMemory::managed, managed ? half_bytes : 0)},
          .streams = {{StreamKind::gpu}, {StreamKind::load}, {StreamKind::store}, {StreamKind::cpu}},
          .users = {{true}, {}, {}, {true}, {true}}};
}

class TransferProbes {
 public:
  TransferProbes(const CudaCard& card, double seconds, Profile& profile, Status& status)
      : card_(card),
        each_(seconds / 60),
        profile_(profile),
        status_(status),
        device_(cuda_plugin().open(transfer_plan(card), device_status_)),
        bench_(*device_, 4) {}

  std::vector<std::string> run() {
    status_.begin("Timing the link", 4);
    time_driver();
    ++status_.done;
    if (card_.unified) return device_->warnings();
    time_pinned();
    ++status_.done;
    profile_.costs[Cost::pageable_h2d] =
        half_bytes / time(load_stream, copies(true, pageable_buffer, half_bytes));
    profile_.costs[Cost::pageable_d2h] =
        half_bytes / time(store_stream, copies(false, pageable_buffer, half_bytes));
    profile_.costs[Cost::zero_copy] = half_bytes / time(gpu_stream, reads(zero_copy_buffer, half_bytes));
    ++status_.done;
    if (device_->address(managed_buffer) != nullptr) time_faults();
    std::vector<std::string> warnings = device_->warnings();
    const Link best = make_link(parse_slot(card_.sheet.pcie, ""));
    if (h2d_rate_ < slow_link_share * best.h2d_bytes_per_s) {
      warnings.push_back(
          fmt::format("The link runs below the card's ability: it copies {}, where {} gives {}.{} Check the "
                      "slot, any riser "
                      "and the BIOS.",
                      format_rate(h2d_rate_), best.name, format_rate(best.h2d_bytes_per_s),
                      card_.slot.empty() ? "" : " The system reports PCIe " + card_.slot + "."));
    }
    return warnings;
  }

 private:
  double time(StreamId stream, const Bench::Tasks& tasks) {
    std::vector<double> times(gpu_rounds);
    for (double& seconds : times) seconds = bench_.time(stream, tasks, each_);
    return std::max(median(times), 1e-9);
  }

  Bench::Tasks copies(bool to_gpu, BufferId host, Bytes bytes) const {
    std::byte* near = device_->address(gpu_buffer) + (to_gpu ? 0 : half_bytes);
    std::byte* far = device_->address(host) + (to_gpu ? 0 : half_bytes);
    return [copy = to_gpu ? Copy{far, near, bytes} : Copy{near, far, bytes}]() -> Task { return copy; };
  }

  /// A kernel that reads each byte of the buffer once.
  Bench::Tasks reads(BufferId buffer, Bytes bytes) const {
    const std::int64_t columns = std::min<std::int64_t>(bytes / 8, 4096);
    const std::int64_t rows = bytes / 8 / columns;
    const auto* values = reinterpret_cast<const float*>(device_->address(buffer));
    auto* sums = reinterpret_cast<float*>(device_->address(gpu_buffer) + half_bytes);
    const kernels::Add add{{values, rows, columns, 2 * columns},
                           {values + columns, rows, columns, 2 * columns},
                           {sums, rows, columns, columns}};
    return [add]() -> Task { return Compute{add}; };
  }

  void time_driver() {
    const Bench::Tasks tiny = reads(gpu_buffer, range_alignment);
    profile_.costs[Cost::launch] = time(gpu_stream, tiny);
    const Bench::Tasks nothing = []() -> Task { return Call([](void* /*stream*/) {}); };
    profile_.costs[Cost::synchronize] =
        std::max(1e-9, bench_.hand_over({gpu_stream, cpu_stream}, {tiny, nothing}, 201));
    if (card_.context_bytes) profile_.costs[Cost::gpu_context] = static_cast<double>(*card_.context_bytes);
  }

  /// A copy takes a latency, and then its bytes at a rate. Returns the large copy's seconds.
  double time_direction(bool to_gpu, double latency) {
    const StreamId stream = to_gpu ? load_stream : store_stream;
    double bytes = 0;
    double moving = 0;
    double seconds = 0;
    for (const Bytes size : {4 * mib, 16 * mib, half_bytes}) {
      seconds = time(stream, copies(to_gpu, pinned_buffer, size));
      bytes += static_cast<double>(size);
      moving += std::max(seconds - latency, seconds / 2);
    }
    set_rate(profile_, to_gpu ? "link_h2d" : "link_d2h", bytes / moving);
    if (to_gpu) h2d_rate_ = bytes / moving;
    return seconds;
  }

  void time_pinned() {
    const double latency = profile_.costs[Cost::link_latency] =
        time(load_stream, copies(true, pinned_buffer, kib));
    const std::array alone{time_direction(true, latency), time_direction(false, latency)};
    const std::array together = bench_.time_together(
        {load_stream, store_stream},
        {copies(true, pinned_buffer, half_bytes), copies(false, pinned_buffer, half_bytes)}, alone,
        2 * each_);
    profile_.costs[Cost::link_duplex] = std::min(1.0, (alone[0] / together[0] + alone[1] / together[1]) / 2);
  }

  void time_faults() {
    const Bench::Tasks reading = reads(managed_buffer, half_bytes);
    std::vector<double> extra(gpu_rounds);
    for (double& seconds : extra) {
      // Writing the pages brings them back to the host.
      std::fill_n(device_->address(managed_buffer), half_bytes, std::byte{0});
      const double cold = bench_.time(gpu_stream, reading, 0);
      seconds = cold - bench_.time(gpu_stream, reading, 0) - half_bytes / h2d_rate_;
    }
    profile_.costs[Cost::managed_fault] = std::max(1e-9, median(extra) * managed_block / half_bytes);
  }

  const CudaCard& card_;
  double each_;
  Profile& profile_;
  Status& status_;
  Status device_status_{.stop = status_.stop};
  std::unique_ptr<Device> device_;
  Bench bench_;
  double h2d_rate_ = 0;
};

}  // namespace

std::vector<std::string> probe_transfers(const CudaCard& card, double seconds, Profile& profile,
                                         Status& status) {
  return TransferProbes(card, seconds, profile, status).run();
}

std::vector<std::string> probe_gpu(const CudaCard& card, double seconds, Profile& profile, Status& status) {
  std::vector<std::string> warnings = probe_transfers(card, seconds / 4, profile, status);
  Status device_status{.stop = status.stop};
  const std::unique_ptr<Device> device = cuda_plugin().open(
      {{{Tier::gpu}}, {{.bytes = KernelProbes::buffer_bytes}}, {{StreamKind::gpu}}}, device_status);
  Bench bench(*device, 1);
  profile.gpu_kernels = KernelProbes(*device, 0, StreamKind::gpu).measure(bench, 0, seconds * 3 / 4, status);
  profile.description += " and " + device->name();
  return warnings;
}

}  // namespace spillcast
