#include <fmt/format.h>

#include <algorithm>

#include "api/detail/describe.hpp"
#include "api/detail/describe_training.hpp"
#include "sim/schedule/ranks.hpp"

namespace spillcast {
namespace {

std::string pass_name(const Phase& phase) {
  if (phase.name == "decode") return "Each decode step";
  if (phase.name == "update") return "The update";
  if (phase.name == "train") return "Each forward and backward pass";
  if (phase.iterations > 1) return fmt::format("Each pass of {} tokens", phase.tokens);
  return phase.name == "prefill" ? "Reading the prompt" : "The pass";
}

std::string link_advice(HostMemory memory) {
  switch (memory) {
    case HostMemory::pageable:
    case HostMemory::mmap:
    case HostMemory::swap: return " One CPU thread first copies it into pinned memory, which slows it.";
    case HostMemory::managed: return " Each managed page that comes in pushes another out, which slows it.";
    default: return "";
  }
}

/// The kind of RAM that holds most of the data at home there.
HostMemory main_backing(const Schedule& schedule) {
  const auto size = [&](const Buffer& buffer) {
    return buffer.use == BufferUse::home && schedule.memories[buffer.memory].tier == Tier::ram ? buffer.bytes
                                                                                               : -1;
  };
  return std::ranges::max(schedule.buffers, {}, size).backing;
}

std::string link_demand(const Account& pass, const Machine& machine, const Schedule& schedule,
                        const std::string& gpus) {
  const Accelerator& card = card_of(schedule.execution, machine, 0);
  const auto bytes = [&](Meter meter) { return format_size(static_cast<Bytes>(pass.meters[meter])); };
  const bool nvlink = card.peer_bytes_per_s > card.link.h2d_bytes_per_s;
  // Without NVLink, what peers exchange is part of what crosses the link.
  const double to_peers =
      pass.meters[Meter::peer] / (nvlink ? card.peer_bytes_per_s : card.link.h2d_bytes_per_s);
  const double to_host = pass.meters[Meter::to_gpu] / card.link.h2d_bytes_per_s - (nvlink ? 0 : to_peers);
  if (to_peers > to_host) {
    return fmt::format("brings {} {} from other GPUs, {} at up to {}, and waits for each exchange to start.",
                       gpus, bytes(Meter::peer),
                       nvlink                      ? "over NVLink"
                       : card.peer_bytes_per_s > 0 ? "over PCIe"
                                                   : "through RAM",
                       format_rate(std::max(card.peer_bytes_per_s, card.link.h2d_bytes_per_s)));
  }
  const bool inward = pass.meters[Meter::to_gpu] >= pass.meters[Meter::from_gpu];
  const std::string sharers = machine.gpus_per_root > 1 && machine.gpus.size() > 1
                                  ? fmt::format(" for {} GPUs together", machine.gpus_per_root)
                                  : "";
  return fmt::format("moves {} {} {} over a link that carries {}{}.{}",
                     bytes(inward ? Meter::to_gpu : Meter::from_gpu), inward ? "to" : "from", gpus,
                     format_rate(inward ? card.link.h2d_bytes_per_s : card.link.d2h_bytes_per_s), sharers,
                     link_advice(main_backing(schedule)));
}

/// What one pass asks of `resource`, and at what rate it gets it.
std::string demand_on(Resource resource, const Account& pass, const Situation& situation,
                      const Schedule& schedule) {
  const HostMemory host_memory = main_backing(schedule);
  const std::int32_t ranks = schedule.execution.ranks;
  // Meters count one rank for each stage. A host's are shared by its ranks, and of a pipeline's hosts they
  // are sums.
  const auto bytes = [&](Meter meter, double times = 1) {
    return format_size(static_cast<Bytes>(times * pass.meters[meter]));
  };
  const std::int32_t stages = stages_in(schedule);
  const std::string gpus = stages > 1 ? fmt::format("the pipeline's {} GPUs", stages)
                           : ranks * schedule.execution.nodes > 1 ? "each GPU"
                                                                  : "the GPU";
  const std::string in_all =
      hosts_in(schedule) > 1 ? fmt::format(" over {} machines", hosts_in(schedule)) : "";
  const auto flops = [&](Meter meter) {
    return fmt::format(
        "{} TFLOP of arithmetic at {} TFLOP/s", format_number(pass.meters[meter] / 1e12),
        format_number(pass.meters[meter] / 1e12 / std::max(pass.busy[resource], pass.critical[resource])));
  };
  const Machine& machine = situation.machine();
  const auto packed = [](const Tensor& tensor) { return tensor.is_weight() && !tensor.type.is_plain(); };
  const char* unpacking =
      std::ranges::any_of(schedule.graph->tensors, packed) ? ", counting the time to unpack its weights" : "";
  switch (resource) {
    case Resource::gpu_compute:
      return fmt::format("gives {} {}{}.", gpus, flops(Meter::gpu_flops), unpacking);
    case Resource::cpu_compute:
      return fmt::format("gives the CPU{} {}.", in_all.empty() ? "" : "s", flops(Meter::cpu_flops));
    case Resource::gpu_memory:
      return fmt::format("reads {} of GPU memory{}, whose peak rate is {}{}.", bytes(Meter::gpu_memory),
                         gpus == "the GPU" ? "" : " on " + gpus,
                         format_rate(card_of(schedule.execution, machine, 0).gpu.memory_bytes_per_s),
                         stages > 1 ? " each" : "");
    case Resource::link: return link_demand(pass, machine, schedule, gpus);
    case Resource::ram:
      return fmt::format("moves {} through RAM{}, which gives {}{}.", bytes(Meter::ram, ranks), in_all,
                         format_rate(pass.meters[Meter::cpu_flops] > 0 ? machine.cpu.read_bytes_per_s
                                                                       : machine.ram_bytes_per_s),
                         in_all.empty() ? "" : " in each");
    case Resource::disk:
      return fmt::format(
          "reads {}{} from a disk that gives {}{}.{}", bytes(Meter::disk_read, ranks), in_all,
          format_rate(machine.disk.read_bytes_per_s),
          pass.meters[Meter::disk_write] > 0 ? ", and writes " + bytes(Meter::disk_write, ranks) : "",
          pages_to_disk(host_memory) ? " It comes through page faults, a little at a time." : "");
    case Resource::network:
      return fmt::format(
          "sends {} {} over a network that carries {} and takes {} for each hop.",
          bytes(Meter::network, ranks), in_all.empty() ? "from each machine" : "from machine to machine",
          format_rate(machine.network_bytes_per_s), format_duration(machine.network_latency_s));
    case Resource::launch:
      return "runs many kernels so small that starting them takes longer than their work.";
  }
  return "";
}

}  // namespace

std::string reason_of(const Situation& situation, const Forecast& forecast) {
  const Resource limit = bottleneck_of(forecast.total());
  const auto spent = [&](const PhaseTiming& timing) { return timing.total.critical[limit]; };
  const auto worst = std::ranges::max_element(forecast.timings, {}, spent);
  const Phase& phase = forecast.schedule.phases[worst - forecast.timings.begin()];
  Account pass;
  pass.add(worst->total, 1 / static_cast<double>(phase.iterations * forecast.schedule.execution.rounds));
  return fmt::format("{} {} That accounts for {} of its {}.{}", pass_name(phase),
                     demand_on(limit, pass, situation, forecast.schedule),
                     format_duration(pass.critical[limit]), format_duration(pass.seconds),
                     forecast.schedule.training ? training_overheads(forecast) : "");
}

}  // namespace spillcast
