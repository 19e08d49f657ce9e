#include "sim/forecast/diagnosis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/parallel.hpp"
#include "sim/forecast/scale_rate.hpp"

namespace spillcast {
namespace {

/// A difference that comes in degrees. `apply` makes it, and returns its description, or nothing where it
/// cannot be.
struct Suspect {
  const char* name;
  std::vector<double> degrees;
  std::string (*apply)(Situation& trial, double degree, double ram_needed);
  const char* check;
};

std::string change_link(Situation& trial, double factor, double /*ram_needed*/) {
  Machine& machine = trial.built.machine;
  if (machine.gpus.empty() || machine.unified()) return {};
  scale_rate(machine, Resource::link, factor);
  return fmt::format("The GPU's link is {}, and copies {}", factor < 1 ? "narrower or older" : "faster",
                     format_rate(machine.gpus.front().link.h2d_bytes_per_s));
}

std::string scale_ram(Machine& machine, double factor) {
  machine.ram_bytes_per_s *= factor;
  Cpu& cpu = machine.cpu;
  cpu.read_bytes_per_s = std::min(cpu.read_bytes_per_s * std::max(factor, 1.0), machine.ram_bytes_per_s);
  cpu.memcpy_bytes_per_s = std::min(cpu.memcpy_bytes_per_s, machine.ram_bytes_per_s / 2);
  return format_rate(machine.ram_bytes_per_s);
}

std::string empty_channels(Situation& trial, double factor, double /*ram_needed*/) {
  const double channels = trial.machine().ram_channels * factor;
  if (channels < 1 || trial.machine().unified()) return {};
  return fmt::format("RAM runs on only {:.0f} of {} channels, and reads {}", channels,
                     trial.machine().ram_channels, scale_ram(trial.built.machine, factor));
}

std::string change_ram_speed(Situation& trial, double factor, double /*ram_needed*/) {
  return fmt::format("RAM {}, and reads {}", factor < 1 ? "runs below its rated speed" : "is faster",
                     scale_ram(trial.built.machine, factor));
}

std::string take_ram(Situation& trial, double share, double ram_needed) {
  Capacity& ram = trial.built.machine.ram;
  const Bytes missing = std::llround(share * std::max(ram_needed - static_cast<double>(ram.runtime), 0.0));
  ram.other_programs = std::max<Bytes>(ram.other_programs, ram.total - std::llround(ram_needed)) + missing;
  if (trial.scenario.plan.host_memory == HostMemory::pageable)
    trial.scenario.plan.host_memory = HostMemory::swap;
  return fmt::format("Other programs leave RAM {} short, so data is swapped or read again from the disk",
                     format_size(missing));
}

std::string add_ram(Situation& trial, double factor, double /*ram_needed*/) {
  Capacity& ram = trial.built.machine.ram;
  ram.total = std::llround(factor * static_cast<double>(ram.total));
  return fmt::format("There is {} of RAM, so less comes from the disk", format_size(ram.total));
}

std::string drop_gpus(Situation& trial, double /*degree*/, double /*ram_needed*/) {
  if (trial.machine().gpus.empty() || trial.machine().device) return {};
  trial.built.machine.gpus.clear();
  return "The GPU is not used at all";
}

std::string take_gpu_memory(Situation& trial, double share, double /*ram_needed*/) {
  if (trial.machine().gpus.empty() || trial.machine().unified()) return {};
  Capacity& memory = trial.built.machine.gpus.front().memory;
  memory.other_programs += std::llround(share * static_cast<double>(memory.total - memory.other_programs));
  return fmt::format("Other programs hold {} of the GPU, so more is spilled",
                     format_size(memory.other_programs));
}

std::string page_gpu_memory(Situation& trial, double share, double /*ram_needed*/) {
  Machine& machine = trial.built.machine;
  if (machine.gpus.empty() || machine.os == Os::gnu_linux) return {};
  Accelerator& card = machine.gpus.front();
  card.gpu.memory_bytes_per_s =
      1 / ((1 - share) / card.gpu.memory_bytes_per_s + share / card.link.h2d_bytes_per_s);
  return fmt::format("The card is over-full, and the driver keeps {:.0f}% of its data in RAM", 100 * share);
}

std::string throttle_gpus(Situation& trial, double factor, double /*ram_needed*/) {
  if (trial.machine().gpus.empty()) return {};
  scale_rate(trial.built.machine, Resource::gpu_compute, factor);
  return fmt::format("A power or heat limit holds the GPU at {:.0f}% of its clock", 100 * factor);
}

std::string change_cpu(Situation& trial, double factor, double /*ram_needed*/) {
  scale_rate(trial.built.machine, Resource::cpu_compute, factor);
  if (factor > 1) return fmt::format("The CPU computes {:g} times as fast", factor);
  return fmt::format("Heat, power saving or other programs leave {:.0f}% of the CPU", 100 * factor);
}

std::string change_disk(Situation& trial, double factor, double /*ram_needed*/) {
  scale_rate(trial.built.machine, Resource::disk, factor);
  return "The disk reads " + format_rate(trial.machine().disk.read_bytes_per_s);
}

std::string deepen_context(Situation& trial, double tokens, double /*ram_needed*/) {
  if (trial.scenario.job.kind != JobKind::generate) return {};
  trial.scenario.job.depth += std::llround(tokens);
  return fmt::format("The context already held {} tokens",
                     format_number(static_cast<double>(trial.scenario.job.depth)));
}

/// The commonest first.
std::vector<Suspect> suspects() {
  return {
      {"ram_channels",
       {0.5, 0.25},
       empty_channels,
       "`sudo dmidecode -t memory` shows which slots are filled."},
      {"link",
       {0.5, 0.25, 0.125, 0.0625, 2},
       change_link,
       "Under load, run `nvidia-smi --query-gpu=pcie.link.gen.current,pcie.link.width.current "
       "--format=csv`."},
      {"ram_speed",
       {0.8, 0.65, 1.3, 2},
       change_ram_speed,
       "`sudo dmidecode -t memory` shows the configured speed, which is low without XMP or EXPO."},
      {"gpu_unused",
       {1},
       drop_gpus,
       "`nvidia-smi` should list the program; a build without CUDA is not listed."},
      {"swapping", {0.02, 0.1, 0.4}, take_ram, "`vmstat 1` shows reads under `si` or `bi` while it runs."},
      {"gpu_memory", {0.1, 0.25, 0.5}, take_gpu_memory, "`nvidia-smi` shows what is held before it starts."},
      {"gpu_paging", {0.02, 0.08, 0.25}, page_gpu_memory, "Task Manager shows shared GPU memory in use."},
      {"power_limit",
       {0.7, 0.5, 0.3},
       throttle_gpus,
       "`nvidia-smi -q -d PERFORMANCE` names what holds the clock down."},
      {"disk", {0.5, 0.15, 0.05, 2, 4}, change_disk, "`spillcast calibrate` measures it."},
      {"cpu", {0.6, 0.35, 0.15, 1.5, 2}, change_cpu, "`top` and `lscpu -e` show the load and the clocks."},
      {"context",
       {4096, 16384, 65536},
       deepen_context,
       "Measure again in a fresh conversation, or set job.depth."},
      {"ram_size", {2}, add_ram, "`free -h` shows the size."},
  };
}

/// Empty where the difference cannot be, or the job would then not run.
std::optional<Explanation> simulated(Situation trial, const Suspect& suspect, double degree,
                                     std::string_view key, double ram_needed) {
  const std::string description = suspect.apply(trial, degree, ram_needed);
  if (description.empty()) return {};
  try {
    const Forecast result = forecast(trial);
    if (!result.fits) return {};
    return Explanation{suspect.name, description, suspect.check,
                       find_figure(figures_of(trial, result), key, "").value};
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

std::vector<Explanation> explanations_for(const Situation& situation, const Forecast& forecast,
                                          std::string_view key, double measured) {
  constexpr std::size_t most_shown = 3;
  // A commoner cause stays ahead of the next unless that comes this much nearer, as a logarithm.
  constexpr double head_start = 0.015;
  const std::vector<Estimate> figures = figures_of(situation, forecast);
  const double ram_needed = find_figure(figures, "peak_ram_bytes", "").value;
  const auto gap = [&](double value) { return std::abs(std::log(value / measured)); };
  const double unexplained = gap(find_figure(figures, key, "").value);

  const std::vector<Suspect> all = suspects();
  std::vector<std::pair<double, Explanation>> ranked(all.size());
  for_each_index(all.size(), [&](std::size_t index) {
    double nearest = unexplained / 2;
    for (const double degree : all[index].degrees) {
      const std::optional<Explanation> found = simulated(situation, all[index], degree, key, ram_needed);
      if (!found || gap(found->value) >= nearest) continue;
      nearest = gap(found->value);
      ranked[index] = {nearest + head_start * static_cast<double>(index), *found};
    }
  });
  std::ranges::stable_sort(ranked, {}, &std::pair<double, Explanation>::first);
  std::vector<Explanation> likeliest;
  for (auto& [rank, explanation] : ranked) {
    if (!explanation.name.empty() && likeliest.size() < most_shown)
      likeliest.push_back(std::move(explanation));
  }
  return likeliest;
}

}  // namespace spillcast
