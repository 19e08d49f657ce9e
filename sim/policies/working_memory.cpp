#include "sim/policies/working_memory.hpp"

#include <algorithm>

#include "sim/schedule/sizes.hpp"

namespace spillcast {
namespace {

Bytes peak_activations(const Graph& graph, const Workload& work, const Loop& loop, Layers layers,
                       const std::vector<std::int32_t>& last_use) {
  std::vector<Bytes> freed_after(graph.operations.size());
  Bytes live = 0;
  Bytes peak = 0;
  for (std::size_t index = 0; index < graph.operations.size(); ++index) {
    const Operation& operation = graph.operations[index];
    if (!layers.has(operation.layer)) continue;
    for (const Operand& output : operation.outputs) {
      const Bytes bytes =
          home_bytes(activation_bytes(graph.tensors[output.tensor], work.batch.slice_size, loop.tokens));
      live = checked_sum(live, bytes);
      freed_after[last_use[output.tensor]] += bytes;
    }
    const bool scores = work.plain_attention && operation.kind == OperationKind::attention;
    peak = std::max(peak, live + (scores ? score_bytes(graph, operation, work.batch.slice_size, loop) : 0));
    live -= freed_after[index];
  }
  return peak;
}

}  // namespace

WorkingMemory::WorkingMemory(const Graph& graph, const Workload& work, Tier first_tier, bool streams_to_gpu,
                             Layers layers)
    : graph_(graph),
      work_(work),
      first_tier_(first_tier),
      streams_to_gpu_(streams_to_gpu),
      passed_states_((layers.first > 0 ? 1 : 0) + (layers.has(graph.blocks + 1) ? 0 : 1)),
      hidden_(home_bytes(hidden_bytes(graph, work.batch.slice_size, work.most_tokens()))) {
  const std::vector<std::int32_t> last_use = last_uses(graph);
  // Without a table of scores, only the number of tokens matters.
  for (const Loop& loop : work.loops) {
    if (work.plain_attention || loop.tokens == work.most_tokens())
      scratch_ = std::max(scratch_, peak_activations(graph, work, loop, layers, last_use));
  }
  const Tiling tiling(graph);
  for (const Operation& operation : graph.operations) {
    if (!layers.has(operation.layer)) continue;
    for (const TensorId id : {operation.bias, operation.cache}) {
      if (id == no_tensor) continue;
      const Tensor& held = graph.tensors[id];
      held.is_weight() ? weights_.push_back({id, operation.layer, held.bytes, held.bytes})
                       : caches_.push_back(id);
    }
    if (operation.weight == no_tensor) continue;
    WeightUse use{operation.weight, operation.layer, graph.tensors[operation.weight].bytes,
                  tiling.piece_bytes(operation)};
    if (chooses_from_weight(operation) &&
        !streams_all_experts(graph, operation, wave_of(work.batch, work.wave_slices), work.most_tokens())) {
      const Choice choice =
          choice_of(graph, operation, graph.tensors[use.tensor], work.batch.slice_size, work.most_tokens());
      use.bytes = use.piece = checked_product(choice.most, choice.slot_bytes);
    }
    weights_.push_back(use);
  }
}

void WorkingMemory::size_weight_ring(const Placement& placement, Tier tier, std::int64_t depth,
                                     Need& need) const {
  const Bytes padding = tier == Tier::ram ? 3 * disk_block : range_alignment;
  std::vector<Bytes> layers(graph_.blocks + 2);
  Bytes total = 0;
  Bytes piece = 0;
  for (const WeightUse& use : weights_) {
    if (placement.weight(use.tensor) <= tier) continue;
    total += use.bytes + padding * ceil_div(use.bytes, use.piece);
    layers[use.layer] += use.piece + padding;
    piece = std::max(piece, use.piece + padding);
  }
  const Bytes layer = std::ranges::max(layers);
  need.weight_piece[tier] = wave_of(work_.batch, work_.wave_slices).slices() > 1 ? layer : piece;
  const bool holds_all = layer == 0 || depth >= total / layer;
  const Bytes layers_ahead = holds_all ? total : (depth + 1) * layer;
  need.wanted.weights[tier] = depth == 0 ? need.weight_piece[tier] : layers_ahead;
}

WorkingMemory::Need WorkingMemory::need(const Placement& placement, std::int64_t depth) const {
  Need need;
  for (const Tier tier : {Tier::gpu, Tier::ram}) {
    if (tier < first_tier_) continue;
    if (tier == Tier::ram || streams_to_gpu_) size_weight_ring(placement, tier, depth, need);
    Bytes largest = 0;
    std::int64_t count = 0;
    for (const TensorId cache : caches_) {
      for (std::int32_t slice = 0; slice < work_.batch.slices(); ++slice) {
        if (placement.cache(cache, slice) <= tier) continue;
        largest =
            std::max(largest, cache_bytes(graph_.tensors[cache], work_.batch.slice_size, work_.positions));
        ++count;
      }
    }
    need.wanted.caches[tier] = checked_product(std::min(depth + 1, count), home_bytes(largest));
    // A slice's hidden state needs one place on its way in and one on its way out.
    const auto spilled = std::ranges::count_if(placement.hidden, [&](Tier home) { return home > tier; });
    const std::int64_t passed = tier == first_tier_ ? passed_states_ * std::min(2, work_.batch.slices()) : 0;
    need.wanted.hidden[tier] = checked_product(2 * std::min(depth + 1, spilled) + passed, hidden_);
  }
  return need;
}

}  // namespace spillcast
