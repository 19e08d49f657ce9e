#include "sim/policies/pass_writer.hpp"

#include <algorithm>

#include "sim/policies/mover.hpp"
#include "sim/schedule/sizes.hpp"

namespace spillcast {
namespace {

/// One tile of one operation.
struct Piece {
  std::int32_t operation;
  Tile tile;
  bool last_tile;
};

/// A weight that has been brought, and the last operation that it was brought for.
struct StagedWeight {
  Range range;
  std::int32_t operation;
};

class PassWriter final : public Pass {
 public:
  PassWriter(Schedule& schedule, Layout& layout, const Placement& placement, const Loop& loop,
             const PassRules& rules)
      : schedule_(schedule),
        graph_(*schedule.graph),
        layout_(layout),
        placement_(placement),
        loop_(loop),
        rules_(rules),
        hooks_(rules.hooks),
        draft_(schedule, loop),
        mover_(schedule, layout, draft_, rules.routes),
        last_use_(last_uses(graph_)),
        activations_(schedule.batch.slices()) {}

  void write() {
    const Tiling tiling(graph_);
    std::vector<Piece> stage;
    for (std::int32_t index = 0; index < std::ssize(graph_.operations); ++index) {
      const std::vector<Tile> tiles =
          hooks_ != nullptr ? std::vector<Tile>(1) : tiling.tiles(graph_.operations[index]);
      for (const Tile& tile : tiles) {
        if (!stage.empty() && starts_stage(index, stage.back().operation)) write_stage(stage);
        stage.push_back({index, tile, &tile == &tiles.back()});
      }
    }
    write_stage(stage);
    send_caches_home();
    for (BufferId id = 0; id < std::ssize(schedule_.buffers); ++id) set_ring(id);
    draft_.finish(rules_.on_demand, rules_.launch);
  }

  void host(HostTask task, Await awaited) override {
    Step step{.kind = StepKind::host,
              .task = task,
              .stream = layout_.stream(StreamKind::host),
              .operation = step_.operation,
              .slice = step_.slice};
    draft_.await(step, awaited);
    if (task != HostTask::synchronize || !step.waits.empty()) draft_.add(std::move(step), {}, {});
  }

  void fetch_weights(std::int32_t operation, Place place) override {
    place = layout_.existing(place);
    for (const TensorId id : {graph_.operations[operation].weight, graph_.operations[operation].bias}) {
      if (id == no_tensor || as_near_as(layout_.home(id), place)) continue;
      bring_weight(layout_.home(id), place, {.operation = operation});
    }
  }

  void fetch_cache(Task task, Place place) override {
    const TensorId cache = graph_.operations[task.operation].cache;
    if (cache == no_tensor || !loop_.has_past()) return;
    const Range& home = layout_.home(cache, task.slice);
    place = layout_.existing(place);
    if (as_near_as(home, place)) return;
    fetched_caches_.push_back(mover_.bring(home, place, {.operation = task.operation, .slice = task.slice}));
  }

  void send_caches_home() override {
    for (const auto& [written, task] : unsent_caches_)
      send_home(written, {.operation = task.operation, .slice = task.slice});
    unsent_caches_.clear();
  }

 private:
  // A stage's weights are brought in once and serve every slice. In a plan it is a layer, or in the head,
  // where rows are few, a single tile.
  bool starts_stage(std::int32_t index, std::int32_t previous) const {
    if (hooks_ != nullptr) return hooks_->starts_stage(index);
    const Operation& operation = graph_.operations[index];
    return operation.layer != graph_.operations[previous].layer ||
           graph_.tensors[operation.inputs[0].tensor].per == Rows::sequence;
  }

  void write_stage(std::vector<Piece>& stage) {
    stage_end_ = stage.back().operation;
    for (std::int32_t slice = 0; slice < schedule_.batch.slices(); ++slice) {
      for (const Piece& piece : stage) write_piece(piece, slice);
    }
    stage.clear();
    std::erase_if(staged_weights_, [&](const StagedWeight& held) { return held.operation <= stage_end_; });
  }

  void set_ring(BufferId id) {
    const Buffer& buffer = schedule_.buffers[id];
    if (buffer.use != BufferUse::window) return;
    const Rings& rings = rules_.rings;
    const auto& ring = buffer.role == Role::weight ? rings.weights
                       : buffer.role == Role::kv   ? rings.caches
                                                   : rings.hidden;
    draft_.set_ring(id, ring[schedule_.memories[buffer.memory].tier]);
  }

