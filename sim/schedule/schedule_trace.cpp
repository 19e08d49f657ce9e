#include "sim/schedule/schedule_trace.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

#include "sim/schedule/backing.hpp"
#include "sim/schedule/footprint.hpp"
#include "sim/schedule/ranks.hpp"

namespace spillcast {
namespace {

Lane lane_of(const Stream& stream, const Schedule& schedule, const Machine& machine) {
  const bool on_card = on_gpu(stream.kind);
  const Accelerator* card = on_card ? &card_of(schedule.execution, machine, stream.device) : nullptr;
  const std::string owner = owner_name(schedule, {on_card ? Tier::gpu : Tier::ram, stream.device});
  switch (stream.kind) {
    case StreamKind::gpu:
      return {stream.name, owner, LaneKind::compute, card->gpu.memory_bytes_per_s, card->gpu.fp16_flops};
    case StreamKind::load: return {stream.name, owner, LaneKind::copy_to_device, card->link.h2d_bytes_per_s};
    case StreamKind::store: return {stream.name, owner, LaneKind::copy_to_host, card->link.d2h_bytes_per_s};
    case StreamKind::peer: return {stream.name, owner, LaneKind::copy_to_device, card->peer_bytes_per_s};
    case StreamKind::network:
      return {stream.name, owner, LaneKind::copy_to_host, machine.network_bytes_per_s};
    case StreamKind::host: return {stream.name, owner, LaneKind::host_thread};
    case StreamKind::cpu: return {stream.name, owner, LaneKind::cpu_compute, machine.cpu.read_bytes_per_s};
    case StreamKind::read: return {stream.name, owner, LaneKind::disk_read, machine.disk.read_bytes_per_s};
    case StreamKind::write: return {stream.name, owner, LaneKind::disk_write, machine.disk.write_bytes_per_s};
  }
  return {};
}

/// Lanes follow the data outward from each GPU in turn, whatever order the streams were made in.
std::vector<LaneId> add_lanes(Trace& trace, const Schedule& schedule, const Machine& machine) {
  constexpr std::array kinds{StreamKind::gpu,     StreamKind::load, StreamKind::store,
                             StreamKind::peer,    StreamKind::host, StreamKind::cpu,
                             StreamKind::network, StreamKind::read, StreamKind::write};
  std::vector<StreamId> order(schedule.streams.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](StreamId id) {
    const Stream& stream = schedule.streams[id];
    return std::tuple(host_of(schedule.execution, stream), !on_gpu(stream.kind), stream.device,
                      std::ranges::find(kinds, stream.kind), -id);
  });
  std::vector<LaneId> lanes(order.size());
  for (const StreamId id : order)
    lanes[id] = trace.add_lane(lane_of(schedule.streams[id], schedule, machine));
  return lanes;
}

/// What a step moves, or for a computation what it mostly reads.
Role role_of(const Schedule& schedule, const Phase& phase, const Step& step) {
  const Operation& operation = schedule.operation_of(step);
  if (step.kind == StepKind::host) return Role::other;
  if (step.kind == StepKind::feed) return Role::input;
  if (step.kind == StepKind::compute && schedule.training) {
    if (operation.duty == Duty::update) return Role::optimizer;
    if (operation.duty == Duty::recompute) return Role::activation;
    return operation.duty == Duty::forward ? Role::weight : Role::gradient;
  }
  if (step.kind != StepKind::compute) return schedule.graph->tensors[phase.reads(step)[0].tensor].role;
  if (operation.kind == OperationKind::attention) return Role::kv;
  const bool multiplies =
      operation.kind == OperationKind::matmul || operation.kind == OperationKind::expert_matmul;
  return multiplies ? schedule.graph->tensors[operation.weight].role : Role::activation;
}

/// The host memory that a copy to or from a GPU uses, or that a kernel reads where it lies.
HostPages pages_of(const Schedule& schedule, const Phase& phase, const Step& step) {
  const StreamKind stream = schedule.streams[step.stream].kind;
  if (!on_gpu(stream) || stream == StreamKind::peer) return HostPages::unknown;
  for (const Range& range : stream == StreamKind::store ? phase.writes(step) : phase.reads(step)) {
    const HostMemory backing = schedule.buffers[range.buffer].backing;
    if (backing == HostMemory::managed) return HostPages::managed;
    if (stream == StreamKind::gpu && !read_in_place(backing)) continue;
    if (backing == HostMemory::pageable) return HostPages::pageable;
    return is_pinned(backing) ? HostPages::pinned : HostPages::unknown;
  }
  return HostPages::unknown;
}

/// Scratch space and windows are in use from the start of a write to the end of the last read.
void add_memory_curves(Trace& trace, const Schedule& schedule, std::span<const StepRecord> steps) {
  struct Change {
    Nanoseconds time;
    Bytes bytes;
  };
  std::vector<std::vector<Change>> changes(schedule.memories.size());
  // The index of the change that ends the latest use of each place.
  std::map<std::pair<BufferId, Bytes>, std::pair<std::size_t, Range>> releases;
  for (SpanId span = 0; span < std::ssize(steps); ++span) {
    const Phase& phase = schedule.phases[steps[span].phase];
    const Step& step = phase.steps[steps[span].step];
    for (std::size_t index = 0; index < std::size_t{step.read_count} + step.write_count; ++index) {
      const Range& range = phase.ranges[step.first_range + index];
      const Buffer& buffer = schedule.buffers[range.buffer];
      if (buffer.use == BufferUse::home) continue;
      std::vector<Change>& curve = changes[buffer.memory];
      auto& [release, content] = releases[{range.buffer, range.offset}];
      const bool updates =
          content == range ? index < step.read_count || step.tile.first_row > 0 ||
                                 std::ranges::count(phase.reads(step), range) > 0
                           : index >= step.read_count && std::ranges::count(phase.reads(step), content) > 0;
      if (!updates) {
        curve.push_back({trace.start(span), range.bytes});
        curve.push_back({trace.end(span), -range.bytes});
        release = curve.size() - 1;
      }
      content = range;
      curve[release].time = std::max(curve[release].time, trace.end(span));
    }
  }
  const std::vector<Footprint> held = footprints(schedule);
  for (std::size_t id = 0; id < changes.size(); ++id) {
    const Memory& memory = schedule.memories[id];
    if (memory.tier == Tier::disk || held[id].total() == 0) continue;
    Bytes in_use = held[id].total();
    for (const Buffer& buffer : schedule.buffers) {
      const bool comes_and_goes = buffer.use == BufferUse::scratch || buffer.use == BufferUse::window;
      if (buffer.memory == static_cast<MemoryId>(id) && comes_and_goes) in_use -= buffer.bytes;
    }
    const bool gpu = memory.tier == Tier::gpu;
    const std::string owner = owner_name(schedule, {memory.tier, memory.device});
    const CounterId counter = trace.add_counter({gpu                      ? owner + " memory"
                                                 : hosts_in(schedule) > 1 ? owner + " RAM"
                                                                          : "RAM",
                                                 owner, static_cast<double>(memory.capacity.value_or(0))});
    trace.add_sample(counter, 0, static_cast<double>(in_use));
    std::ranges::stable_sort(changes[id], {}, &Change::time);
    for (const Change& change : changes[id]) {
      trace.add_sample(counter, change.time, static_cast<double>(in_use += change.bytes));
    }
  }
}

}  // namespace

