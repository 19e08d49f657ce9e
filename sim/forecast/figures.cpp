#include "sim/forecast/figures.hpp"

#include <algorithm>
#include <cmath>

#include "sim/forecast/saved_activations.hpp"
#include "sim/schedule/footprint.hpp"
#include "sim/schedule/ranks.hpp"

namespace spillcast {
namespace {

std::optional<Resource> resource_of(Aspect aspect) {
  switch (aspect) {
    case Aspect::link: return Resource::link;
    case Aspect::ram_rate: return Resource::ram;
    case Aspect::cpu: return Resource::cpu_compute;
    case Aspect::disk_read: return Resource::disk;
    case Aspect::network: return Resource::network;
    default: return {};
  }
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

void widen_peaks(std::vector<Estimate>& figures, double spread) {
  for (Estimate& figure : figures) {
    if (figure.key.starts_with("peak_")) figure = time_figure(figure.key, figure.value, spread);
  }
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
  Estimate time{"first_token_s"};
  for (std::size_t index = 0; index < seconds.size(); ++index) {
    const Phase& phase = schedule.phases[index];
    const Estimate part = time_figure("", seconds[index], spreads[index]);
    for (Estimate* sum : {figures.data(), &time}) {
      *sum = {sum->key, sum->value + part.value, sum->low + part.low, sum->high + part.high};
    }
    if (index + 1 < seconds.size() && schedule.phases[index + 1].name == phase.name) continue;
    if (phase.name == "prefill") {
      const auto rounds = static_cast<double>(schedule.execution.rounds);
      figures.push_back({time.key, time.value / rounds, time.low / rounds, time.high / rounds});
      figures.push_back(rate_figure("prefill_tokens_per_s", job.prompt, job, time));
    } else if (phase.name == "decode") {
      figures.push_back(rate_figure("decode_tokens_per_s", job.output - (job.prompt > 0 ? 1 : 0), job, time));
    }
    time = {time.key};
  }
  const Estimate total = figures[0];
  if (job.kind == JobKind::generate || job.sequence > 0) {
    figures.push_back(
        rate_figure("tokens_per_s", job.kind == JobKind::generate ? job.output : job.sequence, job, total));
  }
  figures.push_back(rate_figure("samples_per_s", 1, job, total));
  return figures;
}

std::vector<Estimate> figures_of(const Situation& situation, const Forecast& forecast,
                                 const Scatter& scatter) {
  const Machine& machine = situation.machine();
  std::vector<Estimate> figures;
  if (forecast.fits) {
    std::vector<double> seconds;
    std::vector<double> spreads;
    for (const PhaseTiming& timing : forecast.timings) {
      seconds.push_back(timing.total.seconds);
      spreads.push_back(spread_of(timing.total, situation, scatter));
    }
    figures = speed_figures(situation.scenario.job, forecast.schedule, seconds, spreads);
    Account loading{.seconds = 1};
    loading.critical[Resource::disk] = 1;
    figures.push_back(time_figure("load_s", load_seconds(forecast.schedule, machine),
                                  spread_of(loading, situation, scatter)));
  }
  const std::vector<Footprint> held = footprints(forecast.schedule);
  Estimate gpu{"peak_gpu_bytes"};
  Estimate ram{"peak_ram_bytes"};
  for (std::size_t id = 0; id < held.size(); ++id) {
    const Memory& memory = forecast.schedule.memories[id];
    if (memory.tier == Tier::disk) continue;
    Estimate& fullest = memory.tier == Tier::gpu ? gpu : ram;
    const Estimate peak = peak_figure(fullest.key, capacity_of(forecast.schedule, machine, memory), held[id]);
    if (peak.value > fullest.value) fullest = peak;
  }
  if (machine.unified()) gpu = {gpu.key, ram.value, ram.value, ram.value};
  figures.push_back(gpu);
  figures.push_back(ram);
  if (forecast.schedule.training) {
    const SavedActivations saved = saved_activations_of(forecast.schedule);
    const auto bytes = static_cast<double>(saved.kept + saved.offloaded);
    figures.push_back({"activation_bytes", bytes, bytes, bytes});
  }
  // The executor's buffers are exact, but an engine's or a trainer's allocator is only modelled.
  if (!engine_name(situation.scenario).empty() || (forecast.schedule.training && !machine.device))
    widen_peaks(figures, std::exp(scatter.memory));
  return figures;
}

const Estimate& find_figure(const std::vector<Estimate>& figures, std::string_view key,
                            const std::string& where) {
  std::vector<std::string> keys;
  for (const Estimate& figure : figures) {
    if (figure.key == key) return figure;
    keys.emplace_back(figure.key);
  }
  throw bad_input(where, "this job has no figure " + in_quotes(key), "Use one of: " + join(keys, ", ") + ".");
}

Account account_behind(std::string_view key, const Forecast& forecast) {
  const bool of_prefill = key.starts_with("prefill") || key == "first_token_s";
  if (!of_prefill && !key.starts_with("decode")) return forecast.total();
  Account sum;
  for (std::size_t index = 0; index < forecast.timings.size(); ++index) {
    if (forecast.schedule.phases[index].name == (of_prefill ? "prefill" : "decode"))
      sum.add(forecast.timings[index].total);
  }
  return sum;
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
