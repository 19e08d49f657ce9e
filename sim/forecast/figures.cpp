#include "sim/forecast/figures.hpp"

#include <algorithm>

#include "sim/schedule/footprint.hpp"

namespace spillcast {
namespace {

/// How far the time spent on each resource could be off, from the scatter of published kernel, link, RAM,
/// disk and launch measurements about the model.
constexpr ResourceSeconds scatter{{0.25, 0.15, 0.08, 0.2, 0.5, 0.2, 0.5}};
/// Added where a default stands in for the rate: one hardware generation either way.
constexpr double default_scatter = 0.5;

std::optional<Resource> resource_of(Aspect aspect) {
  switch (aspect) {
    case Aspect::link: return Resource::link;
    case Aspect::ram_rate: return Resource::ram;
    case Aspect::cpu: return Resource::cpu_compute;
    case Aspect::disk_read: return Resource::disk;
    default: return {};
  }
}

double spread_of(const Account& account, const Situation& situation) {
  ResourceSeconds errors = scatter;
  for (const MachineDefault& taken : situation.built.defaults) {
    const std::optional<Resource> resource = resource_of(taken.aspect);
    // A card's own link is nearly always the one it has.
    if (resource && resource != Resource::link) errors[*resource] = scatter[*resource] + default_scatter;
  }
  double error = 0;
  for (std::size_t index = 0; index < resource_count; ++index) {
    error += errors.values[index] * account.critical.values[index];
  }
  return 1 + error / account.seconds;
}

Estimate time_figure(std::string_view key, double seconds, double spread) {
  return {key, seconds, seconds / spread, seconds * spread};
}

Estimate rate_figure(std::string_view key, std::int64_t per_sequence, const Job& job, const Estimate& time) {
  const double amount = static_cast<double>(per_sequence) * static_cast<double>(job.batch);
  return {key, amount / time.value, amount / time.high, amount / time.low};
}

Estimate peak_figure(std::string_view key, const Capacity& capacity, const Footprint& held) {
  const auto bytes = static_cast<double>(held.total() + (capacity.budget ? 0 : capacity.runtime));
  return {key, bytes, bytes, bytes};
}

bool holds_homes(const Schedule& schedule, Tier tier) {
  return std::ranges::any_of(schedule.buffers, [&](const Buffer& buffer) {
    return buffer.use == BufferUse::home && schedule.memories[buffer.memory].tier == tier;
  });
}

}  // namespace

std::vector<Estimate> speed_figures(const Job& job, const Schedule& schedule, std::span<const double> seconds,
                                    std::span<const double> spreads) {
  std::vector<Estimate> figures{{"total_s"}};
  for (std::size_t index = 0; index < seconds.size(); ++index) {
    const Phase& phase = schedule.phases[index];
    const Estimate time = time_figure("first_token_s", seconds[index], spreads[index]);
    figures[0] = {"total_s", figures[0].value + time.value, figures[0].low + time.low,
                  figures[0].high + time.high};
    if (phase.name == "prefill") {
      figures.push_back(time);
      figures.push_back(rate_figure("prefill_tokens_per_s", phase.tokens, job, time));
    } else if (phase.name == "decode") {
      figures.push_back(rate_figure("decode_tokens_per_s", phase.iterations, job, time));
    }
  }
  const Estimate total = figures[0];
  figures.push_back(
      rate_figure("tokens_per_s", job.kind == JobKind::generate ? job.output : job.sequence, job, total));
  figures.push_back(rate_figure("samples_per_s", 1, job, total));
  return figures;
}

std::vector<Estimate> figures_of(const Situation& situation, const Forecast& forecast) {
  const Machine& machine = situation.machine();
  std::vector<Estimate> figures;
  if (forecast.fits) {
    std::vector<double> seconds;
    std::vector<double> spreads;
    for (const PhaseTiming& timing : forecast.timings) {
      seconds.push_back(timing.total.seconds);
      spreads.push_back(spread_of(timing.total, situation));
    }
    figures = speed_figures(situation.scenario.job, forecast.schedule, seconds, spreads);
    Account loading{.seconds = 1};
    loading.critical[Resource::disk] = 1;
    figures.push_back(
        time_figure("load_s", load_seconds(forecast.schedule, machine), spread_of(loading, situation)));
  }
  const std::vector<Footprint> held = footprints(forecast.schedule);
  const bool own_memory = forecast.schedule.memories.front().tier == Tier::gpu;
  const Estimate ram = peak_figure("peak_ram_bytes", machine.ram, held[own_memory ? 1 : 0]);
  if (own_memory) {
    figures.push_back(peak_figure("peak_gpu_bytes", machine.gpus.front().memory, held[0]));
  } else {
    const double shared = machine.unified() ? ram.value : 0;
    figures.push_back({"peak_gpu_bytes", shared, shared, shared});
  }
  figures.push_back(ram);
  return figures;
}

Resource bottleneck_of(const Account& account) {
  return static_cast<Resource>(std::ranges::max_element(account.critical.values) -
                               account.critical.values.begin());
}

bool mattered(Aspect aspect, const Situation& situation, const Forecast& forecast) {
  constexpr double notable_share = 0.05;
  const Account total = forecast.total();
  const bool uses_disk = holds_homes(forecast.schedule, Tier::disk) || total.meters[Meter::disk_read] > 0;
  switch (aspect) {
    case Aspect::gpu:
    case Aspect::gpu_size: return true;
    case Aspect::ram_size: return !forecast.fits || uses_disk || holds_homes(forecast.schedule, Tier::ram);
    case Aspect::pin_limit:
      return situation.machine().os != Os::gnu_linux && holds_homes(forecast.schedule, Tier::ram);
    case Aspect::disk_write:
      return total.meters[Meter::disk_write] > notable_share * total.meters[Meter::disk_read];
    case Aspect::cpu: return total.meters[Meter::cpu_flops] > 0;
    default: return total.critical[*resource_of(aspect)] > notable_share * total.seconds;
  }
}

}  // namespace spillcast
