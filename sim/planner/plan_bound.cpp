#include "sim/planner/plan_bound.hpp"

#include <algorithm>
#include <cmath>

#include "sim/events/paging.hpp"
#include "sim/policies/margin.hpp"

namespace spillcast::planner {
namespace {

/// The rows of a product that share one read of a weight, at most.
constexpr double rows_per_read = 256;

struct PassBound {
  const Machine& machine;
  const JobSizes& sizes;
  const JobSizes::Pass& pass;
  const PassKernels& kernels;
  const Plan& plan;
  const Batch& batch;
  const Occupancy& held;
  Tier first;
  bool cpu_takes_spilled;
  double hot_exponent;

  // Seconds of kernels, and the part of the GPU's that can run beside the CPU's.
  double gpu = 0;
  double cpu = 0;
  double beside = 0;
  // Bytes.
  double cpu_traffic = 0;
  double to_gpu = 0;
  double from_gpu = 0;
  double read = 0;
  double written = 0;
  /// Seconds of transfers that no kernel can hide.
  double stalls = 0;
  /// Seconds that dense weights take to reach the GPU.
  double streaming = 0;

  double seconds() {
    add_kernels();
    add_weights();
    add_states();
    const double disk = read / machine.disk.read_bytes_per_s + written / machine.disk.write_bytes_per_s;
    const double link_in = first == Tier::gpu ? to_gpu / link().h2d_bytes_per_s : 0;
    const double link_out = first == Tier::gpu ? from_gpu / link().d2h_bytes_per_s : 0;
    const double duplex = first == Tier::gpu ? (link_in + link_out) / (2 * link().duplex_share) : 0;
    const double dram = (cpu_traffic + to_gpu + from_gpu + read + written) / machine.ram_bytes_per_s;
    // Each stream keeps its order, so the two processors mostly take turns.
    const double chain = gpu + cpu - std::min(beside, cpu);
    const bool serial = plan.prefetch == 0 && plan.host_memory == HostMemory::pinned;
    return std::max({chain + (serial ? link_in + link_out + disk : stalls), chain_with_short_ring(), link_in,
                     link_out, duplex, disk, dram});
  }

  const Link& link() const { return machine.gpus.front().link; }
  double sequences() const { return static_cast<double>(batch.sequences); }

  bool cpu_attends() const {
    return plan.attention_compute == ComputeSide::cpu && (pass.loop.tokens == 1 || sizes.caches == 0);
  }

  /// At least `cpu_share` of the work is the CPU's. If more may be, the rest takes the faster processor.
  void add(Group group, double cpu_share, bool more_may_be) {
    const double on_cpu = kernels.cpu_seconds[group];
    const double rest = (1 - cpu_share) * (more_may_be ? std::min(on_cpu, kernels.gpu_seconds[group])
                                                       : kernels.gpu_seconds[group]);
    cpu += cpu_share * on_cpu;
    cpu_traffic += cpu_share * kernels.cpu_bytes[group];
    gpu += rest;
    // Slices let the layers on both sides of a border overlap.
    if (more_may_be)
      beside += rest * (group == Group::shared || group == Group::head ? 1 : std::min(1.0, 2 / sizes.blocks));
  }

  void add_kernels() {
    if (machine.gpus.empty()) {
      for (std::size_t group = 0; group < names_of(Group{}).size(); ++group)
        add(static_cast<Group>(group), 1, false);
      return;
    }
    // The last layers are the ones that stay on the GPU.
    const double spilled = cpu_takes_spilled ? held.dense.beyond(first) : 0;
    const double before_head = sizes.dense - sizes.head;
    const double in_blocks = spilled > 0 ? std::min(1.0, spilled / before_head) : 0;
    add(Group::dense, in_blocks, cpu_takes_spilled);
    add(Group::shared, in_blocks, cpu_takes_spilled);
    add(Group::head, held.dense[first] == 0 && cpu_takes_spilled ? 1 : 0, cpu_takes_spilled);
    add(Group::experts, cpu_takes_spilled ? held.experts.share_beyond(first) : 0, cpu_takes_spilled);
    add(Group::other, 0, cpu_takes_spilled);
    const double attended = sizes.caches > 0 ? held.caches.share_beyond(first) : 1;
    add(Group::attention, cpu_attends() ? attended : 0,
        plan.attention_compute == ComputeSide::cpu && (cpu_attends() || cpu_takes_spilled));
  }

