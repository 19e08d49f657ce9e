#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "base/names.hpp"

namespace spillcast {

/// Fastest first.
enum class Tier : std::uint8_t { gpu, ram, disk };

constexpr auto names_of(Tier /*tag*/) {
  return name_list("gpu", "ram", "disk");
}

/// Indexed by `Tier`. They sum to one.
using Shares = std::array<double, 3>;

enum class ComputeSide : std::uint8_t { gpu, cpu, automatic };

constexpr auto names_of(ComputeSide /*tag*/) {
  return name_list("gpu", "cpu", "auto");
}

enum class HostMemory : std::uint8_t { pinned, pageable, mmap, registered, managed, zero_copy, swap };

constexpr auto names_of(HostMemory /*tag*/) {
  return name_list("pinned", "pageable", "mmap", "registered", "managed", "zero-copy", "swap");
}

enum class Recompute : std::uint8_t { none, layer, sqrt, automatic };

constexpr auto names_of(Recompute /*tag*/) {
  return name_list("none", "layer", "sqrt", "auto");
}

/// How several GPUs share a job.
enum class GpuSplit : std::uint8_t { layers, tensor, data };

constexpr auto names_of(GpuSplit /*tag*/) {
  return name_list("layers", "tensor", "data");
}

/// The `plan` table of a scenario. A role with no shares fills the fastest tier first.
struct Plan {
  std::optional<Shares> weights;
  /// Routed experts follow `weights` unless this is set.
  std::optional<Shares> experts;
  std::optional<Shares> kv;
  std::optional<Shares> activations;
  std::optional<Shares> gradients;
  std::optional<Shares> optimizer;
  ComputeSide spilled_compute = ComputeSide::gpu;
  /// Never `automatic`.
  ComputeSide attention_compute = ComputeSide::gpu;
  ComputeSide optimizer_compute = ComputeSide::gpu;
  HostMemory host_memory = HostMemory::pinned;
  /// Layers fetched ahead. Unset is one, or less where memory is short.
  std::optional<std::int64_t> prefetch;
  /// Sequences that pass through a layer at once. Unset is the whole batch.
  std::optional<std::int64_t> slice;
  Recompute recompute = Recompute::none;
  /// Over the GPUs of one machine, and over machines.
  std::optional<GpuSplit> split;
  /// Bytes left free on each GPU and in RAM.
  std::optional<std::int64_t> margin;
  std::optional<GpuSplit> node_split;
  /// Groups of machines that each hold the whole model and take their own part of the batch.
  std::optional<int> replicas;
};

}  // namespace spillcast
