#include "sim/policies/training/step_writer.hpp"

#include <algorithm>
#include <array>

#include "sim/policies/mover.hpp"

namespace spillcast {
namespace {

/// One piece may arrive while a second is in use and a third leaves.
constexpr std::int64_t pieces_in_flight = 3;

/// Writes one phase: the passes over some micro-batches, or the update.
class PhaseWriter {
 public:
  PhaseWriter(Schedule& schedule, Layout& layout, const TrainingStep& step, const StepRules& rules,
              const Stays& stays, const Loop& loop, bool on_cpu)
      : schedule_(schedule),
        graph_(step.graph()),
        layout_(layout),
        step_(step),
        rules_(rules),
        stays_(stays),
        draft_(schedule, loop),
        mover_(schedule, layout, draft_),
        place_(on_cpu ? Place{Tier::ram} : layout.existing({Tier::gpu})),
        pool_(layout.scratch(place_)),
        stream_(layout.stream(on_cpu ? StreamKind::cpu : StreamKind::gpu)),
        current_(graph_.tensors.size()),
        away_(graph_.tensors.size()),
        rooms_(stays.all().size()),
        last_write_(graph_.tensors.size(), -1) {
    draft_.pack(pool_, stays.alignment());
    for (const Range& home : schedule.homes) current_[home.tensor] = away_[home.tensor] = home;
  }

  /// `last` says that the gradients are complete once this phase has written them.
  void write(std::int32_t begin, std::int32_t end, bool last) {
    last_ = last;
    std::vector<Events> events(end);
    for (std::int32_t id = 0; id < std::ssize(stays_.all()); ++id) {
      const Stay& stay = stays_.all()[id];
      if (stay.loaded != no_tensor) events[stay.from].loads.push_back(id);
      if (stay.stored != no_tensor) events[stay.last_write].stores.push_back(id);
      if (stay.until > stay.last_use) events[stay.until].holds.push_back(id);
    }
    for (std::int32_t index = begin; index < end; ++index) {
      for (const Operand& output : graph_.operations[index].outputs) last_write_[output.tensor] = index;
    }
    for (std::int32_t index = begin; index < end; ++index) {
      if (rules_.before) rules_.before(draft_, layout_, index);
      for (const std::int32_t id : events[index].loads) load(id);
      compute(index);
      for (const std::int32_t id : events[index].stores) store(id);
      for (const Operand& output : graph_.operations[index].outputs) share(output.tensor, index);
      for (const std::int32_t id : events[index].holds) draft_.hold(rooms_[id]);
      if (index == 0) feed();
    }
    for (BufferId id = 0; id < std::ssize(schedule_.buffers); ++id) {
      if (schedule_.buffers[id].use == BufferUse::window) draft_.set_ring(id, ring_);
    }
    const bool eager = schedule_.training->kernels == JobKernels::eager;
    const bool updates = graph_.operations[begin].duty == Duty::update;
    draft_.finish(rules_.on_demand || (updates && rules_.serial_update),
                  eager ? Launch::python : Launch::plain);
  }

 private:
  struct Events {
    std::vector<std::int32_t> loads;
    std::vector<std::int32_t> stores;
    std::vector<std::int32_t> holds;
  };

  Role role_of(TensorId tensor) const { return graph_.tensors[tensor].role; }
  Range content(TensorId tensor) const { return {.tensor = tensor, .bytes = step_.bytes_of(tensor)}; }

  void copy(const Range& from, const Range& to, std::int32_t served) {
    if (schedule_.tier_of(from) == Tier::disk || schedule_.tier_of(to) == Tier::disk)
      ring_ = std::max(ring_, pieces_in_flight * round_up(from.bytes + 2 * disk_block, disk_block));
    mover_.copy(from, to, {.operation = served});
  }

  void exchange(StepKind kind, const Range& range, std::int32_t served) {
    if (step_.ranks() > 1) mover_.collective(kind, range, range, {.operation = served});
  }

  void load(std::int32_t id) {
    const Stay& stay = stays_.all()[id];
    const Range room = rooms_[id] = current_[stay.loaded] = draft_.lease(pool_, content(stay.loaded));
    copy(away_[stay.loaded], room, stay.first_use);
    if (is_model_weight(graph_.tensors[stay.loaded]) &&
        graph_.operations[stay.first_use].duty != Duty::update)
      exchange(StepKind::all_gather, room, stay.first_use);
  }

  void store(std::int32_t id) {
    const Stay& stay = stays_.all()[id];
    const TensorId tensor = stay.stored;
    rooms_[id] = current_[tensor];
    if (role_of(tensor) == Role::gradient) exchange(StepKind::reduce_scatter, rooms_[id], stay.last_write);
    if (role_of(tensor) == Role::activation)
      away_[tensor] = draft_.lease(layout_.scratch({rules_.tiers[tensor]}, rules_.backing), content(tensor));
    copy(rooms_[id], away_[tensor], stay.last_write);
  }

