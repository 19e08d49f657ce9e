#include "sim/events/step_work.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sim/events/exchange_cost.hpp"
#include "sim/events/kernel_cost.hpp"
#include "sim/machine/link.hpp"
#include "sim/schedule/sizes.hpp"

namespace spillcast {
namespace {

/// Staging reads each byte, writes it to the pinned buffer, and the copy engine reads it again.
constexpr double staged_ram_passes = 3;
/// Kernels that read over the link reach about 0.95 of the copy engine's rate (nvbandwidth on PCIe 3 and 4).
constexpr double zero_copy_link_share = 0.95;
/// Rows of a product that share one read of a weight: the height of the largest GEMM tile.
constexpr double rows_per_weight_read = 256;
/// The driver moves and evicts managed memory in blocks of this size.
constexpr double managed_block = 2 * mib;
/// What one fault brings in on Linux: for a mapping, the 128 KiB read-ahead window and the next one, which
/// is already in flight; for swap, and on Windows, a cluster of eight pages.
constexpr double mapped_fault_bytes = 256 * kib;
constexpr double swap_fault_bytes = 32 * kib;

bool is_staged(HostMemory backing) {
  return backing == HostMemory::pageable || pages_to_disk(backing);
}

}  // namespace

bool StepCosts::varies(const Step& step) const {
  if (step.kind == StepKind::host || schedule_.training) return false;
  if (step.kind == StepKind::compute) return schedule_.operation_of(step).kind == OperationKind::attention;
  return schedule_.graph->tensors[phase_.reads(step)[0].tensor].per == Rows::position;
}

StepWork StepCosts::work_of(const Step& step, std::int64_t iteration) const {
  if (step.kind == StepKind::host) {
    return {.main = {host_task_seconds(step.task, *schedule_.graph, machine_)},
            .blocks_host = true,
            .issue_seconds = 0};
  }
  if (step.kind == StepKind::feed) return feed(step);
  StepWork work = step.kind == StepKind::compute ? compute(step, iteration) : transfer(step, iteration);
  const StreamKind stream = schedule_.streams[step.stream].kind;
  const bool dispatched = on_gpu(stream) || phase_.launch == Launch::python;
  if (dispatched || schedule_.execution.one_issuer) {
    work.issue_seconds = dispatched ? work.launches * launch_seconds(phase_.launch, step.kind, machine_) : 0;
    work.blocks_host |= stream == StreamKind::cpu || stream == StreamKind::host;
  }
  return work;
}

Work StepCosts::within_ram_rate(Work work) const {
  const double ram_seconds = work.meters[Meter::ram] / machine_.ram_bytes_per_s;
  if (ram_seconds > work.seconds) {
    work.seconds = ram_seconds;
    work.limit = Resource::ram;
    work.memory_seconds = 0;
  }
  return work;
}

Work StepCosts::link_copy(const Link& link, double bytes, bool to_gpu, HostMemory backing) const {
  Work work{link.latency_s, bytes / (to_gpu ? link.h2d_bytes_per_s : link.d2h_bytes_per_s), Resource::link};
  work.meters[to_gpu ? Meter::to_gpu : Meter::from_gpu] = work.meters[Meter::ram] = bytes;
  if (is_staged(backing)) {
    const double staging_seconds = bytes / machine_.cpu.memcpy_bytes_per_s;
    // Windows' driver sends a chunk only once it is staged, and stages the next only once that is sent.
    work.seconds = machine_.os == Os::gnu_linux ? std::max(work.seconds / staged_link_share, staging_seconds)
                                                : work.seconds + staging_seconds;
    const double measured = to_gpu ? link.staged_h2d_bytes_per_s : link.staged_d2h_bytes_per_s;
    if (measured > 0) work.seconds = bytes / measured;
    work.cpu_seconds = std::min(staging_seconds, work.seconds) / machine_.cpu.cores;
    work.meters[Meter::ram] *= staged_ram_passes;
  }
  return within_ram_rate(work);
}

bool StepCosts::is_pinned_in_halves(const Step& step) const {
  const auto pins = [&](const Step& copy) {
    return copy.kind == StepKind::copy && schedule_.streams[copy.stream].kind == StreamKind::host &&
           schedule_.graph->tensors[phase_.reads(copy)[0].tensor].role == Role::kv;
  };
  return pins(step) || (&step != phase_.steps.data() && pins((&step)[-1]) &&
                        phase_.writes((&step)[-1])[0] == phase_.reads(step)[0]);
}

Work StepCosts::host_copy(double bytes) const {
  Work work{.seconds = bytes / (machine_.engine.parallel_copy_gain * machine_.cpu.memcpy_bytes_per_s),
            .limit = Resource::ram};
  work.meters[Meter::ram] = 2 * bytes;
  return within_ram_rate(work);
}

Work StepCosts::disk_copy(double bytes, bool reading, double requests) const {
  const Disk& disk = machine_.disk;
  Work work{requests * disk.latency_s, bytes / (reading ? disk.read_bytes_per_s : disk.write_bytes_per_s),
            Resource::disk};
  work.cpu_seconds = disk.cpu_share * work.seconds;
  work.meters[reading ? Meter::disk_read : Meter::disk_write] = work.meters[Meter::ram] = bytes;
  return within_ram_rate(work);
}

Work StepCosts::page_in(double bytes, HostMemory backing, int threads) const {
  const double faults =
      bytes /
      (backing == HostMemory::swap || machine_.os == Os::windows ? swap_fault_bytes : mapped_fault_bytes);
  return disk_copy(bytes, true, faults / threads);
}

// Pages come in only by pushing others out, which go back over the link. A prefetch overlaps the two
// directions; a faulting kernel waits for each in turn, and for a fault on each.
Work StepCosts::migration(const Link& link, double bytes, bool prefetched) const {
  const double in_seconds = bytes / link.h2d_bytes_per_s;
  const double out_seconds = bytes / link.d2h_bytes_per_s;
  const double fault_seconds = bytes / managed_block * machine_.driver.fault_s;
  Work work{.seconds = prefetched ? std::max(in_seconds, out_seconds) / link.duplex_share + fault_seconds
                                  : in_seconds + out_seconds + 2 * fault_seconds,
            .limit = Resource::link};
  work.meters[Meter::to_gpu] = work.meters[Meter::from_gpu] = bytes;
  work.meters[Meter::ram] = 2 * bytes;
  return within_ram_rate(work);
}

// Loader threads of their own read or collate the samples, so the issuing thread has no part in it.
StepWork StepCosts::feed(const Step& step) const {
  double bytes = 0;
  for (const Range& range : phase_.writes(step)) bytes += static_cast<double>(range.bytes);
  const bool on_disk = schedule_.training && schedule_.training->dataset_tier == Tier::disk;
  return {.main = on_disk ? disk_copy(bytes, true, 2) : host_copy(bytes), .bytes = bytes};
}

StepWork StepCosts::transfer(const Step& step, std::int64_t iteration) const {
  const Range& source = phase_.reads(step)[0];
  const StreamKind stream = schedule_.streams[step.stream].kind;
  StepWork work{.bytes = bytes_read(schedule_, phase_, step, source, iteration)};
  if (stream == StreamKind::peer || stream == StreamKind::network) {
    if (phase_.writes(step)[0].bytes > source.bytes)
      work.bytes = static_cast<double>(phase_.writes(step)[0].bytes);
    // Of the token ids, only the newest are passed on.
    if (source.tensor == schedule_.graph->input)
      work.bytes = static_cast<double>(types::int32.bytes_of(schedule_.batch.sequences_in(step.slice)));
    work.main = within_ram_rate(exchange_work(schedule_, machine_, phase_, step, work.bytes));
    return work;
  }
  const Execution& execution = schedule_.execution;
  // An optimizer's states are listed as one rank holds them.
  const Tensor& moved = schedule_.graph->tensors[source.tensor];
  if (execution.rank_weights == RankWeights::divided && moved.is_weight() && moved.role != Role::optimizer)
    work.bytes /= execution.ranks * execution.nodes;
  const double absent = work.bytes * paging_.miss_share(source.buffer);
  if (step.kind == StepKind::migrate) {
    work.main = migration(link_of(step), absent, true);
  } else if (stream == StreamKind::host) {
    work.main = host_copy(is_pinned_in_halves(step) ? work.bytes / 2 : work.bytes);
    if (absent > 0) work.paging = page_in(absent, schedule_.buffers[source.buffer].backing, 1);
  } else if (on_gpu(stream)) {
    const Range& in_ram = stream == StreamKind::load ? source : phase_.writes(step)[0];
    const HostMemory backing = schedule_.buffers[in_ram.buffer].backing;
    work.main = link_copy(link_of(step), work.bytes, stream == StreamKind::load, backing);
    work.blocks_host =
        is_staged(backing) && !(stream == StreamKind::store && schedule_.execution.eager.copy_threads);
    if (is_pinned_in_halves(step)) {
      work.alongside = host_copy(work.bytes / 2);
      work.main.seconds = std::max(work.main.seconds, work.alongside->seconds + work.main.seconds / 2);
    }
    if (absent > 0) work.paging = page_in(absent, backing, 1);
    // Where swapped data outgrows RAM, each new page pushes a dirty one out.
    if (stream == StreamKind::store && backing == HostMemory::swap &&
        paging_.overflow_share(in_ram.buffer) > 0) {
      work.paging = disk_copy(work.bytes * paging_.overflow_share(in_ram.buffer), false, 1);
    }
  } else {
    const Tensor& tensor = schedule_.graph->tensors[source.tensor];
    const double requests = step.kind != StepKind::gather || step.read_count == 1
                                ? 1
                                : choice_of(*schedule_.graph, schedule_.operation_of(step), tensor,
                                            schedule_.batch.sequences_in(step.slice), phase_.tokens)
                                      .expected;
    work.main = disk_copy(work.bytes, stream == StreamKind::read, requests);
    if (const Bytes in_flight = schedule_.execution.eager.disk_bytes_in_flight) {
      work.main.seconds =
          std::max(work.main.seconds, work.bytes / static_cast<double>(in_flight) * machine_.disk.latency_s);
    }
    if (schedule_.tier_of(phase_.writes(step)[0]) == Tier::gpu) {
      work.main.meters[Meter::to_gpu] = std::exchange(work.main.meters[Meter::ram], 0);
      work.main.seconds = std::max(work.main.seconds, work.bytes / link_of(step).h2d_bytes_per_s);
    }
  }
  return work;
}

// A cache that kernels use in place gets its new rows over the link: at once, or as its pages are evicted.
void StepCosts::add_cache_write(const Step& step, Work& work) const {
  const Range& cache = phase_.writes(step)[schedule_.operation_of(step).outputs.size()];
  const HostMemory backing = schedule_.buffers[cache.buffer].backing;
  if (!read_in_place(backing)) return;
  const Bytes row =
      cache_row_bytes(schedule_.graph->tensors[cache.tensor], schedule_.batch.sequences_in(step.slice));
  const double share = backing == HostMemory::managed ? paging_.overflow_share(cache.buffer) : 1;
  const double bytes = share * static_cast<double>(std::min(cache.bytes, row * phase_.tokens));
  work.meters[Meter::from_gpu] += bytes;
  work.meters[Meter::ram] += bytes;
  const double seconds = bytes / link_of(step).d2h_bytes_per_s;
  if (seconds > work.seconds) work = {work.latency, seconds, Resource::link, 0, 0, work.meters};
  work = within_ram_rate(work);
}

Kernels StepCosts::kernels(const Step& step, std::int64_t iteration) const {
  constexpr std::size_t most_products = 32;
  const KernelCall call(schedule_, machine_, phase_, step, iteration);
  // The times of the others depend on more than the shape.
  if (call.operation.kind != OperationKind::matmul || call.operation.attributes.transposed ||
      schedule_.training || schedule_.execution.library != KernelLibrary::own)
    return kernels_of(call);
  const GemmShape shape = call.gemm();
  for (const Product& known : products_) {
    if (known.stream == step.stream && known.shape == shape) return known.kernels;
  }
  if (products_.size() == most_products) products_.clear();
  return products_.emplace_back(Product{shape, step.stream, kernels_of(call)}).kernels;
}

StepWork StepCosts::compute(const Step& step, std::int64_t iteration) const {
  const auto [kernel, launches] = kernels(step, iteration);
  const bool on_cpu = schedule_.streams[step.stream].kind == StreamKind::cpu;
  StepWork work{.bytes = kernel.bytes, .launches = launches};
  Work& main = work.main;
  main = {kernel.floor_seconds, kernel.seconds - kernel.floor_seconds,
          on_cpu ? Resource::cpu_compute : Resource::gpu_compute, kernel.memory_seconds};
  main.meters[on_cpu ? Meter::cpu_flops : Meter::gpu_flops] = kernel.flops;
  main.meters[on_cpu ? Meter::ram : Meter::gpu_memory] = kernel.bytes;
  if (on_cpu) main.cpu_seconds = main.seconds;

  const bool over_link = !on_cpu && !machine_.unified();
  const bool prefetched = std::ranges::any_of(phase_.reads(step), [&](const Range& range) {
    return schedule_.buffers[range.buffer].use == BufferUse::window &&
           schedule_.graph->tensors[range.tensor].is_weight();
  });
  double absent = 0;
  double remote = 0;
  HostMemory absent_from = HostMemory::pinned;
  for (const Range& range : phase_.reads(step)) {
    const HostMemory backing = schedule_.buffers[range.buffer].backing;
    if (backing == HostMemory::pinned) continue;
    const double bytes = bytes_read(schedule_, phase_, step, range, iteration);
    if (backing == HostMemory::zero_copy && over_link) remote += bytes;
    if (backing == HostMemory::managed && (prefetched || !over_link)) continue;
    absent += bytes * paging_.miss_share(range.buffer);
    if (paging_.miss_share(range.buffer) > 0) absent_from = backing;
  }
  // Slices after the first find the layer's weights where the first left them.
  const Operation& operation = schedule_.operation_of(step);
  if (absent > 0 &&
      (step.slice == 0 || operation.kind == OperationKind::attention || chooses_from_weight(operation))) {
    work.paging = absent_from == HostMemory::managed
                      ? migration(link_of(step), absent, false)
                      : page_in(absent, absent_from, on_cpu ? machine_.cpu.cores : 1);
  }
  if (remote > 0) {
    if (operation.kind == OperationKind::matmul) {
      const Tensor& result = schedule_.graph->tensors[operation.outputs[0].tensor];
      const auto rows =
          static_cast<double>(rows_of(result, schedule_.batch.sequences_in(step.slice), phase_.tokens));
      remote *= std::ceil(rows / rows_per_weight_read);
    }
    main.meters[Meter::to_gpu] = main.meters[Meter::ram] = remote;
    const bool tiled = schedule_.execution.library == KernelLibrary::vllm;
    const Link& link = link_of(step);
    const double rate = link.zero_copy_bytes_per_s > 0 ? link.zero_copy_bytes_per_s
                                                       : zero_copy_link_share * link.h2d_bytes_per_s;
    const double link_seconds = remote / (rate * (tiled ? machine_.engine.mapped_weight_share : 1));
    if (link_seconds > main.seconds) main = {main.latency, link_seconds, Resource::link, 0, 0, main.meters};
    main = within_ram_rate(main);
  }
  // A batch norm's statistics are only read.
  if (over_link && operation.cache != no_tensor && operation.kind == OperationKind::attention)
    add_cache_write(step, main);
  return work;
}

}  // namespace spillcast
