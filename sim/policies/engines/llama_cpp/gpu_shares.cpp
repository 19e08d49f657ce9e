#include "sim/policies/engines/llama_cpp/gpu_shares.hpp"

#include <algorithm>
#include <numeric>

#include "sim/policies/engines/llama_cpp/fit.hpp"

namespace spillcast::llama_cpp {
namespace {

struct Load {
  /// The weights and the cache of each layer that is on a GPU, in order.
  std::vector<Bytes> layers;
  /// What each GPU has for them.
  std::vector<Bytes> rooms;
};

Load load_of(Session& session) {
  const Graph& graph = session.graph;
  const Devices devices = place_model(session);
  std::vector<Bytes> bytes(devices.layers.size());
  for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
    const Tensor& tensor = graph.tensors[id];
    if (tensor.is_weight() && devices.tensors[id] != host) bytes[tensor.layer] += tensor.bytes;
  }
  for (const Operation& operation : graph.operations) {
    if (operation.cache != no_tensor && devices.tensors[operation.cache] != host)
      bytes[operation.layer] += cache_size(session, operation);
  }
  Load load;
  for (std::size_t layer = 0; layer < bytes.size(); ++layer) {
    if (devices.layers[layer] != host) load.layers.push_back(bytes[layer]);
  }
  const BuffersByDevice buffers = buffers_of(session, devices);
  load.rooms.reserve(session.gpus.size());
  for (const int gpu : session.gpus)
    load.rooms.push_back(session.machine.gpus[gpu].memory.usable() - buffers[gpu].compute);
  return load;
}

struct Split {
  std::vector<std::int64_t> counts;
  bool fits = false;
};

/// The other GPUs take what leaves them `spare`, from their own end of the model.
Split split_around(const Load& load, std::size_t takes_rest, Bytes spare) {
  Split result{std::vector<std::int64_t>(load.rooms.size())};
  std::span<const Bytes> left = load.layers;
  for (std::size_t turn = 0; turn + 1 < load.rooms.size(); ++turn) {
    const bool from_front = turn < takes_rest;
    const std::size_t gpu = from_front ? turn : load.rooms.size() - 1 - (turn - takes_rest);
    for (Bytes room = load.rooms[gpu] - spare; !left.empty(); ++result.counts[gpu]) {
      room -= from_front ? left.front() : left.back();
      if (room < 0) break;
      left = left.subspan(from_front ? 1 : 0, left.size() - 1);
    }
  }
  result.counts[takes_rest] = std::ssize(left);
  result.fits = std::accumulate(left.begin(), left.end(), spare) <= load.rooms[takes_rest];
  return result;
}

std::vector<double> memory_rates(const Session& session) {
  std::vector<double> rates(session.gpus.size());
  std::ranges::transform(session.gpus, rates.begin(),
                         [&](int gpu) { return session.machine.gpus[gpu].gpu.memory_bytes_per_s; });
  return rates;
}

}  // namespace

std::vector<std::int64_t> even_shares(Session& session) {
  const Load load = load_of(session);
  Bytes spare = 0;
  for (Bytes step = std::ranges::max(load.rooms); step >= mib; step /= 2) {
    if (split_around(load, 0, spare + step).fits) spare += step;
  }
  return split_around(load, 0, spare).counts;
}

std::vector<std::int64_t> fastest_first_shares(Session& session, Bytes margin) {
  const std::vector<double> rates = memory_rates(session);
  return split_around(load_of(session), std::ranges::min_element(rates) - rates.begin(), margin).counts;
}

std::size_t fastest_gpu(const Session& session) {
  const std::vector<double> rates = memory_rates(session);
  return std::ranges::max_element(rates) - rates.begin();
}

}  // namespace spillcast::llama_cpp