  /// What every rank needs whole, and holds where it computes, is exchanged once it is final.
  void share(TensorId tensor, std::int32_t index) {
    if (last_write_[tensor] != index || rules_.tiers[tensor] != schedule_.memories.front().tier) return;
    if (role_of(tensor) == Role::gradient && last_)
      exchange(step_.sharded ? StepKind::reduce_scatter : StepKind::all_reduce, away_[tensor], index);
    if (is_model_weight(graph_.tensors[tensor]) && step_.sharded &&
        graph_.operations[index].duty == Duty::update)
      exchange(StepKind::all_gather, away_[tensor], index);
  }

  void compute(std::int32_t index) {
    const Operation& operation = graph_.operations[index];
    reads_.clear();
    writes_.clear();
    for (const Operand& input : operation.inputs) reads_.push_back(current_[input.tensor]);
    for (const TensorId weight : {operation.weight, operation.bias}) {
      if (weight != no_tensor) reads_.push_back(current_[weight]);
    }
    // Stays are listed in the order that operations first name them.
    const std::vector<Stay>& all = stays_.all();
    for (; next_stay_ < all.size() && all[next_stay_].first_use == index; ++next_stay_) {
      const Stay& stay = all[next_stay_];
      if (stay.loaded == no_tensor)
        current_[stay.first_tensor] = draft_.lease(pool_, content(stay.first_tensor));
    }
    if (stays_.overwrites_input(index)) {
      const TensorId result = operation.outputs[0].tensor;
      current_[result] = reads_[0];
      current_[result].tensor = result;
    }
    for (const Operand& output : operation.outputs) writes_.push_back(current_[output.tensor]);
    draft_.add({.stream = stream_, .operation = index}, reads_, writes_);
  }

  void feed() {
    const std::vector<Operand>& next = graph_.operations.front().inputs;
    const std::array homes{away_[next[0].tensor], away_[next[1].tensor]};
    std::array landed = homes;
    const bool staged = place_.tier == Tier::gpu;
    if (staged) {
      for (Range& range : landed) range = mover_.stage(range, {Tier::ram});
    }
    draft_.add({.kind = StepKind::feed, .stream = layout_.stream(StreamKind::read, Traffic::batches)}, {},
               landed);
    for (std::size_t index = 0; staged && index < homes.size(); ++index) copy(landed[index], homes[index], 0);
  }

  Schedule& schedule_;
  const Graph& graph_;
  Layout& layout_;
  const TrainingStep& step_;
  const StepRules& rules_;
  const Stays& stays_;
  PhaseDraft draft_;
  Mover mover_;
  Place place_;
  BufferId pool_;
  StreamId stream_;
  /// By tensor: where operations find it now, and where it is kept meanwhile.
  std::vector<Range> current_;
  std::vector<Range> away_;
  /// By stay.
  std::vector<Range> rooms_;
  std::vector<std::int32_t> last_write_;
  std::size_t next_stay_ = 0;
  bool last_ = false;
  Bytes ring_ = 0;
  std::vector<Range> reads_;
  std::vector<Range> writes_;
};

Placement homes_of(const Graph& graph, const StepRules& rules) {
  Placement placement{.first_entry = std::vector<std::int32_t>(graph.tensors.size(), -1)};
  for (std::size_t id = 0; id < graph.tensors.size(); ++id) {
    if (graph.tensors[id].role == Role::activation) continue;
    placement.first_entry[id] = static_cast<std::int32_t>(placement.entries.size());
    placement.entries.push_back(rules.tiers[id]);
  }
  return placement;
}

}  // namespace

Schedule write_training_step(const TrainingStep& step, const Machine& machine, const StepRules& rules) {
  Schedule schedule = step.blank;
  const Graph& graph = step.graph();
  const Workload work{.batch = schedule.batch, .loops = {{"train", step.passes, step.tokens}}};
  Layout layout(schedule, machine, work, homes_of(graph, rules), rules.backing);
  const Tier first = first_tier(machine);
  const std::int32_t updates = update_start(graph);
  const auto count = static_cast<std::int32_t>(graph.operations.size());

  Stays passes(step, rules.tiers, first, 0, updates);
  if (!rules.on_demand) passes.overlap_copies(machine, rules.overlap);
  // Only the last pass exchanges the gradients that stay, so it differs from the others.
  const std::int64_t earlier = step.ranks() > 1 ? step.passes - 1 : 0;
  const bool no_gpu = machine.gpus.empty();
  if (earlier > 0)
    PhaseWriter(schedule, layout, step, rules, passes, {"train", earlier, step.tokens}, no_gpu)
        .write(0, updates, false);
  PhaseWriter(schedule, layout, step, rules, passes, {"train", step.passes - earlier, step.tokens}, no_gpu)
      .write(0, updates, true);

  const bool on_cpu = no_gpu || rules.update_on_cpu;
  const Tier working = on_cpu ? Tier::ram : first;
  Stays update(step, rules.tiers, working, updates, count);
  const Bytes wanted = checked_product(pieces_in_flight, update.peak());
  const Bytes room =
      working == first ? std::min(rules.overlap.room, std::max(passes.peak(), wanted)) : wanted;
  if (!rules.on_demand && !rules.serial_update) update.overlap_copies(machine, {room});
  PhaseWriter(schedule, layout, step, rules, update, {"update", 1, step.tokens}, on_cpu)
      .write(updates, count, false);
  if (rules.finish) rules.finish(layout);
  return schedule;
}

}  // namespace spillcast
