#include "sim/policies/layout.hpp"

#include <algorithm>

#include "sim/schedule/ranks.hpp"
#include "sim/schedule/sizes.hpp"

namespace spillcast {
namespace {

std::string_view stream_name(StreamKind kind, Traffic traffic) {
  const auto index = static_cast<std::size_t>(traffic);
  switch (kind) {
    case StreamKind::gpu: return "GPU compute";
    case StreamKind::cpu: return "CPU compute";
    case StreamKind::load: return name_list("Weights to GPU", "KV to GPU", "Data to GPU")[index];
    case StreamKind::store: return "GPU to RAM";
    case StreamKind::read:
      return name_list("Weights from disk", "KV from disk", "Data from disk", "Data set")[index];
    case StreamKind::write: return "RAM to disk";
    case StreamKind::peer: return traffic == Traffic::data ? "From other GPUs" : "Collectives";
    case StreamKind::network: return traffic == Traffic::data ? "From other machines" : "Collectives";
    case StreamKind::host: return "Host thread";
  }
  return "";
}

}  // namespace

Tier first_tier(const Machine& machine) {
  return machine.gpus.empty() || machine.unified() ? Tier::ram : Tier::gpu;
}

ByTier<Bytes> usable_bytes(const Machine& machine) {
  const Bytes gpu = first_tier(machine) == Tier::gpu ? machine.gpus.front().memory.usable() : 0;
  return {{gpu, machine.ram.usable(), machine.disk.size.value_or(max_bytes)}};
}

HostMemory backing_of(Role role, HostMemory asked, const Machine& machine) {
  const bool from_file = role == Role::weight || role == Role::expert;
  if (machine.device == DeviceKind::cpu || role == Role::input) return HostMemory::pinned;
  if (asked == HostMemory::mmap && !from_file) return HostMemory::pageable;
  if (asked == HostMemory::registered && !from_file) return HostMemory::pinned;
  return asked;
}

Layout::Layout(Schedule& schedule, const Machine& machine, const Workload& work, const Placement& placement,
               HostMemory host_memory, std::int32_t gpus)
    : schedule_(schedule),
      first_tier_(first_tier(machine)),
      gpu_memories_(first_tier_ == Tier::gpu ? gpus : 0),
      peers_are_linked_(gpu_memories_ > 1 && machine.gpus.front().peer_bytes_per_s > 0),
      pinnable_(host_of_gpu(schedule.execution, gpus - 1) + 1,
                (first_tier_ == Tier::gpu ? machine.pin_limit : max_bytes) /
                    (schedule.execution.rank_weights == RankWeights::own ? schedule.execution.ranks : 1)),
      first_home_(schedule.graph->tensors.size(), -1) {
  for (std::int32_t device = 0; device < gpu_memories_; ++device) {
    schedule.memories.push_back(
        {Tier::gpu, card_of(schedule.execution, machine, device).memory.usable(), device});
  }
  for (std::int32_t host = 0; host < std::ssize(pinnable_); ++host) {
    schedule.memories.push_back({Tier::ram, machine.ram.usable(), host});
    schedule.memories.push_back({Tier::disk, machine.disk.size, host});
  }

  const Graph& graph = *schedule.graph;
  for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
    const Tensor& tensor = graph.tensors[id];
    // A training step takes its input from homes that hold the next one.
    if (placement.first_entry[id] < 0 && (id != graph.input || graph.trains())) continue;
    const auto home_of = [&](std::int32_t slice) -> Home {
      if (id == graph.input) return {placement.input.value_or(Place{})};
      if (!placement.homes.empty()) return placement.homes[placement.first_entry[id] + slice];
      return {{placement.cache(id, slice)}, backing_of(tensor.role, host_memory, machine)};
    };
    first_home_[id] = static_cast<std::int32_t>(schedule.homes.size());
    if (tensor.is_weight()) {
      add_home({.tensor = id, .bytes = tensor.bytes}, home_of(0));
      weights_on_disk_ |= placement.weight(id) == Tier::disk && !graph.trains();
      continue;
    }
    for (std::int32_t slice = 0; slice < work.batch.slices(); ++slice) {
      const std::int64_t sequences = work.batch.sequences_in(slice);
      const Bytes bytes = tensor.role == Role::input ? activation_bytes(tensor, sequences, work.most_tokens())
                                                     : cache_bytes(tensor, sequences, work.positions);
      add_home({.tensor = id, .slice = slice, .bytes = bytes}, home_of(slice));
    }
  }
}

