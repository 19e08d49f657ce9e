#include "sim/policies/pass_writer.hpp"

#include <algorithm>

#include "sim/policies/mover.hpp"
#include "sim/schedule/sizes.hpp"

namespace spillcast {
namespace {

/// One tile of one operation.
struct Task {
  std::int32_t operation;
  Tile tile;
  bool last_tile;
};

class PassWriter {
 public:
  PassWriter(Schedule& schedule, Layout& layout, const Placement& placement, const Loop& loop,
             const PassRules& rules)
      : schedule_(schedule),
        graph_(*schedule.graph),
        layout_(layout),
        placement_(placement),
        loop_(loop),
        rules_(rules),
        draft_(schedule, loop),
        mover_(schedule, layout, draft_),
        last_use_(last_uses(graph_)),
        activations_(schedule.batch.slices()) {}

  void write() {
    const Tiling tiling(graph_);
    std::vector<Task> stage;
    for (std::int32_t index = 0; index < std::ssize(graph_.operations); ++index) {
      const Operation& operation = graph_.operations[index];
      const std::vector<Tile> tiles = tiling.tiles(operation);
      for (const Tile& tile : tiles) {
        if (!stage.empty() && starts_stage(operation, graph_.operations[stage.back().operation]))
          write_stage(stage);
        stage.push_back({index, tile, &tile == &tiles.back()});
      }
    }
    write_stage(stage);
    for (BufferId id = 0; id < std::ssize(schedule_.buffers); ++id) set_ring(id);
    draft_.finish(rules_.on_demand);
  }

 private:
  // A stage's weights are brought in once and serve every slice. It is a layer, or in the head, where rows
  // are few, a single tile.
  bool starts_stage(const Operation& operation, const Operation& previous) const {
    return operation.layer != previous.layer ||
           graph_.tensors[operation.inputs[0].tensor].per == Rows::sequence;
  }

