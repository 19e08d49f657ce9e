#include "sim/policies/pass_data.hpp"

#include <algorithm>

#include "sim/schedule/ranks.hpp"
#include "sim/schedule/sizes.hpp"

namespace spillcast {

PassData::PassData(Schedule& schedule, Layout& layout, const Placement& placement, const Loop& loop,
                   const PassRules& rules, PhaseDraft& draft)
    : schedule_(schedule),
      graph_(*schedule.graph),
      layout_(layout),
      placement_(placement),
      loop_(loop),
      rules_(rules),
      draft_(draft),
      mover_(schedule, layout, draft, rules.routes),
      last_use_(last_uses(graph_)),
      completions_(schedule.partials.empty() ? 0 : graph_.tensors.size()),
      activations_(schedule.batch.slices()) {
  for (const Partial& partial : schedule.partials) completions_[partial.tensor] = partial.completed_by;
}

void PassData::begin_task(const Step& step, Place place) {
  step_ = step;
  place_ = place;
}

std::span<const Range> PassData::bring_operands(const Operation& operation) {
  reads_.clear();
  held_pages_.clear();
  for (const Operand& input : operation.inputs) reads_.push_back(activation(input.tensor));
  if (operation.weight != no_tensor) reads_.push_back(weight(operation));
  if (operation.bias != no_tensor) reads_.push_back(staged_weight(layout_.home(operation.bias)));
  const bool has_statistics = operation.cache != no_tensor && graph_.tensors[operation.cache].is_weight();
  if (has_statistics) reads_.push_back(staged_weight(layout_.home(operation.cache)));
  cache_ = has_statistics ? std::nullopt : staged_cache(operation);
  if (cache_ && loop_.has_past()) reads_.push_back(*cache_);
  reads_.insert(reads_.end(), held_pages_.begin(), held_pages_.end());
  return reads_;
}

std::span<const Range> PassData::make_results(const Operation& operation, Bytes workspace) {
  writes_.clear();
  for (const Operand& output : operation.outputs) writes_.push_back(result(output.tensor, operation));
  if (cache_) writes_.push_back(*cache_);
  if (schedule_.plain_attention && operation.kind == OperationKind::attention) {
    workspace = checked_sum(workspace, score_bytes(graph_, operation, sequences(), loop_));
  }
  if (workspace > 0) writes_.push_back(draft_.lease(layout_.scratch(place_), {.bytes = workspace}));
  return writes_;
}

void PassData::end_task(const Operation& operation, bool last_tile) {
  if (cache_) unsent_caches_.emplace_back(*cache_, Task{step_.operation, step_.slice});
  if (rules_.hooks == nullptr || !rules_.hooks->delays_cache_stores()) send_caches_home();
  if (!last_tile) return;
  for (std::size_t index = 0; index < operation.outputs.size(); ++index) put_away(writes_[index], operation);
  std::erase_if(activations_[step_.slice],
                [&](const Range& held) { return last_use_[held.tensor] == step_.operation; });
}

void PassData::end_stage() {
  std::erase_if(staged_weights_, [&](const StagedWeight& held) { return held.operation <= stage_end_; });
}

void PassData::fetch_weights(std::int32_t operation, Place place) {
  place = layout_.existing(place);
  for (const TensorId id : {graph_.operations[operation].weight, graph_.operations[operation].bias}) {
    if (id == no_tensor || as_near_as(layout_.home(id), place)) continue;
    bring_weight(layout_.home(id), place, {.operation = operation});
  }
}

void PassData::fetch_cache(Task task, Place place) {
  const TensorId cache = graph_.operations[task.operation].cache;
  if (cache == no_tensor || !loop_.has_past()) return;
  const Range& home = layout_.home(cache, task.slice);
  place = layout_.existing(place);
  if (as_near_as(home, place)) return;
  fetched_caches_.push_back(mover_.bring(home, place, {.operation = task.operation, .slice = task.slice}));
}

void PassData::send_caches_home() {
  for (const auto& [written, task] : unsent_caches_)
    send_home(written, {.operation = task.operation, .slice = task.slice});
  unsent_caches_.clear();
}

bool PassData::has_copy(TensorId tensor, std::int32_t slice, Tier tier) const {
  return std::ranges::any_of(activations_[slice], [&](const Range& held) {
    return held.tensor == tensor && schedule_.tier_of(held) == tier;
  });
}

bool PassData::reachable(const Range& range) const {
  return schedule_.place_of(range) == place_ || read_in_place(schedule_.buffers[range.buffer].backing);
}

bool PassData::as_near_as(const Range& range, Place place) const {
  return schedule_.tier_of(range) <= place.tier || read_in_place(schedule_.buffers[range.buffer].backing);
}

const Range* PassData::find(TensorId tensor, std::optional<Place> place) const {
  for (const Range& held : activations_[step_.slice]) {
    if (held.tensor == tensor && (!place || schedule_.place_of(held) == place)) return &held;
  }
  return nullptr;
}

Range PassData::activation(TensorId tensor) {
  if (tensor == graph_.input) return mover_.bring(layout_.home(tensor, step_.slice), place_, step_);
  if (const Range* near = find(tensor, place_)) return *near;
  return activations_[step_.slice].emplace_back(mover_.bring(*find(tensor), place_, step_));
}

Range PassData::weight(const Operation& operation) {
  Range home = layout_.home(operation.weight);
  const Tensor& tensor = graph_.tensors[operation.weight];
  const auto sends_whole = [&] {
    return rules_.hooks != nullptr
               ? rules_.hooks->sends_whole(step_.operation)
               : streams_all_experts(graph_, operation, wave_of(schedule_.batch, rules_.wave_slices),
                                     loop_.tokens);
  };
  if (chooses_from_weight(operation) && !sends_whole()) {
    if (reachable(home)) return home;
    const Choice choice = choice_of(graph_, operation, tensor, sequences(), loop_.tokens);
    const Range* indices = operation.kind == OperationKind::add_positions ? nullptr : &reads_.back();
    return mover_.gather(home, indices, checked_product(choice.most, choice.slot_bytes), place_, step_);
  }
  const Extent tile = tile_extent(tensor, step_.tile);
  home.offset += tile.offset;
  home.first = tile.offset;
  home.bytes = tile.bytes;
  return staged_weight(home);
}

// A weight that is on its way goes on from where it has got to.
Range PassData::bring_weight(const Range& home, Place place, const Step& served) {
  auto staged = std::ranges::find_if(staged_weights_, [&](const StagedWeight& held) {
    return held.range.tensor == home.tensor && held.range.first == home.first;
  });
  if (staged == staged_weights_.end()) staged = staged_weights_.insert(staged, {home, served.operation});
  staged->operation = std::max(staged->operation, served.operation);
  if (schedule_.buffers[staged->range.buffer].backing == HostMemory::managed) {
    staged->range = mover_.migrate(home, place, served);
  } else if (schedule_.tier_of(staged->range) >= place.tier) {
    staged->range = mover_.bring(staged->range, place, served);
  }
  return staged->range;
}

Range PassData::staged_weight(const Range& home) {
  const bool migrates = place_.tier == Tier::gpu && !rules_.on_demand &&
                        schedule_.buffers[home.buffer].backing == HostMemory::managed;
  if (!migrates)
    return reachable(home) ? home : mover_.bring(bring_weight(home, place_, step_), place_, step_);
  held_pages_.push_back(bring_weight(home, place_, step_));
  return home;
}

std::optional<Range> PassData::staged_cache(const Operation& operation) {
  if (operation.cache == no_tensor) return {};
  Range source = layout_.home(operation.cache, step_.slice);
  if (reachable(source)) return source;
  const auto fetched = std::ranges::find_if(fetched_caches_, [&](const Range& held) {
    return held.tensor == source.tensor && held.slice == source.slice;
  });
  if (fetched != fetched_caches_.end()) {
    source = *fetched;
    fetched_caches_.erase(fetched);
  }
  return loop_.has_past() ? mover_.bring(source, place_, step_) : mover_.stage(source, place_);
}

// Whether the result is a hidden state that must wait for its next stage in a slower tier.
bool PassData::waits_elsewhere(TensorId tensor, const Operation& operation) const {
  if (placement_.hidden[step_.slice] <= place_.tier) return false;
  return rules_.hooks != nullptr ? last_use_[tensor] > stage_end_
                                 : graph_.operations[last_use_[tensor]].layer > operation.layer;
}

// What goes to the next GPU lies in a window, so that the next slice need not wait for it to be sent.
bool PassData::is_passed_on(TensorId tensor, const Operation& operation) const {
  return rules_.wave_slices == 1 &&
         rules_.device_of(graph_.operations[last_use_[tensor]].layer) != rules_.device_of(operation.layer);
}

Range PassData::result(TensorId tensor, const Operation& operation) {
  if (tensor == graph_.input) {
    const Range& home = layout_.home(tensor, step_.slice);
    return reachable(home) ? home : mover_.stage(home, place_);
  }
  if (const Range* earlier_tiles = find(tensor)) return *earlier_tiles;
  const Range content{.tensor = tensor,
                      .slice = step_.slice,
                      .bytes = activation_bytes(graph_.tensors[tensor], sequences(), loop_.tokens)};
  return activations_[step_.slice].emplace_back(waits_elsewhere(tensor, operation) ||
                                                        is_passed_on(tensor, operation)
                                                    ? mover_.stage(content, place_)
                                                    : draft_.lease(layout_.scratch(place_), content));
}

void PassData::send_home(const Range& written, const Step& served) {
  const Range& home = layout_.home(written.tensor, served.slice);
  if (written != home) mover_.copy(written, home, served);
}

void PassData::put_away(const Range& written, const Operation& operation) {
  if (!completions_.empty() && completions_[written.tensor]) {
    Step served = step_;
    // Ranks that share the weights of a machine each have their own sequences.
    if (schedule_.execution.rank_weights == RankWeights::shared) served.among = Among::machines;
    mover_.collective(*completions_[written.tensor], written, written, std::move(served));
  }
  if (written.tensor == graph_.input) return send_home(written, step_);
  if (!waits_elsewhere(written.tensor, operation)) return;
  const Place slower{placement_.hidden[step_.slice], host_of(schedule_.execution, place_)};
  const Range kept = draft_.lease(layout_.scratch(slower), written);
  mover_.copy(written, kept, step_);
  std::ranges::replace(activations_[step_.slice], written, kept);
}

}  // namespace spillcast
