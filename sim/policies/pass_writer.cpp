#include "sim/policies/pass_writer.hpp"

#include <algorithm>

#include "sim/model/network/network.hpp"
#include "sim/policies/pass_data.hpp"
#include "sim/schedule/ranks.hpp"
#include "sim/schedule/sizes.hpp"

namespace spillcast {
namespace {

/// One tile of one operation.
struct Piece {
  std::int32_t operation;
  Tile tile;
  bool last_tile;
};

/// Settles the order of the work, and which processor does it.
class PassWriter final : public Pass {
 public:
  PassWriter(Schedule& schedule, Layout& layout, const Placement& placement, const Loop& loop,
             const PassRules& rules)
      : schedule_(schedule),
        graph_(*schedule.graph),
        layout_(layout),
        loop_(loop),
        rules_(rules),
        hooks_(rules.hooks),
        draft_(schedule, loop),
        data_(schedule, layout, placement, loop, rules, draft_) {}

  void write() {
    const std::vector<Piece> pieces = cut_into_pieces();
    const std::int32_t slices = schedule_.batch.slices();
    const std::int32_t wave = wave_of(schedule_.batch, rules_.wave_slices).slices();
    for (std::int32_t first = 0; first < slices; first += wave) {
      std::size_t start = 0;
      for (std::size_t end = 1; end <= pieces.size(); ++end) {
        if (end < pieces.size() && !starts_stage(pieces[end].operation, pieces[end - 1].operation)) continue;
        write_stage(std::span(pieces).subspan(start, end - start), first, std::min(slices, first + wave));
        start = end;
      }
    }
    send_caches_home();
    for (BufferId id = 0; id < std::ssize(schedule_.buffers); ++id) set_ring(id);
    draft_.finish(rules_.on_demand, rules_.launch);
  }

  void host(HostTask task, Await awaited) override {
    const StreamId stream = layout_.stream(StreamKind::host);
    draft_.add_host({.task = task, .stream = stream, .operation = task_.operation, .slice = task_.slice},
                    awaited);
  }

  void fetch_weights(std::int32_t operation, Place place) override { data_.fetch_weights(operation, place); }
  void fetch_cache(Task task, Place place) override { data_.fetch_cache(task, place); }
  void send_caches_home() override { data_.send_caches_home(); }

 private:
  std::vector<Piece> cut_into_pieces() const {
    const Tiling tiling(graph_);
    std::vector<Piece> pieces;
    pieces.reserve(graph_.operations.size());
    for (std::int32_t index = 0; index < std::ssize(graph_.operations); ++index) {
      const Operation& operation = graph_.operations[index];
      if (hooks_ != nullptr || operation.kind != OperationKind::matmul) {
        pieces.push_back({index, {}, true});
        continue;
      }
      const std::vector<Tile> tiles = tiling.tiles(operation);
      for (const Tile& tile : tiles) pieces.push_back({index, tile, &tile == &tiles.back()});
    }
    return pieces;
  }

  // A stage's weights are brought in once and serve every slice of a wave. In a plan it is a layer, or in the
  // head, where rows are few, a single tile.
  bool starts_stage(std::int32_t index, std::int32_t previous) const {
    if (hooks_ != nullptr) return hooks_->starts_stage(index);
    const Operation& operation = graph_.operations[index];
    if (operation.layer != graph_.operations[previous].layer) return true;
    return takes_samples(graph_) ? index == previous
                                 : graph_.tensors[operation.inputs[0].tensor].per == Rows::sequence;
  }

  void write_stage(std::span<const Piece> stage, std::int32_t first_slice, std::int32_t end_slice) {
    data_.begin_stage(stage.back().operation);
    for (std::int32_t slice = first_slice; slice < end_slice; ++slice) {
      for (const Piece& piece : stage) write_piece(piece, slice);
    }
    data_.end_stage();
  }

  void set_ring(BufferId id) {
    const Buffer& buffer = schedule_.buffers[id];
    if (buffer.use != BufferUse::window) return;
    const Memory& memory = schedule_.memories[buffer.memory];
    const auto size_in = [&](const Rings& rings) {
      return (buffer.role == Role::weight ? rings.weights
              : buffer.role == Role::kv   ? rings.caches
                                          : rings.hidden)[memory.tier];
    };
    Bytes bytes = size_in(rules_.rings);
    for (std::int32_t device = 0; device < std::ssize(rules_.pipeline); ++device) {
      const std::int32_t owner = memory.tier == Tier::gpu ? device : host_of_gpu(schedule_.execution, device);
      if (owner == memory.device) bytes = std::max(bytes, size_in(rules_.pipeline[device].rings));
    }
    draft_.set_ring(id, bytes);
  }

  void write_piece(const Piece& piece, std::int32_t slice) {
    const Operation& operation = graph_.operations[piece.operation];
    const Task task{piece.operation, slice};
    if (hooks_ != nullptr && hooks_->skips(task)) return;
    task_ = task;
    Step step{.operation = piece.operation, .slice = slice, .tile = piece.tile};
    const Side side = hooks_ != nullptr ? hooks_->side(task)
                                        : Side{runs_on_cpu(operation), rules_.device_of(operation.layer)};
    const std::int32_t machine = host_of_gpu(schedule_.execution, side.device);
    data_.begin_task(step, side.cpu ? Place{Tier::ram, machine} : layout_.existing({Tier::gpu, side.device}));
    if (hooks_ != nullptr) hooks_->before(*this, task);
    const std::span<const Range> reads = data_.bring_operands(operation);
    if (hooks_ != nullptr) hooks_->before_kernel(*this, task);
    const std::span<const Range> writes =
        data_.make_results(operation, hooks_ != nullptr ? hooks_->workspace(task) : 0);
    step.stream = side.cpu ? layout_.stream(StreamKind::cpu, Traffic::data, machine)
                           : layout_.stream(StreamKind::gpu, Traffic::data, side.device);
    draft_.add(std::move(step), reads, writes);
    data_.end_task(operation, piece.last_tile);
    if (hooks_ != nullptr && piece.last_tile) hooks_->after(*this, task);
  }

  bool spilled(const Range& home) const { return schedule_.tier_of(home) > rules_.first_tier; }

  bool runs_on_cpu(const Operation& operation) const {
    if (!rules_.has_gpu) return true;
    if (operation.weight != no_tensor)
      return rules_.cpu_takes_spilled && spilled(layout_.home(operation.weight));
    const auto in = [&](Tier tier) {
      return [this, tier](const Operand& input) { return data_.has_copy(input.tensor, task_.slice, tier); };
    };
    const bool cpu_holds_inputs = rules_.cpu_takes_spilled && rules_.first_tier == Tier::gpu &&
                                  std::ranges::all_of(operation.inputs, in(Tier::ram)) &&
                                  !std::ranges::all_of(operation.inputs, in(Tier::gpu));
    if (operation.kind != OperationKind::attention) return cpu_holds_inputs;
    if (!rules_.cpu_attention) return false;
    if (operation.cache == no_tensor) return true;
    return spilled(layout_.home(operation.cache, task_.slice)) && (loop_.tokens == 1 || cpu_holds_inputs);
  }

  Schedule& schedule_;
  const Graph& graph_;
  Layout& layout_;
  const Loop& loop_;
  const PassRules& rules_;
  PassHooks* hooks_;
  PhaseDraft draft_;
  PassData data_;
  Task task_;
};

}  // namespace

std::int32_t PassRules::device_of(std::int32_t layer) const {
  return static_cast<std::int32_t>(std::ranges::upper_bound(pipeline, layer, {}, &PipelineStage::end_layer) -
                                   pipeline.begin());
}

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
