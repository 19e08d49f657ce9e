#include "traces/stream_lanes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "traces/limits.hpp"

namespace spillcast {
namespace {

std::string lane_name(const StreamLanes::Key& key) {
  const std::string name = key.stream < 0 ? std::string(key.what) : fmt::format("stream {}", key.stream);
  if (key.kind == LaneKind::copy_to_device) return name + " to GPU";
  if (key.kind == LaneKind::copy_to_host) return name + " to host";
  return key.kind == LaneKind::other && key.stream >= 0 ? name + " other" : name;
}

}  // namespace

LaneId StreamLanes::lane(Trace& trace, const Key& key) {
  if (const auto known = lanes_.find(key); known != lanes_.end()) return known->second;
  check_lane_count(trace.lanes().size(), "lanes", source_);
  return lanes_[key] = trace.add_lane({.name = lane_name(key),
                                       .group = fmt::format("GPU {}", key.device),
                                       .kind = key.kind,
                                       .rank = key.rank,
                                       .device = key.device,
                                       .stream = key.stream});
}

SpanKind kind_of_kernel(std::string_view name) {
  constexpr std::array<std::string_view, 6> libraries{"nccl",    "rccl",      "mscclKernel",
                                                      "nvshmem", "deep_ep::", "vllm::cross_device_reduce"};
  if (name.starts_with("void ")) name.remove_prefix(5);
  const bool communicates =
      std::ranges::any_of(libraries, [&](std::string_view prefix) { return name.starts_with(prefix); });
  return communicates ? SpanKind::communication : SpanKind::kernel;
}

void name_ranks(Trace& trace) {
  const std::vector<Lane>& lanes = trace.lanes();
  if (std::ranges::all_of(lanes, [&](const Lane& lane) { return lane.rank == lanes.front().rank; })) return;
  for (LaneId id = 0; id < std::ssize(lanes); ++id) {
    Lane& lane = trace.lane(id);
    std::string_view group = lane.group;
    if (group.starts_with("rank "))
      group.remove_prefix(std::min(group.size(), group.find_first_not_of("0123456789 ", 5)));
    lane.group = fmt::format("rank {} {}", lane.rank, group);
  }
}

}  // namespace spillcast