  void write_stage(std::vector<Task>& stage) {
    for (std::int32_t slice = 0; slice < schedule_.batch.slices(); ++slice) {
      for (const Task& task : stage) write_task(task, slice);
    }
    stage.clear();
    staged_weights_.clear();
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

  void write_task(const Task& task, std::int32_t slice) {
    const Operation& operation = graph_.operations[task.operation];
    step_ = {.operation = task.operation, .slice = slice, .tile = task.tile};
    const bool on_cpu = runs_on_cpu(operation);
    tier_ = on_cpu ? Tier::ram : rules_.first_tier;
    reads_.clear();
    writes_.clear();
    held_pages_.clear();
    for (const Operand& input : operation.inputs) reads_.push_back(activation(input.tensor));
    if (operation.weight != no_tensor) reads_.push_back(weight(operation));
    if (operation.bias != no_tensor) reads_.push_back(staged_weight(layout_.home(operation.bias)));
    const std::optional<Range> cache = staged_cache(operation);
    if (cache && loop_.has_past()) reads_.push_back(*cache);
    reads_.insert(reads_.end(), held_pages_.begin(), held_pages_.end());
    for (const Operand& output : operation.outputs) writes_.push_back(result(output.tensor, operation));
    if (cache) writes_.push_back(*cache);
    if (schedule_.plain_attention && operation.kind == OperationKind::attention) {
      const Bytes scores = score_bytes(graph_, operation, sequences(), loop_);
      writes_.push_back(draft_.lease(layout_.scratch(tier_), {.bytes = scores}));
    }

    Step compute = step_;
    compute.stream = layout_.stream(on_cpu ? StreamKind::cpu : StreamKind::gpu);
    draft_.add(std::move(compute), reads_, writes_);

    if (cache) send_home(*cache);
    if (!task.last_tile) return;
    for (std::size_t index = 0; index < operation.outputs.size(); ++index)
      put_away(writes_[index], operation);
    std::erase_if(activations_[slice],
                  [&](const Range& held) { return last_use_[held.tensor] == task.operation; });
  }

  std::int64_t sequences() const { return schedule_.batch.sequences_in(step_.slice); }
  bool spilled(const Range& home) const { return schedule_.tier_of(home) > rules_.first_tier; }

  bool reachable(const Range& range) const {
    return schedule_.tier_of(range) == tier_ || read_in_place(schedule_.buffers[range.buffer].backing);
  }

  /// The activation's copy in that tier, if it has one.
  const Range* find(TensorId tensor, std::optional<Tier> tier = {}) const {
    for (const Range& held : activations_[step_.slice]) {
      if (held.tensor == tensor && (!tier || schedule_.tier_of(held) == tier)) return &held;
    }
    return nullptr;
  }

  bool runs_on_cpu(const Operation& operation) const {
    if (!rules_.has_gpu) return true;
    if (operation.weight != no_tensor)
      return rules_.cpu_takes_spilled && spilled(layout_.home(operation.weight));
    const auto in = [&](Tier tier) {
      return [this, tier](const Operand& input) { return find(input.tensor, tier) != nullptr; };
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
    if (tensor == graph_.input) return mover_.bring(layout_.home(tensor, step_.slice), tier_, step_);
    if (const Range* near = find(tensor, tier_)) return *near;
    return activations_[step_.slice].emplace_back(mover_.bring(*find(tensor), tier_, step_));
  }

  Range weight(const Operation& operation) {
    Range home = layout_.home(operation.weight);
    const Tensor& tensor = graph_.tensors[operation.weight];
    if (chooses_from_weight(operation) &&
        !streams_all_experts(graph_, operation, schedule_.batch, loop_.tokens)) {
      if (reachable(home)) return home;
      const Choice choice = choice_of(graph_, operation, tensor, sequences(), loop_.tokens);
      const Range* indices = operation.kind == OperationKind::add_positions ? nullptr : &reads_.back();
      return mover_.gather(home, indices, checked_product(choice.most, choice.slot_bytes), tier_, step_);
    }
    const Extent tile = tile_extent(tensor, step_.tile);
    home.offset += tile.offset;
    home.first = tile.offset;
    home.bytes = tile.bytes;
    return staged_weight(home);
  }

  Range staged_weight(const Range& home) {
    const bool migrates = tier_ == Tier::gpu && !rules_.on_demand &&
                          schedule_.buffers[home.buffer].backing == HostMemory::managed;
    if (reachable(home) && !migrates) return home;
    auto staged = std::ranges::find_if(staged_weights_, [&](const Range& held) {
      return held.tensor == home.tensor && held.first == home.first;
    });
    if (staged == staged_weights_.end()) {
      staged = staged_weights_.insert(
          staged, migrates ? mover_.migrate(home, step_) : mover_.bring(home, tier_, step_));
    }
    if (!migrates) return *staged;
    held_pages_.push_back(*staged);
    return home;
  }

  std::optional<Range> staged_cache(const Operation& operation) {
    if (operation.cache == no_tensor) return {};
    const Range& home = layout_.home(operation.cache, step_.slice);
    if (reachable(home)) return home;
    return loop_.has_past() ? mover_.bring(home, tier_, step_) : mover_.stage(home, tier_);
  }

  /// Whether the result is a hidden state that must wait for its next layer in a slower tier.
  bool waits_elsewhere(TensorId tensor, const Operation& operation) const {
    return placement_.hidden[step_.slice] > tier_ &&
           graph_.operations[last_use_[tensor]].layer > operation.layer;
  }

  Range result(TensorId tensor, const Operation& operation) {
    if (tensor == graph_.input) {
      const Range& home = layout_.home(tensor, step_.slice);
      return reachable(home) ? home : mover_.stage(home, tier_);
    }
    if (const Range* earlier_tiles = find(tensor)) return *earlier_tiles;
    const Range content{.tensor = tensor,
                        .slice = step_.slice,
                        .bytes = activation_bytes(graph_.tensors[tensor], sequences(), loop_.tokens)};
    return activations_[step_.slice].emplace_back(waits_elsewhere(tensor, operation)
                                                      ? mover_.stage(content, tier_)
                                                      : draft_.lease(layout_.scratch(tier_), content));
  }

  void send_home(const Range& written) {
    const Range& home = layout_.home(written.tensor, step_.slice);
    if (written != home) mover_.copy(written, home, step_);
  }

  void put_away(const Range& written, const Operation& operation) {
    if (written.tensor == graph_.input) return send_home(written);
    if (!waits_elsewhere(written.tensor, operation)) return;
    const Range kept = draft_.lease(layout_.scratch(placement_.hidden[step_.slice]), written);
    mover_.copy(written, kept, step_);
    std::ranges::replace(activations_[step_.slice], written, kept);
  }

  Schedule& schedule_;
  const Graph& graph_;
  Layout& layout_;
  const Placement& placement_;
  const Loop& loop_;
  const PassRules& rules_;
  PhaseDraft draft_;
  Mover mover_;
  std::vector<std::int32_t> last_use_;
  /// For each slice, every copy of the activations that are still needed.
  std::vector<std::vector<Range>> activations_;
  std::vector<Range> staged_weights_;

  // The task being written, and the tier that its processor works from.
  Step step_;
  Tier tier_ = Tier::gpu;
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
