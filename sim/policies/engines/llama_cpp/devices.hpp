#pragma once

#include "sim/policies/engines/llama_cpp/session.hpp"
#include "sim/policies/pass_hooks.hpp"

namespace spillcast::llama_cpp {

/// Where the model lies. Each entry is the machine's number of a GPU, or `host`.
struct Devices {
  /// Indexed by the graph's layers: the embedding, the blocks and the head.
  std::vector<int> layers;
  /// Indexed by tensor, for weights and caches.
  std::vector<int> tensors;
  /// Indexed by tensor: the rule that placed it, or null.
  std::vector<const Override*> overrides;
};

/// -ngl, or its default.
std::int64_t gpu_layers(const Session& session);

/// Gives the last `count` layers to the GPUs, in runs that are in the ratio of `shares`.
std::vector<int> split_layers(const Session& session, std::int64_t count, std::vector<double> shares);

/// Every tensor goes with its layer, unless an override says otherwise.
Devices place_tensors(Session& session, std::vector<int> layers);

/// Interleaves the weights in RAM that the engine would repack at load time.
void repack(Session& session, const Devices& devices);

/// Which processor runs each operation of a pass with that many tokens of each sequence.
std::vector<Side> sides_of(const Session& session, const Devices& devices, std::int64_t tokens);

}  // namespace spillcast::llama_cpp