  /// The bytes of paged weights that a pass misses in a cache of `room`, as in paging.cpp.
  double missed(double room) const {
    const double dense = held.dense[Tier::ram];
    const double experts = held.experts[Tier::ram];
    const double chosen = experts * std::min(1.0, kernels.experts_chosen);
    if (dense + chosen > room) return dense + chosen;
    return chosen > 0 ? chosen * std::pow(std::max(0.0, 1 - (room - dense) / experts), hot_exponent) : 0;
  }

  void add_weights() {
    const double chosen = std::min(1.0, kernels.experts_chosen);
    read += held.dense[Tier::disk] + chosen * held.experts[Tier::disk];
    // Experts that are gathered wait for their router, and only the experts' own kernels run meanwhile.
    constexpr double surely_gathered = 0.85;
    const double gathered = chosen < surely_gathered ? chosen : 0;
    double gathering = gathered * held.experts[Tier::disk] / machine.disk.read_bytes_per_s;
    if (pages_to_disk(plan.host_memory) && machine.device != DeviceKind::cpu) {
      const double paged_in = missed(held.free[Tier::ram]);
      read += paged_in;
      if (cpu_takes_spilled || first == Tier::ram) stalls = paged_in / machine.disk.read_bytes_per_s;
    }
    if (first == Tier::gpu && !cpu_takes_spilled)
      gathering = std::max(gathering, send_weights(chosen, gathered));
    const double experts_seconds =
        std::max(kernels.gpu_seconds[Group::experts], cpu > 0 ? kernels.cpu_seconds[Group::experts] : 0);
    stalls = std::max(stalls, gathering - experts_seconds);
  }

  /// Returns the time of the gathers.
  double send_weights(double chosen, double gathered) {
    const double rate = link().h2d_bytes_per_s;
    to_gpu += held.dense[Tier::disk] + chosen * held.experts[Tier::disk];
    if (plan.host_memory == HostMemory::managed) {
      const double migrated = missed(held.free[Tier::gpu]);
      to_gpu += migrated;
      from_gpu += migrated;
      return 0;
    }
    if (plan.host_memory == HostMemory::zero_copy) {
      // Each slice's kernels read the weights for themselves, and wait while they do.
      const double reads = std::max<double>(
          batch.slices(), sequences() * static_cast<double>(pass.loop.tokens) / rows_per_read);
      const double in_blocks = std::max(0.0, held.dense[Tier::ram] - sizes.outside_blocks);
      const double remote =
          held.dense[Tier::ram] + (reads - 1) * in_blocks + kernels.experts_chosen * held.experts[Tier::ram];
      to_gpu += remote;
      stalls =
          remote / rate -
          (gpu - std::min(gpu, kernels.gpu_seconds[Group::attention] + kernels.gpu_seconds[Group::other]));
      stalls = std::max(stalls, 0.0);
      return 0;
    }
    to_gpu += held.dense[Tier::ram] + chosen * held.experts[Tier::ram];
    streaming = std::max(0.0, held.dense.beyond(Tier::gpu) - sizes.outside_blocks) / rate;
    return gathered * held.experts.beyond(Tier::gpu) / rate;
  }

