#include <fmt/core.h>

#include <algorithm>

#include "api/detail/describe.hpp"
#include "api/detail/describe_training.hpp"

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

/// What one pass asks of `resource`, and at what rate it gets it.
std::string demand_on(Resource resource, const Account& pass, const Situation& situation,
                      HostMemory host_memory, std::int32_t ranks) {
  const auto bytes = [&](Meter meter) { return format_size(static_cast<Bytes>(pass.meters[meter])); };
  const auto flops = [&](Meter meter) {
    return fmt::format(
        "{} TFLOP of arithmetic at {} TFLOP/s", format_number(pass.meters[meter] / 1e12),
        format_number(pass.meters[meter] / 1e12 / std::max(pass.busy[resource], pass.critical[resource])));
  };
  const Machine& machine = situation.machine();
  switch (resource) {
    case Resource::gpu_compute: return fmt::format("gives the GPU {}.", flops(Meter::gpu_flops));
    case Resource::cpu_compute: return fmt::format("gives the CPU {}.", flops(Meter::cpu_flops));
    case Resource::gpu_memory:
      return fmt::format("reads {} of GPU memory, whose peak rate is {}.", bytes(Meter::gpu_memory),
                         format_rate(machine.gpus.front().gpu.memory_bytes_per_s));
    case Resource::link: {
      const bool inward = pass.meters[Meter::to_gpu] >= pass.meters[Meter::from_gpu];
      const Link& link = machine.gpus.front().link;
      return fmt::format("moves {} {} the GPU over a link that carries {}.{}",
                         bytes(inward ? Meter::to_gpu : Meter::from_gpu), inward ? "to" : "from",
                         format_rate(inward ? link.h2d_bytes_per_s : link.d2h_bytes_per_s),
                         link_advice(host_memory));
    }
    case Resource::ram:
      return fmt::format("moves {} through RAM, which gives {}.", bytes(Meter::ram),
                         format_rate(pass.meters[Meter::cpu_flops] > 0 ? machine.cpu.read_bytes_per_s
                                                                       : machine.ram_bytes_per_s));
    case Resource::disk:
      return fmt::format(
          "reads {} from a disk that gives {}{}.{}", bytes(Meter::disk_read),
          format_rate(machine.disk.read_bytes_per_s),
          pass.meters[Meter::disk_write] > 0 ? ", and writes " + bytes(Meter::disk_write) : "",
          pages_to_disk(host_memory) ? " It comes through page faults, a little at a time." : "");
    case Resource::network:
      return fmt::format(
          "brings each machine {} over a network that carries {}, in messages that each wait {}.",
          format_size(static_cast<Bytes>(ranks * pass.meters[Meter::network])),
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
  return fmt::format(
      "{} {} That accounts for {} of its {}.{}", pass_name(phase),
      demand_on(limit, pass, situation, main_backing(forecast.schedule), forecast.schedule.execution.ranks),
      format_duration(pass.critical[limit]), format_duration(pass.seconds),
      forecast.schedule.training ? training_overheads(forecast) : "");
}

}  // namespace spillcast
