#include "sim/events/resource_book.hpp"

#include <algorithm>

namespace spillcast {
namespace {

enum OfHost : ResourceId { dram, disk, cores, network, host_count };
/// These follow, for each of a machine's links to its GPUs.
enum OfLink : ResourceId { to_gpu, from_gpu, duplex, link_count };

/// `users` ranks do the same at the same time. Returns the share of the resource that they ask for.
double demand(Priced& priced, ResourceId resource, double busy_seconds, double users) {
  if (busy_seconds <= 0 || priced.activity.amount <= 0) return 0;
  const double weight = users * std::min(1.0, busy_seconds / priced.activity.amount);
  priced.demands[priced.demand_count++] = {resource, weight};
  return weight;
}

}  // namespace

ResourceBook::ResourceBook(const Schedule& schedule, const Machine& machine)
    : execution_(schedule.execution),
      machine_(machine),
      hosts_(hosts_in(schedule)),
      per_host_(host_count + link_count * static_cast<std::int32_t>(machine.gpus.size())),
      busy_(stages_in(schedule)),
      link_seconds_(resources()) {}

void ResourceBook::use_link(const Work& work, const Stream& stream, Priced& priced) {
  const std::int32_t device = on_gpu(stream.kind) ? stream.device : 0;
  const std::int32_t card = card_number(execution_, device);
  const Link& link = machine_.gpus[card].link;
  // What goes straight from GPU to GPU turns round in their switch, short of the link that they share.
  const bool past_switch = work.meters[Meter::ram] > 0 || work.meters[Meter::peer] == 0;
  const double users = past_switch ? std::min(machine_.gpus_per_root, execution_.ranks) : 1;
  const ResourceId own = host_of(execution_, stream) * per_host_ + host_count +
                         link_count * (past_switch ? card - card % machine_.gpus_per_root : card);
  const double in_seconds = work.meters[Meter::to_gpu] / link.h2d_bytes_per_s;
  const double out_seconds = work.meters[Meter::from_gpu] / link.d2h_bytes_per_s;
  demand(priced, own + to_gpu, in_seconds, users);
  demand(priced, own + from_gpu, out_seconds, users);
  demand(priced, own + duplex, (in_seconds + out_seconds) / (2 * link.duplex_share), users);
  link_seconds_[own + to_gpu] += users * in_seconds;
  link_seconds_[own + from_gpu] += users * out_seconds;
}

Priced ResourceBook::price(const Work& work, const Stream& stream) {
  Priced priced{.activity = {work.latency, work.seconds, 1}, .limit = work.limit};
  const Meters& meters = work.meters;
  meters_.add(meters);
  if (meters[Meter::to_gpu] + meters[Meter::from_gpu] > 0) {
    use_link(work, stream, priced);
  } else if (meters[Meter::peer] > 0 && work.limit == Resource::link) {
    busy_[stream.device][Resource::link] += work.seconds;
  }
  const std::int32_t host = host_of(execution_, stream);
  const double ranks = execution_.ranks;
  double heaviest = 1;
  for (const Demand& asked : std::span(priced.demands).first(priced.demand_count))
    heaviest = std::max(heaviest, asked.weight);
  const auto use_host = [&](OfHost part, Resource resource, double seconds) {
    busy_[host][resource] += ranks * seconds;
    const double weight = demand(priced, host * per_host_ + part, seconds, ranks);
    // A copy that ranks make side by side may be held back by what they share, not by their own links.
    if (weight <= heaviest || work.limit != Resource::link) return;
    heaviest = weight;
    priced.limit = resource;
  };
  if (meters[Meter::disk_read] + meters[Meter::disk_write] > 0) {
    use_host(disk, Resource::disk,
             meters[Meter::disk_read] / machine_.disk.read_bytes_per_s +
                 meters[Meter::disk_write] / machine_.disk.write_bytes_per_s);
  }
  if (meters[Meter::ram] > 0) use_host(dram, Resource::ram, meters[Meter::ram] / machine_.ram_bytes_per_s);
  if (meters[Meter::network] > 0)
    use_host(network, Resource::network, meters[Meter::network] / machine_.network_bytes_per_s);
  demand(priced, host * per_host_ + cores, work.cpu_seconds, ranks);
  if (work.limit == Resource::gpu_compute || work.limit == Resource::cpu_compute) {
    const double seconds = work.latency + work.seconds;
    priced.memory_share = seconds > 0 ? static_cast<float>(work.memory_seconds / seconds) : 0;
    ResourceSeconds& busy = busy_[stream.device];
    busy[work.limit] += work.seconds - work.memory_seconds;
    if (work.limit == Resource::gpu_compute) busy[Resource::gpu_memory] += work.memory_seconds;
  }
  return priced;
}

Account ResourceBook::account_with(const ResourceBook& other) const {
  Account account{.meters = meters_};
  account.meters.add(other.meters_);
  for (std::size_t stage = 0; stage < busy_.size(); ++stage) {
    for (std::size_t resource = 0; resource < resource_count; ++resource) {
      double& most = account.busy.values[resource];
      most = std::max(most, busy_[stage].values[resource] + other.busy_[stage].values[resource]);
    }
  }
  for (std::size_t link = 0; link < link_seconds_.size(); ++link)
    account.busy[Resource::link] =
        std::max(account.busy[Resource::link], link_seconds_[link] + other.link_seconds_[link]);
  return account;
}

}  // namespace spillcast
