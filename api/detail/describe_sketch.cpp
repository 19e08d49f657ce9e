#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "api/detail/describe.hpp"
#include "sim/schedule/ranks.hpp"

namespace spillcast {
namespace {

constexpr int sketched_layers = 4;

std::string_view lane_name(StreamKind kind) {
  return name_list("GPU", "CPU", "to GPU", "from GPU", "disk read", "disk write", "GPU to GPU", "host",
                   "network")[static_cast<std::size_t>(kind)];
}

bool is_pipeline(const Schedule& schedule) {
  return stages_in(schedule) > 1 && !schedule.execution.one_issuer;
}

/// For each stream, its lane in the sketch, or -1. The first stages of a pipeline each compute on their own.
std::vector<std::int32_t> add_lanes(const Schedule& schedule, StepSketch& sketch) {
  constexpr std::int32_t most_stages = 4;
  std::vector<std::int32_t> lanes(schedule.streams.size(), -1);
  for (std::size_t number = 0; number < names_of(StreamKind{}).size(); ++number) {
    for (std::size_t id = 0; id < lanes.size(); ++id) {
      const Stream& stream = schedule.streams[id];
      if (stream.kind != static_cast<StreamKind>(number)) continue;
      if (is_pipeline(schedule) && stream.device >= most_stages) continue;
      const bool own_lane =
          is_pipeline(schedule) && computes(stream.kind) && (on_gpu(stream.kind) || hosts_in(schedule) > 1);
      const std::string name =
          own_lane ? owner_name(schedule, {on_gpu(stream.kind) ? Tier::gpu : Tier::ram, stream.device})
                   : std::string(lane_name(stream.kind));
      lanes[id] = static_cast<std::int32_t>(std::ranges::find(sketch.lanes, name, &StepSketch::Lane::name) -
                                            sketch.lanes.begin());
      if (lanes[id] == std::ssize(sketch.lanes)) sketch.lanes.push_back({name});
    }
  }
  return lanes;
}

}  // namespace

StepSketch sketch_of(const Forecast& forecast) {
  const Schedule& schedule = forecast.schedule;
  const std::size_t index = longest_phase(forecast);
  const Phase& phase = schedule.phases[index];
  const std::vector<StepRecord>& records = forecast.timings[index].typical;
  const auto kind_of = [&](const StepRecord& record) {
    return schedule.streams[phase.steps[record.step].stream].kind;
  };
  const auto layer_of = [&](const StepRecord& record) {
    return schedule.operation_of(phase.steps[record.step]).layer;
  };

  // Layers from the middle show the steady state, unless the work moves between processors along the way.
  const int blocks = schedule.graph->blocks;
  const auto computes_on = [&](StreamKind kind, int layer) {
    return std::ranges::any_of(
        records, [&](const auto& record) { return kind_of(record) == kind && layer_of(record) == layer; });
  };
  const auto seconds_of = [&](int layer) {
    double seconds = 0;
    for (const StepRecord& record : records)
      seconds += layer_of(record) == layer ? record.end - record.start : 0;
    return seconds;
  };
  // An engine may offload the layers at one end alone.
  constexpr double unlike = 4;
  const auto [quicker, slower] = std::minmax({seconds_of(1), seconds_of(blocks)});
  const bool whole = schedule.training || blocks <= sketched_layers || is_pipeline(schedule) ||
                     computes_on(StreamKind::cpu, 1) != computes_on(StreamKind::cpu, blocks) ||
                     (schedule.execution.one_issuer && slower > unlike * quicker);
  const int first = whole ? 0 : (blocks - sketched_layers) / 2 + 1;
  const int last = whole ? blocks + 1 : first + sketched_layers - 1;
  double start = whole ? HUGE_VAL : 0;
  double end = 0;
  for (const StepRecord& record : records) {
    if ((!computes(kind_of(record)) && !schedule.training) || layer_of(record) > last) continue;
    end = std::max(end, record.end);
    if (whole) start = std::min(start, record.start);
    if (layer_of(record) < first) start = std::max(start, record.end);
  }

  const std::string pass = phase.name == "train"    ? "one forward and backward pass"
                           : phase.name == "update" ? "the update"
                           : phase.iterations == 1  ? "the " + phase.name + " pass"
                           : phase.name == "decode" ? "one decode step"
                                                    : "one " + phase.name + " pass";
  StepSketch sketch{whole ? pass : fmt::format("layers {} to {} of {}, in {}", first, last, blocks, pass),
                    end - start};
  const std::vector<std::int32_t> lanes = add_lanes(schedule, sketch);
  for (const StepRecord& record : records) {
    const std::int32_t lane = lanes[phase.steps[record.step].stream];
    const bool collates =
        phase.steps[record.step].kind == StepKind::feed && schedule.training->dataset_tier != Tier::disk;
    if (lane < 0 || collates || record.end <= start || record.start >= end) continue;
    sketch.lanes[lane].busy.push_back(
        {std::max(record.start, start) - start, std::min(record.end, end) - start, layer_of(record)});
  }
  std::erase_if(sketch.lanes, [](const StepSketch::Lane& lane) { return lane.busy.empty(); });
  for (StepSketch::Lane& lane : sketch.lanes) std::ranges::sort(lane.busy, {}, &StepSketch::Busy::start);
  return sketch;
}

}  // namespace spillcast
