#include "sim/events/exchange_cost.hpp"

#include <algorithm>
#include <cmath>

#include "sim/machine/gpu_time.hpp"
#include "sim/schedule/ranks.hpp"

namespace spillcast {
namespace {

// NCCL's own figures (NVIDIA/nccl, src/graph/tuning.cc and topo.h). A small collective takes 6.6 us, and for
// each hop of its ring 0.6 us over NVLink or 1.0 us over PCIe.
constexpr double collective_start_s = 6.6e-6;
constexpr double nvlink_hop_s = 0.6e-6;
constexpr double pcie_hop_s = 1e-6;
/// Its kernels get 20 GB/s of an NVLink that gives a plain copy 23.5.
constexpr double nvlink_collective_share = 0.85;

/// The legs of an exchange overlap, a chunk at a time, so the slowest sets its time and latencies add.
class Exchange {
 public:
  /// `card` is null for data in RAM.
  Exchange(const Machine& machine, const Accelerator* card, double ranks)
      : machine_(machine), card_(card), ranks_(ranks) {}

  /// Each rank passes `bytes` on to the next one in its machine, in so many hops.
  void ring(double bytes, double hops) {
    if (hops == 0) return;
    work_.meters[Meter::peer] += bytes;
    if (card_ == nullptr) {
      work_.meters[Meter::ram] += 2 * bytes;
      take(bytes / machine_.cpu.memcpy_bytes_per_s, Resource::ram);
    } else if (has_nvlink()) {
      work_.latency += hops * nvlink_hop_s;
      take(bytes / (nvlink_collective_share * card_->peer_bytes_per_s), Resource::link);
    } else {
      work_.latency += hops * pcie_hop_s * (is_direct() ? 1 : 2);
      over_pcie(bytes, true);
    }
  }

  /// From another GPU of the same machine.
  void receive(double bytes) {
    work_.meters[Meter::peer] += bytes;
    work_.latency += card_->link.latency_s * (is_direct() ? 1 : 2);
    has_nvlink() ? take(bytes / card_->peer_bytes_per_s, Resource::link) : over_pcie(bytes, false);
  }

  /// Each rank gets `bytes` through the one network link of its machine, and with `both_ways` sends as much.
  void network(double bytes, double hops, bool both_ways) {
    if (hops == 0) return;
    work_.meters[Meter::network] += bytes;
    network_latency_ = hops * machine_.network_latency_s;
    work_.latency += network_latency_;
    take(ranks_ * bytes / machine_.network_bytes_per_s, Resource::network);
    if (card_ == nullptr || card_->link.unified) {
      work_.meters[Meter::ram] += (both_ways ? 2 : 1) * bytes;
    } else {
      over_pcie(bytes, both_ways);
    }
  }

  /// A small message costs only its latency, so it counts as the network's where most of that is.
  Work work() const {
    Work result = work_;
    if (result.latency > result.seconds && network_latency_ > result.latency / 2)
      result.limit = Resource::network;
    return result;
  }

 private:
  bool is_direct() const { return card_->peer_bytes_per_s > 0; }
  bool has_nvlink() const { return card_->peer_bytes_per_s > card_->link.h2d_bytes_per_s; }

  void take(double seconds, Resource limit) {
    if (seconds <= work_.seconds) return;
    work_.seconds = seconds;
    work_.limit = limit;
  }

  /// A card that cannot reach its peers cannot reach the network either: RAM is written and read on the way.
  void over_pcie(double bytes, bool both_ways) {
    const Link& link = card_->link;
    work_.meters[Meter::to_gpu] += bytes;
    if (both_ways) work_.meters[Meter::from_gpu] += bytes;
    if (!is_direct()) work_.meters[Meter::ram] += 2 * bytes;
    take(work_.meters[Meter::to_gpu] / (link.h2d_bytes_per_s * (both_ways ? link.duplex_share : 1)),
         Resource::link);
  }

  const Machine& machine_;
  const Accelerator* card_;
  double ranks_;
  double network_latency_ = 0;
  Work work_{.limit = Resource::link};
};

// A ring within each machine leaves each rank with its part. The ranks that hold the same part then halve
// and double it across the machines, which moves as much as a ring would in fewer hops.
Work collective(Exchange exchange, const Execution& execution, const Step& step, double bytes) {
  const double ranks = step.among == Among::machines ? 1 : execution.ranks;
  const double nodes = step.among == Among::one_machine ? 1 : execution.nodes;
  const double passes = step.kind == StepKind::all_reduce ? 2 : 1;
  exchange.ring(passes * bytes * (ranks - 1) / ranks, passes * (ranks - 1));
  exchange.network(passes * bytes / ranks * (nodes - 1) / nodes, passes * std::ceil(std::log2(nodes)), true);
  Work work = exchange.work();
  if (ranks * nodes > 1) work.latency += collective_start_s;
  return work;
}

}  // namespace

Work exchange_work(const Schedule& schedule, const Machine& machine, const Phase& phase, const Step& step,
                   double bytes) {
  const Execution& execution = schedule.execution;
  const Stream& stream = schedule.streams[step.stream];
  const Accelerator* card = on_gpu(stream.kind) ? &card_of(execution, machine, stream.device) : nullptr;
  Exchange exchange(machine, card, execution.ranks);
  const Range& source = phase.reads(step)[0];
  if (step.kind != StepKind::send) {
    Work work = collective(exchange, execution, step, bytes);
    const bool joins_parts = step.kind == StepKind::all_gather && card != nullptr &&
                             execution.rank_weights == RankWeights::divided &&
                             schedule.graph->tensors[source.tensor].is_weight();
    if (joins_parts) {
      // A rank first joins its parts in one buffer, and then copies that into its place in the whole.
      const double part = bytes / (execution.ranks * execution.nodes);
      work.seconds += 2 * kernel_time(card->gpu, ElementwiseShape{1, 1, 2 * part}).seconds;
      if (execution.ranks * execution.nodes == 1) work.limit = Resource::gpu_memory;
    }
    return work;
  }
  if (host_of(execution, schedule.place_of(source)) == host_of(execution, stream)) {
    exchange.receive(bytes);
    return exchange.work();
  }
  // The ranks of a tensor split hold the same data, so each sends a part, and the receivers share them.
  const double sharing = schedule.partials.empty() ? 1 : execution.ranks;
  exchange.network(bytes / sharing, 1, false);
  exchange.ring(bytes * (sharing - 1) / sharing, sharing - 1);
  return exchange.work();
}

}  // namespace spillcast
