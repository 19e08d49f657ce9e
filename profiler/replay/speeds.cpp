#include <fmt/format.h>

#include "profiler/replay/hardware.hpp"

namespace spillcast::replay {
namespace {

double speed_of(WorkKind kind, const Speeds& speeds) {
  switch (kind) {
    case WorkKind::kernel:
    case WorkKind::graph:
    case WorkKind::device_memory: return speeds.kernel;
    case WorkKind::communication:
    case WorkKind::peer: return speeds.network;
    case WorkKind::disk: return speeds.disk;
    case WorkKind::cpu:
    case WorkKind::host: return speeds.host;
    default: return 1;
  }
}

}  // namespace

void change_speeds(const Subject& subject, const Speeds& speeds, Timing& timing, Replay& report) {
  const Dependencies& graph = subject.graph;
  // A run on the CPU device has no other kernels.
  const bool cpu_kernels = subject.recording.devices.empty();
  for (NodeId id = origin + 1; id < std::ssize(graph.nodes); ++id) {
    const WorkKind kind = graph.nodes[id].work;
    timing.work[id] /= speed_of(cpu_kernels && kind == WorkKind::cpu ? WorkKind::kernel : kind, speeds);
    // Work that was queued before the trace began keeps its place among the threads.
    const bool early = graph.gate(id).from == origin && subject.recording.has_calls();
    if (early || gap_kind(subject.recording, graph, id) == GapKind::host) timing.gap[id] /= speeds.host;
  }
  const bool has_host_work = graph.nodes.size() > 1;
  const std::pair<double, const char*> parts[] = {{speeds.link, "Copies between host and GPU"},
                                                  {speeds.kernel, "Kernels"},
                                                  {has_host_work ? speeds.host : 1, "Host threads"},
                                                  {speeds.network, "Exchanges between GPUs"},
                                                  {speeds.disk, "Disk transfers"}};
  for (const auto& [speed, part] : parts) {
    if (speed != 1) report.changes.push_back(fmt::format("{} run {:g} times as fast.", part, speed));
  }
  if (speeds.link != 1) scale_link(subject, speeds.link, timing, report);
  if (speeds.host != 1 && (!subject.recording.has_calls() || subject.cards.empty())) {
    report.not_scaled.emplace_back("The host's time to queue work: the trace has no calls that queue any.");
  }
}

}  // namespace spillcast::replay
