#include "sim/policies/engines/llama_cpp/buffers.hpp"

#include <algorithm>

#include "sim/policies/workload.hpp"
#include "sim/schedule/allocate.hpp"

namespace spillcast::llama_cpp {
namespace {

constexpr std::int64_t cell_multiple = 256;
constexpr std::int64_t pipeline_copies = 4;

/// Of one sequence.
std::int64_t cells_of(const Session& session, std::int64_t window) {
  const std::int64_t all = round_up(session.context, cell_multiple);
  return window > 0 ? round_up(std::min(all, window + session.micro_batch()), cell_multiple) : all;
}

bool works_in_place(OperationKind kind) {
  return kind == OperationKind::rms_norm || kind == OperationKind::layer_norm ||
         kind == OperationKind::rotary || kind == OperationKind::add ||
         kind == OperationKind::add_positions || kind == OperationKind::last_token;
}

/// ggml-alloc gives a tensor the smallest gap that holds it, or else the end.
Bytes best_fit_bytes(const std::vector<Lease>& leases) {
  std::vector<Lease> live;
  Bytes top = 0;
  for (Lease lease : leases) {
    std::erase_if(live, [&](const Lease& held) { return held.last_step < lease.first_step; });
    Bytes end = 0;
    Bytes best_gap = max_bytes;
    for (const Lease& held : live) {
      if (const Bytes gap = held.offset - end; gap >= lease.bytes && gap <= best_gap) {
        best_gap = gap;
        lease.offset = end;
      }
      end = held.offset + held.bytes;
    }
    if (best_gap == max_bytes) lease.offset = end;
    top = std::max(top, checked_sum(lease.offset, lease.bytes));
    live.insert(std::ranges::upper_bound(live, lease.offset, {}, &Lease::offset), lease);
  }
  return top;
}

/// The compute buffers, found as ggml-alloc finds them: by walking the largest graph, in which a full
/// micro-batch sees the whole cache and every token has an output.
class WorstGraph {
 public:
  WorstGraph(const Session& session, const Devices& devices)
      : session_(session),
        graph_(session.graph),
        devices_(devices),
        tokens_(session.micro_batch()),
        last_use_(last_uses(graph_)),
        pools_(session.machine.gpus.size() + 1, Pool{{}, std::vector<int>(graph_.tensors.size(), -1)}) {
    const std::vector<Side> sides = sides_of(session, devices, ceil_div(tokens_, session.sequences));
    add_inputs(sides);
    // The last operation is sampling, which is no part of the graph.
    for (; step_ + 1 < std::ssize(sides); ++step_)
      add_operation(sides[step_].cpu ? host : sides[step_].device);
  }

  Bytes bytes_on(int device) { return best_fit_bytes(pools_[device + 1].leases); }

 private:
  struct Pool {
    std::vector<Lease> leases;
    /// Indexed by tensor.
    std::vector<int> lease_of;
  };

  Bytes fp32_rows(std::int64_t columns) const { return checked_product(4 * tokens_, columns); }

  int hold(int device, Bytes bytes, std::int32_t until) {
    std::vector<Lease>& leases = pools_[device + 1].leases;
    if (bytes > 0) leases.push_back({bytes, step_, until});
    return static_cast<int>(leases.size()) - 1;
  }

  /// The embeddings that a caller may pass in place of tokens, and attention's masks.
  void add_inputs(const std::vector<Side>& sides) {
    const auto end = static_cast<std::int32_t>(sides.size());
    const std::int64_t copies = is_pipelined(session_, devices_) ? pipeline_copies : 1;
    std::vector<int> attending;
    std::int64_t window = 0;
    for (std::int32_t index = 0; index < end; ++index) {
      const Operation& operation = graph_.operations[index];
      if (operation.kind != OperationKind::attention) continue;
      const int device = sides[index].cpu ? host : sides[index].device;
      if (std::ranges::count(attending, device) == 0) attending.push_back(device);
      window = std::max<std::int64_t>(window, operation.attributes.window);
      first_attention_ = std::min(first_attention_, index);
      last_attention_ = index;
    }
    const std::int64_t window_cells =
        window == 0 ? 0 : cells_of(session_, session_.has(feature::window_sized_cache) ? window : 0);
    mask_bytes_ = fp32_rows(checked_product(shared_cells(), cells_of(session_, 0) + window_cells));
    const Bytes hidden = fp32_rows(graph_.operations.front().outputs[0].columns);
    if (!session_.build().is_ik()) hold(host, hidden, end);
    for (const int device : attending) {
      if (copies > 1) hold(device, checked_product(copies, hidden + mask_bytes_), end);
      hold(device, mask_bytes_, session_.kernels.flash_attention ? first_attention_ - 1 : last_attention_);
    }
    if (std::ranges::count(attending, host) == 0) hold(host, checked_product(copies, mask_bytes_), end);
    unmasked_ = attending;
  }

  /// Sequences in one cache see each other's cells, masked.
  std::int64_t shared_cells() const {
    return session_.flags.unified_cache || session_.build().is_ik() ? session_.slots : 1;
  }

  Bytes attention_scratch(const Operation& attention) const {
    const Attributes& set = attention.attributes;
    const std::int64_t window = attention.cache == no_tensor ? 0 : graph_.tensors[attention.cache].rows;
    const std::int64_t keys =
        checked_product(checked_product(shared_cells(), cells_of(session_, window)), set.heads);
    const Bytes cap = mib * session_.flags.attention_scratch_mib.value_or(
                                session_.has(feature::capped_attention_by_default) ? 256 : 0);
    const auto capped = [&](Bytes bytes) { return cap > 0 ? std::min(bytes, cap) : bytes; };
    const Bytes scores = session_.kernels.flash_attention ? 0 : capped(fp32_rows(keys));
    if (set.latent_columns == 0) return scores;
    // Keys and values in fp32 and then in fp16, or else queries and results as wide as the latent row.
    if (session_.kernels.expands_latents)
      return scores + 2 * capped(checked_product(keys, 8 * set.value_columns));
    return scores + 2 * fp32_rows(std::int64_t{set.heads} * set.latent_columns);
  }

