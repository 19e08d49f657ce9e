#include "executor/cpu/host_tasks.hpp"

#include <algorithm>
#include <cstring>

namespace spillcast {
namespace {

/// Returns the bytes that it read.
Bytes gather_from_disk(const Gather& gather, DiskMover& mover) {
  std::vector<std::int32_t> slots(gather.indices, gather.indices + gather.count);
  if (gather.distinct) {
    std::ranges::sort(slots);
    slots.erase(std::unique(slots.begin(), slots.end()), slots.end());
  }
  std::vector<FilePiece> pieces;
  pieces.reserve(slots.size());
  for (const std::int32_t slot : slots) {
    const FilePiece& first = gather.pieces.front();
    pieces.push_back(gather.pieces.size() > 1
                         ? gather.pieces[slot]
                         : FilePiece{first.file, first.offset + slot * gather.slot_bytes, gather.slot_bytes});
  }
  mover.read(pieces, gather.to);
  return std::ssize(pieces) * gather.slot_bytes;
}

}  // namespace

HostTasks::HostTasks(const DevicePlan& plan, Status& status)
    : processor_(plan.threads),
      movers_(plan.streams.size()),
      on_stop_(status.stop.get_token(), [this] { processor_.cancel(); }) {
  if (std::ranges::count(plan.streams, StreamKind::cpu, &Stream::kind) > 1)
    throw bad_input("", "this schedule computes on several CPU streams at once", "Use one.");
  for (std::size_t id = 0; id < movers_.size(); ++id) {
    const StreamKind kind = plan.streams[id].kind;
    if (kind == StreamKind::read || kind == StreamKind::write) movers_[id].emplace(status);
  }
}

void HostTasks::run(const Order& order) {
  const double start = order.record == nullptr ? 0 : now();
  std::optional<DiskMover>& mover = movers_[order.stream];
  if (const auto* compute = std::get_if<Compute>(&order.task)) {
    processor_.run(compute->kernel);
    for (const kernels::Kernel& kernel : compute->more) processor_.run(kernel);
    for (const Copy& result : compute->results) std::memcpy(result.to, result.from, result.bytes);
  } else if (const auto* call = std::get_if<Call>(&order.task)) {
    (*call)(nullptr);
  } else if (const auto* read = std::get_if<FileRead>(&order.task)) {
    read->whole_blocks ? mover->read_blocks(read->pieces.front(), read->to)
                       : mover->read(read->pieces, read->to);
  } else if (const auto* write = std::get_if<FileWrite>(&order.task)) {
    mover->write(write->piece, write->from);
  } else {
    const Bytes bytes = gather_from_disk(std::get<Gather>(order.task), *mover);
    if (order.record != nullptr) order.record->bytes = static_cast<double>(bytes);
  }
  if (order.record == nullptr) return;
  order.record->start = start;
  order.record->end = now();
}

}  // namespace spillcast
