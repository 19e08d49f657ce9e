#pragma once

#include <deque>
#include <map>

#include "executor/cuda/device/card.hpp"
#include "executor/cuda/device/mapping.hpp"
#include "executor/storage/pages.hpp"

namespace spillcast::cuda {

/// A stretch of memory of one kind.
struct Region {
  const std::byte* start = nullptr;
  Bytes bytes = 0;
  /// Where kernels find its start. Null for pageable memory.
  const std::byte* on_gpu = nullptr;
  bool host_reaches = true;
  /// Nothing but the host ever writes it.
  bool holds_weights = false;

  /// Null for pageable memory.
  template <class Element>
  const Element* for_kernels(const Element* address) const {
    if (on_gpu == nullptr) return nullptr;
    return reinterpret_cast<const Element*>(on_gpu + (reinterpret_cast<const std::byte*>(address) - start));
  }
};

/// Everything that the device allocates: one arena on the GPU, and each RAM buffer in its own kind of memory.
class Memories {
 public:
  Memories(const DevicePlan& plan, const CudaCard& card);

  // As in `Device`.
  std::byte* address(BufferId buffer) const { return addresses_[buffer]; }
  bool maps_files(BufferId buffer) const { return maps_files_[buffer]; }
  std::vector<const std::byte*> map(std::span<const FilePiece> pieces, HostMemory backing);
  void upload(std::byte* to, std::span<const std::byte> bytes) const;
  void download(const std::byte* from, std::span<std::byte> bytes) const;
  std::vector<std::string> warnings() const;

  // All zeroed.
  std::byte* allocate_on_gpu(Bytes bytes);
  /// Null if the pin is refused. Kernels use the same address.
  std::byte* try_allocate_pinned(Bytes bytes);
  std::byte* allocate_pageable(Bytes bytes);

  /// Memory that is not ours counts as pageable.
  Region region_of(const void* address) const;

 private:
  void allocate_arena(const DevicePlan& plan);
  std::byte* allocate_in_ram(const Buffer& buffer, BufferUsers users);
  std::byte* allocate_managed(Bytes bytes);
  void pin(Region& region, bool read_only);
  void check_managed(const DevicePlan& plan);

  const CudaCard& card_;
  gpu::Stream stream_ = gpu::make_stream();
  std::vector<std::byte*> addresses_;
  std::vector<bool> maps_files_;
  std::map<const std::byte*, Region> regions_;
  std::vector<std::string> warnings_;
  Bytes refused_bytes_ = 0;
  std::deque<Pages> pages_;
  std::deque<Mapping> mappings_;
  /// After the pages that they lock, so that they go first.
  std::vector<gpu::Registration> registrations_;
  std::vector<gpu::PinnedMemory> pinned_;
  std::vector<gpu::DeviceMemory> allocations_;
};

}  // namespace spillcast::cuda
