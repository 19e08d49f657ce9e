#include "sim/forecast/plan_forecast.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/policies/layout.hpp"
#include "sim/policies/margin.hpp"
#include "sim/policies/split/split.hpp"
#include "sim/schedule/footprint.hpp"

namespace spillcast {
namespace {

/// The most slices into which a batch is cut unasked. The steps to simulate grow with them.
constexpr std::int64_t most_waves = 64;

bool uses_stream(const Schedule& schedule, StreamKind kind) {
  return std::ranges::find(schedule.streams, kind, &Stream::kind) != schedule.streams.end();
}

bool has_backing(const Schedule& schedule, HostMemory backing) {
  return std::ranges::find(schedule.buffers, backing, &Buffer::backing) != schedule.buffers.end();
}

bool spills(const Schedule& schedule) {
  return std::ranges::any_of(schedule.buffers, [&](const Buffer& buffer) {
    return buffer.use == BufferUse::home &&
           schedule.memories[buffer.memory].tier != schedule.memories[0].tier;
  });
}

bool has_paged_weights(const Schedule& schedule) {
  return std::ranges::any_of(schedule.buffers, [](const Buffer& buffer) {
    return buffer.role != Role::kv &&
           (pages_to_disk(buffer.backing) || buffer.backing == HostMemory::managed);
  });
}

Bytes bytes_short(const Schedule& schedule) {
  const std::vector<Footprint> held = footprints(schedule);
  Bytes most = 0;
  for (std::size_t id = 0; id < held.size(); ++id)
    most = std::max(most, shortfall(schedule.memories[id], held[id]));
  return most;
}

bool faster(const Forecast& a, const Forecast& b) {
  return a.fits && (!b.fits || a.total().seconds < b.total().seconds);
}

class PlanForecaster {
 public:
  /// Unless `timed`, nothing is simulated, and the first choice that fits is taken.
  PlanForecaster(const Situation& situation, bool timed)
      : situation_(situation), machine_(situation.machine()), plan_(situation.scenario.plan), timed_(timed) {}

  Forecast run() const {
    const PlanRequest whole = plan_request_of(situation_);
    if (machine_.gpus.size() <= 1 && machine_.nodes == 1 && !plan_.replicas) return on_best_side(whole);
    const std::vector<Split> splits = splits_to_try(whole);
    Forecast best;
    const Split* chosen = nullptr;
    for (const Split& split : splits) {
      Forecast other = on_slowest_card(whole, split);
      if (chosen == nullptr || is_better(other, best)) {
        best = std::move(other);
        chosen = &split;
      }
      if (is_enough(best)) break;
    }
    note_split(*chosen, splits.size(), best);
    return best;
  }

 private:
  bool is_enough(const Forecast& result) const { return result.fits && !timed_; }

  Forecast as_asked(const PlanRequest& request) const {
    PlannedSchedule planned = schedule_plan(request);
    if (!timed_) return {.fits = fits(planned.schedule)};
    planned.schedule.execution.tf32 = request.job.precision == JobPrecision::tf32 && !machine_.device;
    Forecast result = forecast(situation_, std::move(planned.schedule));
    if (planned.prefetch_reduced && result.fits) {
      result.assumptions.emplace_back(
          "Memory is short, so less than a layer is fetched ahead (plan.prefetch).");
    }
    if (result.fits && is_pinned(plan_.host_memory) && has_backing(result.schedule, HostMemory::pageable)) {
      result.warnings.push_back(
          fmt::format("the system pins at most {}, so the rest is copied from pageable memory",
                      format_size(machine_.pin_limit)));
    }
    return result;
  }

  Forecast on_best_side(const PlanRequest& request) const {
    Forecast best = as_asked(request);
    if (plan_.spilled_compute != ComputeSide::automatic || machine_.gpus.empty() || is_enough(best))
      return best;
    if (timed_ && !uses_stream(best.schedule, StreamKind::load) &&
        !uses_stream(best.schedule, StreamKind::read) && plan_.host_memory == HostMemory::pinned) {
      return best;
    }
    std::string_view choice = "streamed to the GPU";
    const auto consider = [&](bool cpu_prefill, bool cpu_decode, std::string_view description) {
      PlanRequest changed = request;
      changed.cpu_prefill = cpu_prefill;
      changed.cpu_decode = cpu_decode;
      Forecast other = as_asked(changed);
      if (!faster(other, best)) return;
      best = std::move(other);
      choice = description;
    };
    consider(true, true, "computed on the CPU");
    if (best.schedule.phases.size() > 1) {
      consider(false, true, "streamed to the GPU for the prompt and computed on the CPU for decoding");
      consider(true, false, "computed on the CPU for the prompt and streamed to the GPU for decoding");
    }
    best.assumptions.push_back(
        fmt::format("Spilled weights are {}, which is fastest (plan.spilled_compute).", choice));
    return best;
  }