Place Layout::existing(Place place) const {
  return place.tier < first_tier_ ? Place{first_tier_, host_of(schedule_.execution, place)} : place;
}

void Layout::add_home(Range range, Home home) {
  Bytes& pinnable = pinnable_[host_of(schedule_.execution, home.place)];
  const Tier tier = existing(home.place).tier;
  const bool pins = is_pinned(home.backing);
  if (tier != Tier::ram) {
    home.backing = HostMemory::pinned;
  } else if (pins && range.bytes > pinnable) {
    home.backing = HostMemory::pageable;  // the system refuses the pin
  } else if (pins) {
    pinnable -= range.bytes;
  }
  range.buffer =
      buffer(home.place, schedule_.graph->tensors[range.tensor].role, BufferUse::home, home.backing);
  Bytes& size = schedule_.buffers[range.buffer].bytes;
  range.offset = size;
  size = checked_sum(size, tier == Tier::disk ? round_up(range.bytes, disk_block) : home_bytes(range.bytes));
  schedule_.homes.push_back(range);
}

MemoryId Layout::memory_of(Place place) const {
  if (place.tier == Tier::gpu && gpu_memories_ > 0) return place.device;
  return gpu_memories_ + 2 * host_of(schedule_.execution, place) + (place.tier == Tier::disk ? 1 : 0);
}

BufferId Layout::buffer(Place place, Role role, BufferUse use, HostMemory backing) {
  const MemoryId memory = memory_of(place);
  std::vector<Buffer>& buffers = schedule_.buffers;
  const auto found = std::ranges::find_if(buffers, [&](const Buffer& known) {
    return known.memory == memory && known.role == role && known.use == use && known.backing == backing;
  });
  const auto id = static_cast<BufferId>(found - buffers.begin());
  if (found == buffers.end()) buffers.push_back({memory, role, use, backing});
  return id;
}

BufferId Layout::window(Place place, Role role) {
  if (role == Role::expert) role = Role::weight;
  if (role == Role::input) role = Role::activation;
  const BufferId id = buffer(place, role, BufferUse::window);
  // A tensor may start and end anywhere in a block of its file.
  if (place.tier == Tier::ram && role == Role::weight && weights_on_disk_)
    schedule_.buffers[id].margin = 2 * disk_block;
  return id;
}

StreamId Layout::stream(StreamKind kind, Traffic traffic, std::int32_t device) {
  const std::string_view name = stream_name(kind, traffic);
  std::vector<Stream>& streams = schedule_.streams;
  const auto found = std::ranges::find_if(streams, [&](const Stream& known) {
    return known.kind == kind && known.device == device && known.name == name;
  });
  const auto id = static_cast<StreamId>(found - streams.begin());
  if (found == streams.end()) streams.push_back({kind, std::string(name), device});
  return id;
}

void Layout::reserve(Place place, Role role, Bytes bytes) {
  if (bytes <= 0) return;
  const BufferId id = buffer(place, role, BufferUse::reserved);
  schedule_.buffers[id].bytes = checked_sum(schedule_.buffers[id].bytes, bytes);
}

Bytes Layout::working_bytes(Place place) const {
  Bytes total = 0;
  for (const Buffer& buffer : schedule_.buffers) {
    const bool working = buffer.use == BufferUse::scratch || buffer.use == BufferUse::window;
    if (working && buffer.memory == memory_of(place)) total = checked_sum(total, buffer.bytes);
  }
  return total;
}

Bytes Layout::held_bytes(Place place) const {
  Bytes total = 0;
  for (const Buffer& buffer : schedule_.buffers) {
    if (buffer.memory == memory_of(place)) total = checked_sum(total, buffer.bytes);
  }
  return total;
}

}  // namespace spillcast
