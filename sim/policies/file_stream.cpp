#include "sim/policies/file_stream.hpp"

#include "sim/policies/mover.hpp"

namespace spillcast {
namespace {

enum : TensorId { file, placeholder };

Graph graph_of(const FileStream& stream) {
  return {.tensors = {{.name = "file",
                       .role = Role::weight,
                       .per = Rows::fixed,
                       .columns = stream.chunk_bytes,
                       .rows = stream.chunks,
                       .bytes = checked_product(stream.chunks, stream.chunk_bytes)},
                      {.name = "result", .columns = 1}},
          .operations = {{.name = "kernel",
                          .kind = OperationKind::custom,
                          .outputs = {{placeholder, 0, 1}},
                          .weight = file}}};
}

}  // namespace

Schedule schedule_file_stream(const FileStream& stream, const Machine& machine) {
  Schedule schedule{std::make_shared<const Graph>(graph_of(stream))};
  const Workload work{.loops = {{"stream", stream.passes}}};
  Layout layout(schedule, machine, work, place_each(*schedule.graph, work.batch, [](TensorId, std::int32_t) {
                  return Home{{Tier::disk}};
                }));
  PhaseDraft draft(schedule, work.loops.front());
  Mover mover(schedule, layout, draft);
  const Place near{first_tier(machine)};
  const Range result = draft.lease(layout.scratch(near), {.tensor = placeholder, .bytes = range_alignment});
  for (std::int32_t chunk = 0; chunk < stream.chunks; ++chunk) {
    Range part = layout.home(file);
    part.offset = part.first = chunk * stream.chunk_bytes;
    part.bytes = stream.chunk_bytes;
    Step step{.tile = {chunk, 1}};
    const Range arrived = mover.bring(part, near, step);
    step.stream = layout.stream(machine.gpus.empty() ? StreamKind::cpu : StreamKind::gpu);
    draft.add(std::move(step), {&arrived, 1}, {&result, 1});
  }
  for (const Place place : {near, Place{Tier::ram}}) {
    const BufferId window = layout.window(place, Role::weight);
    const Bytes slot = round_up(stream.chunk_bytes + schedule.buffers[window].margin, disk_block);
    draft.set_ring(window, (stream.prefetch + 1) * slot);
  }
  draft.finish(stream.prefetch == 0);
  return schedule;
}

}  // namespace spillcast