  void write_piece(const Piece& piece, std::int32_t slice) {
    const Operation& operation = graph_.operations[piece.operation];
    const Task task{piece.operation, slice};
    if (hooks_ != nullptr && hooks_->skips(task)) return;
    step_ = {.operation = piece.operation, .slice = slice, .tile = piece.tile};
    const Side side = hooks_ != nullptr ? hooks_->side(task) : Side{runs_on_cpu(operation)};
    place_ = side.cpu ? Place{Tier::ram} : layout_.existing({Tier::gpu, side.device});
    if (hooks_ != nullptr) hooks_->before(*this, task);
    collect_reads(operation);
    if (hooks_ != nullptr) hooks_->before_kernel(*this, task);
    collect_writes(operation, task);

    Step compute = step_;
    compute.stream = side.cpu ? layout_.stream(StreamKind::cpu)
                              : layout_.stream(StreamKind::gpu, Traffic::data, side.device);
    draft_.add(std::move(compute), reads_, writes_);

    if (cache_) unsent_caches_.emplace_back(*cache_, task);
    if (hooks_ == nullptr || !hooks_->delays_cache_stores()) send_caches_home();
    if (!piece.last_tile) return;
    for (std::size_t index = 0; index < operation.outputs.size(); ++index)
      put_away(writes_[index], operation);
    std::erase_if(activations_[slice],
                  [&](const Range& held) { return last_use_[held.tensor] == piece.operation; });
    if (hooks_ != nullptr) hooks_->after(*this, task);
  }

  void collect_reads(const Operation& operation) {
    reads_.clear();
    held_pages_.clear();
    for (const Operand& input : operation.inputs) reads_.push_back(activation(input.tensor));
    if (operation.weight != no_tensor) reads_.push_back(weight(operation));
    if (operation.bias != no_tensor) reads_.push_back(staged_weight(layout_.home(operation.bias)));
    cache_ = staged_cache(operation);
    if (cache_ && loop_.has_past()) reads_.push_back(*cache_);
    reads_.insert(reads_.end(), held_pages_.begin(), held_pages_.end());
  }

  void collect_writes(const Operation& operation, Task task) {
    writes_.clear();
    for (const Operand& output : operation.outputs) writes_.push_back(result(output.tensor, operation));
    if (cache_) writes_.push_back(*cache_);
    Bytes workspace = hooks_ != nullptr ? hooks_->workspace(task) : 0;
    if (schedule_.plain_attention && operation.kind == OperationKind::attention) {
      workspace = checked_sum(workspace, score_bytes(graph_, operation, sequences(), loop_));
    }
    if (workspace > 0) writes_.push_back(draft_.lease(layout_.scratch(place_), {.bytes = workspace}));
  }

  std::int64_t sequences() const { return schedule_.batch.sequences_in(step_.slice); }
  bool spilled(const Range& home) const { return schedule_.tier_of(home) > rules_.first_tier; }

  bool reachable(const Range& range) const {
    return schedule_.place_of(range) == place_ || read_in_place(schedule_.buffers[range.buffer].backing);
  }
  bool as_near_as(const Range& range, Place place) const {
    return schedule_.tier_of(range) <= place.tier || read_in_place(schedule_.buffers[range.buffer].backing);
  }

  /// The activation's copy in that memory, if it has one.
  const Range* find(TensorId tensor, std::optional<Place> place = {}) const {
    for (const Range& held : activations_[step_.slice]) {
      if (held.tensor == tensor && (!place || schedule_.place_of(held) == place)) return &held;
    }
    return nullptr;
  }

  bool runs_on_cpu(const Operation& operation) const {
    if (!rules_.has_gpu) return true;
    if (operation.weight != no_tensor)
      return rules_.cpu_takes_spilled && spilled(layout_.home(operation.weight));
    const auto in = [&](Tier tier) {
      return [this, tier](const Operand& input) { return find(input.tensor, Place{tier}) != nullptr; };
    };
    const bool cpu_holds_inputs = rules_.cpu_takes_spilled && rules_.first_tier == Tier::gpu &&
                                  std::ranges::all_of(operation.inputs, in(Tier::ram)) &&
                                  !std::ranges::all_of(operation.inputs, in(Tier::gpu));
    if (operation.kind != OperationKind::attention) return cpu_holds_inputs;
    if (!rules_.cpu_attention) return false;
    if (operation.cache == no_tensor) return true;
    return spilled(layout_.home(operation.cache, step_.slice)) && (loop_.tokens == 1 || cpu_holds_inputs);
  }

  Range activation(TensorId tensor) {
    if (tensor == graph_.input) return mover_.bring(layout_.home(tensor, step_.slice), place_, step_);
    if (const Range* near = find(tensor, place_)) return *near;
    return activations_[step_.slice].emplace_back(mover_.bring(*find(tensor), place_, step_));
  }

  bool sends_whole(const Operation& operation) const {
    return hooks_ != nullptr ? hooks_->sends_whole(step_.operation)
                             : streams_all_experts(graph_, operation, schedule_.batch, loop_.tokens);
  }

