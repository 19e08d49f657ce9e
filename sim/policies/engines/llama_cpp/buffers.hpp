#pragma once

#include "sim/policies/engines/llama_cpp/devices.hpp"

namespace spillcast::llama_cpp {

/// What the engine allocates in one memory, under the names in its log.
struct Buffers {
  Bytes model = 0;
  Bytes cache = 0;
  Bytes compute = 0;

  Bytes total() const { return model + cache + compute; }
};

/// Indexed by the machine's number of a GPU, or `host`.
class BuffersByDevice {
 public:
  explicit BuffersByDevice(std::size_t gpus) : buffers_(gpus + 1) {}

  Buffers& operator[](int device) { return buffers_[device + 1]; }
  const Buffers& operator[](int device) const { return buffers_[device + 1]; }

 private:
  std::vector<Buffers> buffers_;
};

/// One layer's cache, with all its cells.
Bytes cache_size(const Session& session, const Operation& attention);

/// Whether the graph's last tensor is a tied output matrix that stays in RAM, in the embeddings' own pages.
bool shares_tied_matrix(const Graph& graph, const Devices& devices);

/// Whether micro-batches follow each other through the GPUs.
bool is_pipelined(const Session& session, const Devices& devices);

BuffersByDevice buffers_of(const Session& session, const Devices& devices);

}  // namespace spillcast::llama_cpp