  void add_states() {
    const double hidden = sequences() * pass.hidden;
    const double past = sequences() * pass.cache_read;
    const double fresh = sequences() * pass.cache_written;
    const double caches_on_disk = held.caches.share_beyond(Tier::ram);
    read += hidden * held.hidden.share_beyond(Tier::ram) + past * caches_on_disk;
    written += hidden * held.hidden.share_beyond(Tier::ram) + fresh * caches_on_disk;
    if (first != Tier::gpu) return;
    const double parked = cpu_takes_spilled ? 0 : hidden * held.hidden.share_beyond(Tier::gpu);
    to_gpu += parked;
    from_gpu += parked;
    if (plan.attention_compute == ComputeSide::cpu && (cpu_attends() || cpu_takes_spilled)) return;
    // Managed pages stay on the GPU if all that a pass reads has room there.
    const bool stay = plan.host_memory == HostMemory::managed &&
                      past * held.caches.share_beyond(Tier::gpu) < held.free[Tier::gpu];
    const double spilled = stay ? caches_on_disk : held.caches.share_beyond(Tier::gpu);
    to_gpu += past * spilled;
    from_gpu += fresh * spilled;
  }

  /// While the middle slices pass through a layer, all its weights stay in the ring. What the ring cannot
  /// hold of the next layer is copied outside that time.
  double chain_with_short_ring() const {
    if (batch.slices() < 3 || streaming == 0) return 0;
    const double layer = streaming * link().h2d_bytes_per_s / sizes.blocks;
    const double ring =
        held.weight_room[Tier::gpu] - held.dense[Tier::gpu] - held.experts[Tier::gpu] + sizes.largest_tensor;
    const double in_blocks = kernels.gpu_seconds[Group::dense] * (batch.slices() - 2) / batch.slices();
    return in_blocks + streaming * std::clamp(2 - ring / layer, 0.0, 1.0);
  }
};

std::vector<Loop> loops_of(const JobSizes& sizes) {
  std::vector<Loop> loops;
  loops.reserve(sizes.passes.size());
  for (const JobSizes::Pass& pass : sizes.passes) loops.push_back(pass.loop);
  return loops;
}

bool cpu_takes(PlanBound::Sides sides, const Loop& loop) {
  return loop.name == "decode" ? sides.cpu_decode : sides.cpu_prefill;
}

}  // namespace

PlanBound::PlanBound(const Situation& situation)
    : machine_(less_margin(situation.machine(), situation.scenario.plan)),
      sizes_(situation.model->graph, situation.scenario.job),
      room_(machine_),
      kernels_(situation, loops_of(sizes_)),
      hot_exponent_(hot_exponent(situation.model->graph)) {}

Occupancy PlanBound::occupancy(const Plan& plan, const Batch& batch, Sides sides) const {
  const bool streams = std::ranges::any_of(
      sizes_.passes, [&](const JobSizes::Pass& pass) { return !cpu_takes(sides, pass.loop); });
  return occupy(sizes_, room_, plan, batch, streams && room_.first == Tier::gpu);
}

double PlanBound::seconds(const Plan& plan, const Batch& batch, Sides sides) const {
  const Occupancy held = occupancy(plan, batch, sides);
  if (!held.fits) return HUGE_VAL;
  const std::int64_t whole = batch.sequences / batch.slice_size;
  const std::int64_t rest = batch.sequences % batch.slice_size;
  const std::vector<PassKernels>& of_whole = kernels_.of_slice(batch.slice_size);
  double total = 0;
  for (std::size_t index = 0; index < sizes_.passes.size(); ++index) {
    const JobSizes::Pass& pass = sizes_.passes[index];
    PassKernels kernels;
    kernels.add(of_whole[index], static_cast<double>(whole));
    if (rest > 0) kernels.add(kernels_.of_slice(rest)[index], 1);
    PassBound bound{
        machine_,     sizes_, pass, kernels, plan, batch, held, room_.first, cpu_takes(sides, pass.loop),
        hot_exponent_};
    total += static_cast<double>(pass.loop.iterations) * bound.seconds();
  }
  return total;
}

double PlanBound::seconds(const Plan& plan, const Batch& batch) const {
  const bool cpu = plan.spilled_compute == ComputeSide::cpu;
  const double plain = seconds(plan, batch, {cpu, cpu});
  if (plan.spilled_compute != ComputeSide::automatic) return plain;
  return std::min({plain, seconds(plan, batch, {true, true}), seconds(plan, batch, {false, true}),
                   seconds(plan, batch, {true, false})});
}

}  // namespace spillcast::planner