  // Waves always gain where nothing spills. Otherwise each streams the weights again, so fewer may be better.
  Forecast in_best_waves(const PlanRequest& request) const {
    const std::int64_t batch = request.job.batch;
    const std::int64_t slice =
        plan_.slice.value_or(ceil_div(batch, std::min<std::int64_t>(request.stages, most_waves)));
    const std::int64_t slices = ceil_div(batch, slice);
    if (request.stages == 1 || slices == 1 || plan_.prefetch == 0) return on_best_side(request);
    const auto in_waves_of = [&](std::int64_t wave_slices) {
      PlanRequest waves = request;
      waves.plan.slice = slice;
      waves.wave_slices = static_cast<std::int32_t>(wave_slices);
      Forecast result = on_best_side(waves);
      result.assumptions.push_back(
          fmt::format("The batch flows through the pipeline in {} waves of {} (plan.slice).",
                      ceil_div(slices, wave_slices), slice * wave_slices));
      return result;
    };
    Forecast best = in_waves_of(1);
    if (best.fits && (!timed_ || !spills(best.schedule))) return best;
    // Page faults are counted once for each pass, which would flatter waves.
    if (best.fits && has_paged_weights(best.schedule)) return on_best_side(request);
    const auto consider = [&](Forecast other) {
      if (is_better(other, best)) best = std::move(other);
    };
    if (slices > request.stages) consider(in_waves_of(ceil_div(slices, request.stages)));
    consider(on_best_side(request));
    return best;
  }

  // Ranks take equal parts, so in a mixed box all wait for the slowest.
  Forecast on_slowest_card(const PlanRequest& whole, const Split& split) const {
    const std::vector<std::int32_t> cards = unlike_cards(machine_, split);
    Forecast worst;
    for (const std::int32_t card : cards) {
      Forecast other = in_best_waves(rank_request(whole, split, card));
      if (card == 0 || is_better(worst, other)) worst = std::move(other);
    }
    if (cards.size() > 1) {
      const std::int32_t card = worst.schedule.execution.first_card;
      worst.assumptions.push_back(
          fmt::format("Every GPU takes an equal part, so GPU {}, the {}, sets the {}.", card,
                      machine_.gpus[card].gpu.name, worst.fits ? "pace" : "limit"));
    }
    return worst;
  }

  void note_split(const Split& split, std::size_t tried, Forecast& result) const {
    const char* keys = machine_.nodes > 1 ? "plan.split, plan.node_split, plan.replicas" : "plan.split";
    if (const std::string how = describe(split, machine_); !how.empty()) {
      const std::string why = tried > 1 && result.fits ? fmt::format(", the fastest of {} ways", tried) : "";
      result.assumptions.insert(result.assumptions.begin(),
                                fmt::format("The job is split {}{} ({}).", how, why, keys));
    }
    const std::int64_t used = std::int64_t{split.gpus} * split.machines * split.replicas;
    const std::int64_t there = std::max<std::int64_t>(1, std::ssize(machine_.gpus)) * machine_.nodes;
    if (used == there) return;
    result.assumptions.push_back(
        fmt::format("Only {} of the {} {} work: the split has no sequence, layer or head for the rest.", used,
                    there, machine_.gpus.empty() ? "machines" : "GPUs"));
  }

  const Situation& situation_;
  const Machine& machine_;
  const Plan& plan_;
  bool timed_;
};

}  // namespace

bool is_better(const Forecast& a, const Forecast& b) {
  return a.fits || b.fits ? faster(a, b) : bytes_short(a.schedule) < bytes_short(b.schedule);
}

PlanRequest plan_request_of(const Situation& situation) {
  const Plan& plan = situation.scenario.plan;
  const bool on_cpu = plan.spilled_compute == ComputeSide::cpu;
  return {{situation.model, &situation.model->graph},
          less_margin(situation.machine(), plan),
          situation.scenario.job,
          plan,
          on_cpu,
          on_cpu};
}

Forecast forecast_plan(const Situation& situation) {
  return PlanForecaster(situation, true).run();
}

bool plan_fits(const Situation& situation) {
  return PlanForecaster(situation, false).run().fits;
}

}  // namespace spillcast
