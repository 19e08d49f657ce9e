#pragma once

#include <cstdint>

#include "base/names.hpp"
#include "sim/machine/ggml/build.hpp"

namespace spillcast {

/// Whose kernels compute the operations.
enum class KernelLibrary : std::uint8_t {
  own,           // one tuned kernel for each operation
  transformers,  // PyTorch's operators, one by one, as that library's models call them
  flexgen,       // the same operators, as FlexGen calls them
  vllm,
  ggml,
  ik_ggml,
};

constexpr auto names_of(KernelLibrary /*tag*/) {
  return name_list("spillcast", "transformers", "flexgen", "vllm", "ggml", "ik_ggml");
}

/// How the host thread starts a phase's GPU kernels.
enum class Launch : std::uint8_t {
  plain,   // one driver call for each
  graph,   // a CUDA graph, whose kernels cost the host nothing
  python,  // through the interpreter and PyTorch's dispatcher
  ggml,    // through ggml's dispatch of each node
};

constexpr auto names_of(Launch /*tag*/) {
  return name_list("plain", "graph", "python", "ggml");
}

/// What the issuing thread does in a step of kind `host`, once the step's waits have ended.
enum class HostTask : std::uint8_t {
  synchronize,  // nothing more
  build_graph,  // ggml builds a pass's graph, splits it and allocates its tensors
  reuse_graph,  // or keeps that of the pass before
  start_split,  // ggml hands the next part of its graph to a processor
  next_token,   // a Python generation loop chooses a token and prepares the next pass
  module_hook,  // accelerate's hooks around one module
  reallocate,   // one tensor's GPU memory goes back to the driver and is allocated again
  partition,    // DeepSpeed's book-keeping to fetch and release one module's weights
  swap_in,      // and to take weights from its disk buffers and queue the next reads
  slot,         // FlexGen's book-keeping for one layer and one GPU batch
};

constexpr auto names_of(HostTask /*tag*/) {
  return name_list("synchronize", "build_graph", "reuse_graph", "start_split", "next_token", "module_hook",
                   "reallocate", "partition", "swap_in", "slot");
}

/// How programs on PyTorch's operators differ from one another.
struct EagerTraits {
  /// Quantised weights are expanded to 16 bits before each use.
  bool expands_weights = false;
  /// Grouped keys and values are copied out to the full number of heads before attention.
  bool repeats_kv_heads = false;
  /// Other threads carry out copies into pageable RAM, so the issuing thread is not held.
  bool copy_threads = false;
  /// The most that is asked of the disk at once; 0 is no limit.
  std::int64_t disk_bytes_in_flight = 0;

  bool operator==(const EagerTraits&) const = default;
};

/// How the ranks of one machine hold the weights that have spilled.
enum class RankWeights : std::uint8_t {
  divided,  // the host has one copy; each rank moves an equal part of it, and they all-gather the rest
  own,      // each rank has all that the schedule lists to itself, as under a tensor split
  shared,   // the host has one copy, and each rank moves all of it
};

constexpr auto names_of(RankWeights /*tag*/) {
  return name_list("divided", "own", "shared");
}

/// The program that runs a schedule. The defaults describe spillcast's executor.
struct Execution {
  KernelLibrary library = KernelLibrary::own;
  /// One thread issues every step in order, and is held while the CPU computes. Otherwise the CPU's and the
  /// disk's streams have threads of their own.
  bool one_issuer = false;
  /// Threads that compute on the CPU; 0 is one for each core.
  std::int32_t cpu_threads = 0;
  /// Processes that run this same schedule side by side in one machine, each on GPUs of its own. One is
  /// simulated, and all draw on the host's DRAM, cores, disk and network.
  std::int32_t ranks = 1;
  /// Times that the phases are run, where the job's batch is more than the program takes at once.
  std::int64_t rounds = 1;
  ggml::Settings ggml;
  EagerTraits eager;
  /// Products and convolutions of fp32 tensors run on tensor cores, where the GPU has that mode.
  bool tf32 = false;
  RankWeights rank_weights = RankWeights::divided;
  /// Machines, or pipelines of them, whose ranks run this same schedule and join in its collectives.
  std::int32_t nodes = 1;
  /// Copies of all that, which take their own part of the batch and exchange nothing.
  std::int32_t replicas = 1;
  /// Where the schedule's GPUs lie in several machines, how many in each. Otherwise 0.
  std::int32_t gpus_per_host = 0;
  /// The card whose rank is the one simulated.
  std::int32_t first_card = 0;

  bool operator==(const Execution&) const = default;
};

}  // namespace spillcast
