#include "sim/schedule/draft.hpp"

#include <algorithm>
#include <utility>

#include "sim/schedule/ordering.hpp"
#include "sim/schedule/pack_leases.hpp"

namespace spillcast {
namespace {

bool includes(Await awaited, StreamKind kind) {
  switch (awaited) {
    case Await::nothing: return false;
    case Await::compute: return computes(kind);
    case Await::loads: return kind == StreamKind::load || kind == StreamKind::peer;
    case Await::disk: return kind == StreamKind::read || kind == StreamKind::write;
    case Await::transfers: return !computes(kind);
    case Await::everything: break;
  }
  return true;
}

}  // namespace

PhaseDraft::PhaseDraft(Schedule& schedule, const Loop& loop) : schedule_(schedule), phase_{loop} {
  // Room that is never touched costs nothing, and growing would copy every step several times.
  const std::size_t steps = 4 * schedule.graph->operations.size() * schedule.batch.slices();
  phase_.steps.reserve(steps);
  phase_.ranges.reserve(3 * steps);
}

PhaseDraft::Pool& PhaseDraft::pool(BufferId buffer) {
  if (buffer >= std::ssize(pools_)) pools_.resize(buffer + 1);
  return pools_[buffer];
}

// Until `finish`, the offset of a leased range is the complement of its lease's index.
Lease* PhaseDraft::lease_of(const Range& range) {
  return range.offset < 0 ? &pools_[range.buffer].leases[~range.offset] : nullptr;
}

Range PhaseDraft::lease(BufferId buffer, Range content) {
  const Buffer& target = schedule_.buffers[buffer];
  const bool meets_disk = target.margin > 0 || schedule_.memories[target.memory].tier == Tier::disk;
  const Bytes bytes =
      round_up(content.bytes + target.margin, meets_disk ? disk_block : pool(buffer).alignment);
  const auto step = static_cast<std::int32_t>(phase_.steps.size());
  std::vector<Lease>& leases = pool(buffer).leases;
  content.buffer = buffer;
  content.offset = ~std::ssize(leases);
  leases.push_back({bytes, step, step});
  return content;
}

void PhaseDraft::add(Step step, std::span<const Range> reads, std::span<const Range> writes) {
  for (const std::span<const Range> ranges : {reads, writes}) {
    for (const Range& range : ranges) {
      if (Lease* held = lease_of(range)) held->last_step = static_cast<std::int32_t>(phase_.steps.size());
    }
  }
  if (step.stream >= std::ssize(unawaited_)) unawaited_.resize(step.stream + 1, -1);
  unawaited_[step.stream] = static_cast<std::int32_t>(phase_.steps.size());
  phase_.add(std::move(step), reads, writes);
}

void PhaseDraft::add_host(Step step, Await awaited) {
  step.kind = StepKind::host;
  for (StreamId stream = 0; stream < std::ssize(unawaited_); ++stream) {
    if (stream == step.stream || unawaited_[stream] < 0 || !includes(awaited, schedule_.streams[stream].kind))
      continue;
    step.waits.push_back({std::exchange(unawaited_[stream], -1), 0});
  }
  if (step.task != HostTask::synchronize || !step.waits.empty()) add(std::move(step), {}, {});
}

void PhaseDraft::set_ring(BufferId buffer, Bytes bytes) {
  pool(buffer).ring_bytes = bytes;
}

void PhaseDraft::pack(BufferId buffer, Bytes alignment) {
  pool(buffer).packed = true;
  pool(buffer).alignment = alignment;
}

void PhaseDraft::hold(const Range& range) {
  lease_of(range)->last_step = static_cast<std::int32_t>(phase_.steps.size()) - 1;
}

void PhaseDraft::assign_offsets() {
  for (std::size_t buffer = 0; buffer < pools_.size(); ++buffer) {
    Bytes& size = schedule_.buffers[buffer].bytes;
    Pool& held = pools_[buffer];
    size = std::max(size, held.packed ? pack_leases(held.leases) : allocate(held.leases, held.ring_bytes));
  }
  for (Range& range : phase_.ranges) {
    if (const Lease* held = lease_of(range)) range.offset = held->offset;
  }
}

// Every iteration touches the same ranges, so the second shows every wait that any of them needs.
void PhaseDraft::add_waits(bool serial) {
  const auto count = static_cast<Turn>(phase_.steps.size());
  const int passes = phase_.iterations > 1 ? 2 : 1;
  HappensBefore order(schedule_.streams.size());
  Hazards hazards(schedule_, phase_);
  Turn previous = -1;
  for (int pass = 0; pass < passes; ++pass) {
    for (Step& step : phase_.steps) {
      const Turn turn = order.begin(step.stream);
      if (step.kind == StepKind::host) continue;
      const auto follow = [&](Turn earlier) {
        if (earlier < 0 || order.precedes_current(earlier)) return;
        order.wait_for(earlier);
        if (pass == passes - 1) step.waits.push_back({earlier % count, pass - earlier / count});
      };
      if (serial) {
        follow(std::exchange(previous, turn));
      } else {
        for (const Turn earlier : hazards.visit(step, turn)) follow(earlier);
      }
    }
  }
}

void PhaseDraft::finish(bool serial, Launch launch) {
  phase_.launch = launch;
  assign_offsets();
  add_waits(serial);
  schedule_.phases.push_back(std::move(phase_));
}

}  // namespace spillcast