  Range weight(const Operation& operation) {
    Range home = layout_.home(operation.weight);
    const Tensor& tensor = graph_.tensors[operation.weight];
    if (chooses_from_weight(operation) && !sends_whole(operation)) {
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

  /// A weight that is on its way goes on from where it has got to.
  Range bring_weight(const Range& home, Place place, const Step& served) {
    auto staged = std::ranges::find_if(staged_weights_, [&](const StagedWeight& held) {
      return held.range.tensor == home.tensor && held.range.first == home.first;
    });
    if (staged == staged_weights_.end()) staged = staged_weights_.insert(staged, {home, served.operation});
    staged->operation = std::max(staged->operation, served.operation);
    if (schedule_.buffers[staged->range.buffer].backing == HostMemory::managed) {
      staged->range = mover_.migrate(home, served);
    } else if (schedule_.tier_of(staged->range) >= place.tier) {
      staged->range = mover_.bring(staged->range, place, served);
    }
    return staged->range;
  }

  Range staged_weight(const Range& home) {
    const bool migrates = place_.tier == Tier::gpu && !rules_.on_demand &&
                          schedule_.buffers[home.buffer].backing == HostMemory::managed;
    if (!migrates)
      return reachable(home) ? home : mover_.bring(bring_weight(home, place_, step_), place_, step_);
    held_pages_.push_back(bring_weight(home, place_, step_));
    return home;
  }

  std::optional<Range> staged_cache(const Operation& operation) {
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

  /// Whether the result is a hidden state that must wait for its next stage in a slower tier.
  bool waits_elsewhere(TensorId tensor, const Operation& operation) const {
    if (placement_.hidden[step_.slice] <= place_.tier) return false;
    return hooks_ != nullptr ? last_use_[tensor] > stage_end_
                             : graph_.operations[last_use_[tensor]].layer > operation.layer;
  }

  Range result(TensorId tensor, const Operation& operation) {
    if (tensor == graph_.input) {
      const Range& home = layout_.home(tensor, step_.slice);
      return reachable(home) ? home : mover_.stage(home, place_);
    }
    if (const Range* earlier_tiles = find(tensor)) return *earlier_tiles;
    const Range content{.tensor = tensor,
                        .slice = step_.slice,
                        .bytes = activation_bytes(graph_.tensors[tensor], sequences(), loop_.tokens)};
    return activations_[step_.slice].emplace_back(waits_elsewhere(tensor, operation)
                                                      ? mover_.stage(content, place_)
                                                      : draft_.lease(layout_.scratch(place_), content));
  }

  void send_home(const Range& written, const Step& served) {
    const Range& home = layout_.home(written.tensor, served.slice);
    if (written != home) mover_.copy(written, home, served);
  }

  void put_away(const Range& written, const Operation& operation) {
    if (written.tensor == graph_.input) return send_home(written, step_);
    if (!waits_elsewhere(written.tensor, operation)) return;
    const Range kept = draft_.lease(layout_.scratch({placement_.hidden[step_.slice]}), written);
    mover_.copy(written, kept, step_);
    std::ranges::replace(activations_[step_.slice], written, kept);
  }

  Schedule& schedule_;
  const Graph& graph_;
  Layout& layout_;
  const Placement& placement_;
  const Loop& loop_;
  const PassRules& rules_;
  PassHooks* hooks_;
  PhaseDraft draft_;
  Mover mover_;
  std::vector<std::int32_t> last_use_;
  /// For each slice, every copy of the activations that are still needed.
  std::vector<std::vector<Range>> activations_;
  std::vector<StagedWeight> staged_weights_;
  std::vector<Range> fetched_caches_;
  std::vector<std::pair<Range, Task>> unsent_caches_;
  /// The last operation of the stage being written.
  std::int32_t stage_end_ = 0;

  // The task being written, and the memory that its processor works from.
  Step step_;
  Place place_;
  std::optional<Range> cache_;
  std::vector<Range> reads_;
  std::vector<Range> writes_;
  std::vector<Range> held_pages_;
};

}  // namespace

bool streams_all_experts(const Graph& graph, const Operation& operation, const Batch& batch,
                         std::int64_t tokens) {
  if (operation.kind != OperationKind::expert_matmul) return false;
  const Tensor& weight = graph.tensors[operation.weight];
  const double gathered =
      batch.slices() * choice_of(graph, operation, weight, batch.slice_size, tokens).expected;
  constexpr double nearly_all = 0.9;
  return gathered >= nearly_all * weight.experts;
}

void write_pass(Schedule& schedule, Layout& layout, const Placement& placement, const Loop& loop,
                const PassRules& rules) {
  PassWriter(schedule, layout, placement, loop, rules).write();
}

}  // namespace spillcast