Trace trace_of(const Schedule& schedule, const Machine& machine, std::span<const StepRecord> steps) {
  Trace trace;
  trace.reserve(steps.size());
  const std::vector<LaneId> lanes = add_lanes(trace, schedule, machine);
  // The span of each step of the phase in the last two iterations, by the iteration's parity.
  std::array<std::vector<SpanId>, 2> spans;
  std::vector<std::string> names;
  std::int32_t current_phase = -1;
  // Neighbours of one name count their iterations together, so that ids stay unique.
  std::int64_t earlier = 0;
  // A phase waits for the one before, so the first step of each stream follows the span that ended last.
  SpanId ended_last = no_span;
  std::vector<SpanId> barriers;
  for (const StepRecord& record : steps) {
    const Phase& phase = schedule.phases[record.phase];
    if (std::exchange(current_phase, record.phase) != record.phase) {
      spans.fill(std::vector<SpanId>(phase.steps.size(), no_span));
      barriers.assign(lanes.size(), ended_last);
      const Phase* before = record.phase > 0 ? &phase - 1 : nullptr;
      earlier = before != nullptr && before->name == phase.name ? earlier + before->iterations : 0;
      names.clear();
      for (const Step& step : phase.steps) names.push_back(step_name(schedule, phase, step));
    }
    const Step& step = phase.steps[record.step];
    const Operation& operation = schedule.operation_of(step);
    const Nanoseconds start = to_nanoseconds(record.start);
    const SpanId span = trace.add_span(
        {.start = start,
         .duration = to_nanoseconds(record.end) - start,
         .lane = lanes[step.stream],
         .name = names[record.step],
         .role = role_of(schedule, phase, step),
         .bytes = std::llround(record.bytes),
         .flops = record.flops,
         .category = step.kind == StepKind::compute ? name_of(operation.kind) : name_of(step.kind),
         .step = TraceStep{phase.name, static_cast<std::int32_t>(earlier + record.iteration), operation.layer,
                           names[record.step], step.slice},
         .pages = pages_of(schedule, phase, step)});
    for (const Wait& wait : step.waits) {
      if (wait.iterations_back > record.iteration) continue;
      trace.add_flow(spans[(record.iteration - wait.iterations_back) % 2][wait.step], span);
    }
    spans[record.iteration % 2][record.step] = span;
    trace.add_flow(std::exchange(barriers[step.stream], no_span), span);
    if (ended_last == no_span || trace.end(span) >= trace.end(ended_last)) ended_last = span;
  }
  add_memory_curves(trace, schedule, steps);
  return trace;
}

}  // namespace spillcast
