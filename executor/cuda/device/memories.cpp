#include "executor/cuda/device/memories.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "base/text.hpp"

namespace spillcast::cuda {
namespace {

constexpr const char* raise_pin_limit =
    "WSL and containers limit pinned memory: raise the limit, or use plan.host_memory=pageable.";

BufferUsers users_of(const DevicePlan& plan, std::size_t buffer) {
  return buffer < plan.users.size() ? plan.users[buffer] : BufferUsers{};
}

bool holds_weights(const Buffer& buffer) {
  return buffer.role == Role::weight || buffer.role == Role::expert;
}

bool is_file_backed(const Buffer& buffer, BufferUsers users) {
  return (buffer.backing == HostMemory::mmap || buffer.backing == HostMemory::registered) &&
         buffer.use == BufferUse::home && holds_weights(buffer) && !users.gpu_kernels;
}

std::byte* next_block(std::byte* address) {
  return address + (-reinterpret_cast<std::uintptr_t>(address)) % disk_block;
}

}  // namespace

Memories::Memories(const DevicePlan& plan, const CudaCard& card)
    : card_(card), addresses_(plan.buffers.size()), maps_files_(plan.buffers.size()) {
  check_managed(plan);
  allocate_arena(plan);
  // What cannot do without a pin asks first.
  for (const bool for_kernels : {true, false}) {
    for (std::size_t id = 0; id < plan.buffers.size(); ++id) {
      const Buffer& buffer = plan.buffers[id];
      const BufferUsers users = users_of(plan, id);
      if (plan.memories[buffer.memory].tier != Tier::ram || buffer.bytes == 0) continue;
      if (addresses_[id] != nullptr || users.gpu_kernels != for_kernels) continue;
      maps_files_[id] = is_file_backed(buffer, users);
      // Only a weight that cannot be used where it lies in its file takes up pages here.
      addresses_[id] =
          maps_files_[id] ? mappings_.emplace_back(buffer.bytes).data() : allocate_in_ram(buffer, users);
      Region& region =
          regions_.try_emplace(addresses_[id], Region{addresses_[id], buffer.bytes}).first->second;
      region.holds_weights = holds_weights(buffer) && !plan.changes_weights;
    }
  }
}

void Memories::check_managed(const DevicePlan& plan) {
  Bytes managed = 0;
  for (const Buffer& buffer : plan.buffers) {
    if (plan.memories[buffer.memory].tier == Tier::ram && buffer.backing == HostMemory::managed)
      managed += buffer.bytes;
  }
  if (managed == 0 || card_.unified) return;
  if (!card_.faults_pages) {
    throw bad_input("plan.host_memory", "managed memory needs GPU page faults, which this system lacks",
                    "Windows and WSL have none. Use pinned or zero-copy.");
  }
  if (plan.memories.front().capacity.value_or(card_.usable_bytes) < card_.usable_bytes) {
    warnings_.emplace_back(
        "The driver keeps managed pages on the GPU while it has room, whatever the budget.");
  }
}

// On unified memory the arena takes what only the GPU uses, since the GPU does not cache pinned memory there.
void Memories::allocate_arena(const DevicePlan& plan) {
  std::vector<std::pair<std::size_t, Bytes>> offsets;
  Bytes bytes = 0;
  for (std::size_t id = 0; id < plan.buffers.size(); ++id) {
    const Tier tier = plan.memories[plan.buffers[id].memory].tier;
    const BufferUsers users = users_of(plan, id);
    if (tier != Tier::gpu && !(tier == Tier::ram && card_.unified && users.gpu_kernels && !users.host))
      continue;
    offsets.emplace_back(id, bytes);
    bytes += round_up(plan.buffers[id].bytes, range_alignment);
  }
  // A unified card does not count the page cache as free, though the system gives it up.
  if (!card_.unified && bytes > card_.usable_bytes) {
    throw Error(ErrorKind::does_not_fit, "--device cuda",
                fmt::format("too little GPU memory is free: the plan needs {}, and the {} has {} to give",
                            format_size(bytes), printable(card_.sheet.name), format_size(card_.usable_bytes)),
                "Lower --budget, or close the programs that nvidia-smi lists.");
  }
  std::byte* arena = allocate_on_gpu(bytes);
  for (const auto& [id, offset] : offsets) addresses_[id] = arena + offset;
}

std::byte* Memories::allocate_in_ram(const Buffer& buffer, BufferUsers users) {
  if (buffer.backing == HostMemory::managed && !card_.unified) return allocate_managed(buffer.bytes);
  if (users.gpu_kernels) {
    if (std::byte* pinned = try_allocate_pinned(buffer.bytes)) return pinned;
    const std::string refusal =
        "the system refused to pin " + format_size(buffer.bytes) + " that kernels read";
    if (!card_.faults_pages || buffer.use == BufferUse::window)
      throw failure("--device cuda", refusal, raise_pin_limit);
    warnings_.push_back("Managed memory stands in, since " + refusal + ".");
    return allocate_managed(buffer.bytes);
  }
  if (is_pinned(buffer.backing) && attribute(cudaDevAttrHostRegisterSupported) == 0) {
    if (std::byte* pinned = try_allocate_pinned(buffer.bytes)) return pinned;
  }
  // Pinning our own pages gives the same copy rate as the driver's, and direct I/O is sure to accept them.
  const Bytes bytes = round_up(buffer.bytes, disk_block);
  std::byte* pages = allocate_pageable(bytes);
  if (is_pinned(buffer.backing)) pin(regions_[pages] = {pages, bytes}, false);
  return pages;
}

void Memories::pin(Region& region, bool read_only) {
  const bool flagged = read_only && attribute(cudaDevAttrPageableMemoryAccessUsesHostPageTables) == 0;
  gpu::Registration registration = gpu::try_register(region.start, region.bytes, flagged);
  if (registration == nullptr) {
    refused_bytes_ += region.bytes;
    return;
  }
  registrations_.push_back(std::move(registration));
  region.on_gpu = static_cast<const std::byte*>(gpu::device_address(region.start));
}

std::byte* Memories::allocate_on_gpu(Bytes bytes) {
  bytes = std::max(bytes, range_alignment);
  std::byte* start = allocations_.emplace_back(gpu::allocate_device(bytes)).get();
  gpu::check(cudaMemsetAsync(start, 0, bytes, stream_.get()), "cudaMemsetAsync");
  gpu::check(cudaStreamSynchronize(stream_.get()), "cudaStreamSynchronize");
  regions_[start] = {start, bytes, start, false};
  return start;
}

std::byte* Memories::allocate_managed(Bytes bytes) {
  std::byte* start = next_block(allocations_.emplace_back(gpu::allocate_managed(bytes + disk_block)).get());
  std::memset(start, 0, bytes);
  regions_[start] = {start, bytes, start};
  return start;
}

// With unified addressing, which every supported card has, the driver's own pages have one address.
std::byte* Memories::try_allocate_pinned(Bytes bytes) {
  gpu::PinnedMemory memory = gpu::try_allocate_pinned(bytes + disk_block);
  if (memory == nullptr) return nullptr;
  std::byte* start = next_block(pinned_.emplace_back(std::move(memory)).get());
  std::memset(start, 0, bytes);
  regions_[start] = {start, bytes, start};
  return start;
}

std::byte* Memories::allocate_pageable(Bytes bytes) {
  return pages_.emplace_back(bytes).data();
}

std::vector<const std::byte*> Memories::map(std::span<const FilePiece> pieces, HostMemory backing) {
  // Where each run of pages starts, by file and offset.
  std::map<std::pair<int, Bytes>, const std::byte*> starts;
  for (const FilePiece& run : covering_pages({pieces.begin(), pieces.end()})) {
    const Mapping& mapping = mappings_.emplace_back(run);
    starts[{run.file->descriptor(), run.offset}] = mapping.data();
    Region& region =
        regions_[mapping.data()] = {.start = mapping.data(), .bytes = mapping.size(), .holds_weights = true};
    if (backing == HostMemory::registered) pin(region, true);
  }
  std::vector<const std::byte*> addresses;
  addresses.reserve(pieces.size());
  for (const FilePiece& piece : pieces) {
    const auto& [place, start] = *std::prev(starts.upper_bound({piece.file->descriptor(), piece.offset}));
    addresses.push_back(start + (piece.offset - place.second));
  }
  return addresses;
}

Region Memories::region_of(const void* address) const {
  const auto* byte = static_cast<const std::byte*>(address);
  const auto after = regions_.upper_bound(byte);
  if (after == regions_.begin()) return {};
  const Region& region = std::prev(after)->second;
  return std::less<>()(byte, region.start + region.bytes) ? region : Region{};
}

void Memories::upload(std::byte* to, std::span<const std::byte> bytes) const {
  if (region_of(to).host_reaches) {
    std::ranges::copy(bytes, to);
    return;
  }
  gpu::check(cudaMemcpyAsync(to, bytes.data(), bytes.size(), cudaMemcpyHostToDevice, stream_.get()),
             "cudaMemcpyAsync");
  gpu::check(cudaStreamSynchronize(stream_.get()), "cudaStreamSynchronize");
}

void Memories::download(const std::byte* from, std::span<std::byte> bytes) const {
  if (region_of(from).host_reaches) {
    std::copy_n(from, bytes.size(), bytes.begin());
    return;
  }
  gpu::check(cudaMemcpyAsync(bytes.data(), from, bytes.size(), cudaMemcpyDeviceToHost, stream_.get()),
             "cudaMemcpyAsync");
  gpu::check(cudaStreamSynchronize(stream_.get()), "cudaStreamSynchronize");
}

std::vector<std::string> Memories::warnings() const {
  std::vector<std::string> warnings = warnings_;
  if (refused_bytes_ > 0) {
    warnings.push_back(
        fmt::format("The system refused to pin {}, which is pageable instead, and slower to copy.",
                    format_size(refused_bytes_)));
  }
  return warnings;
}

}  // namespace spillcast::cuda