  void add_operation(int device) {
    const Operation& operation = graph_.operations[step_];
    Pool& pool = pools_[device + 1];
    for (const Operand& input : operation.inputs) {
      if (input.tensor == graph_.input) continue;
      int& lease = pool.lease_of[input.tensor];
      if (lease < 0)
        lease = hold(device, fp32_rows(graph_.tensors[input.tensor].columns), last_use_[input.tensor]);
    }
    for (const TensorId weight : {operation.weight, operation.bias}) {
      if (weight != no_tensor && devices_.tensors[weight] != device)
        hold(device, graph_.tensors[weight].bytes, step_);
    }
    if (operation.kind == OperationKind::attention) {
      // The mask is converted, and its fp32 form freed, just before the first attention.
      if (session_.kernels.flash_attention && std::erase(unmasked_, device) > 0)
        pool.leases.push_back({mask_bytes_ / 2, step_ - 1, last_attention_});
      if (operation.cache != no_tensor && devices_.tensors[operation.cache] != device)
        hold(device, cache_size(session_, operation), step_);
      hold(device, attention_scratch(operation), step_);
    }
    for (std::size_t index = 0; index < operation.outputs.size(); ++index)
      add_result(device, operation, index);
  }

  void add_result(int device, const Operation& operation, std::size_t index) {
    Pool& pool = pools_[device + 1];
    const TensorId result = operation.outputs[index].tensor;
    const Bytes bytes = fp32_rows(graph_.tensors[result].columns);
    if (works_in_place(operation.kind)) {
      // A sum takes the place of its second term, which is the newer.
      const TensorId source =
          operation.inputs[operation.kind == OperationKind::rotary ? index : operation.inputs.size() - 1]
              .tensor;
      Lease& lease = pool.leases[pool.lease_of[source]];
      if (lease.last_step == step_ && lease.bytes == bytes) {
        lease.last_step = last_use_[result];
        pool.lease_of[result] = pool.lease_of[source];
        return;
      }
    }
    pool.lease_of[result] = hold(device, bytes, last_use_[result]);
  }

  const Session& session_;
  const Graph& graph_;
  const Devices& devices_;
  std::int64_t tokens_;
  std::vector<std::int32_t> last_use_;
  std::vector<Pool> pools_;
  std::int32_t step_ = 0;
  std::int32_t first_attention_ = INT32_MAX;
  std::int32_t last_attention_ = 0;
  Bytes mask_bytes_ = 0;
  /// Devices that have yet to convert the mask for flash attention.
  std::vector<int> unmasked_;
};

}  // namespace

Bytes cache_size(const Session& session, const Operation& attention) {
  const Attributes& set = attention.attributes;
  Bytes row = session.key_type.bytes_of(std::int64_t{set.kv_heads} * set.head_columns) +
              session.value_type.bytes_of(std::int64_t{set.kv_heads} * set.value_columns);
  if (set.latent_columns > 0) {
    const bool copies_values = session.build().is_ik()
                                   ? session.latent_mode == 1 && !session.kernels.flash_attention
                                   : !session.has(feature::latent_cache_without_values);
    const std::int64_t rank = set.latent_columns - (set.head_columns - set.value_columns);
    row = session.key_type.bytes_of(set.latent_columns) +
          (copies_values ? session.value_type.bytes_of(rank) : 0);
  }
  return checked_product(checked_product(row, session.slots),
                         cells_of(session, session.graph.tensors[attention.cache].rows));
}

bool shares_tied_matrix(const Graph& graph, const Devices& devices) {
  const TensorId table = graph.operations.front().weight;
  const Tensor& copy = graph.tensors.back();
  return copy.name.ends_with(".copy") && copy.type == graph.tensors[table].type &&
         devices.tensors[table] == host && devices.tensors[graph.tensors.size() - 1] == host;
}

bool is_pipelined(const Session& session, const Devices& devices) {
  return session.has(feature::pipelining) && session.gpus.size() > 1 &&
         session.flags.split_mode == SplitMode::layer && session.flags.cache_offload &&
         std::ranges::count(devices.layers, host) == 1 && session.flags.overrides.empty() &&
         std::ranges::none_of(session.graph.operations, [&](const Operation& operation) {
           return operation.kind == OperationKind::expert_matmul && devices.tensors[operation.weight] == host;
         });
}

BuffersByDevice buffers_of(const Session& session, const Devices& devices) {
  const Graph& graph = session.graph;
  BuffersByDevice buffers(session.machine.gpus.size());
  for (TensorId id = 0; id < std::ssize(graph.tensors); ++id) {
    if (graph.tensors[id].is_weight()) buffers[devices.tensors[id]].model += graph.tensors[id].bytes;
  }
  if (shares_tied_matrix(graph, devices)) buffers[host].model -= graph.tensors.back().bytes;
  for (const Operation& operation : graph.operations) {
    if (operation.cache == no_tensor) continue;
    Bytes& cache = buffers[devices.tensors[operation.cache]].cache;
    cache = checked_sum(cache, cache_size(session, operation));
  }
  WorstGraph worst(session, devices);
  for (int device = host; device < std::ssize(session.machine.gpus); ++device)
    buffers[device].compute = worst.bytes_on(device);
  return buffers;
}

}  // namespace spillcast::llama_cpp
