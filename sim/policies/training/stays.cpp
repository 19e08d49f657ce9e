#include "sim/policies/training/stays.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "sim/policies/workload.hpp"

namespace spillcast {
namespace {

/// A copy is given this many times what it would take alone, since it shares its way with others.
constexpr double copy_allowance = 2;

/// The first of [begin, end) for which `holds` is false, or else the larger of the two.
template <class Test>
std::int32_t first_failing(std::int32_t begin, std::int32_t end, Test holds) {
  const auto indices = std::views::iota(begin, std::max(begin, end));
  return begin + static_cast<std::int32_t>(std::ranges::partition_point(indices, holds) - indices.begin());
}

}  // namespace

Stays::Stays(const TrainingStep& step, const std::vector<Tier>& tiers, Tier working, std::int32_t begin,
             std::int32_t end)
    : step_(step),
      graph_(step.graph()),
      tiers_(tiers),
      working_(working),
      begin_(begin),
      end_(end),
      turn_(backward_start(graph_)),
      in_place_(end),
      stretches_(end) {
  // Direct I/O then needs no copy of its own.
  if (working == Tier::ram && std::ranges::count(tiers, Tier::disk) > 0) alignment_ = disk_block;
  const std::vector<std::int32_t> last_use = last_uses(graph_);
  std::vector<std::int32_t> open(graph_.tensors.size(), -1);
  stays_.reserve(graph_.tensors.size());
  for (std::int32_t index = begin; index < end; ++index) {
    if (index > begin) {
      const bool same = graph_.operations[index].layer == graph_.operations[index - 1].layer;
      stretches_[index] = stretches_[index - 1] + (same ? 0 : 1);
    }
    find(index, open, last_use);
  }
  Bytes total = 0;
  std::vector<Bytes> levels(end + 1);
  for (Stay& stay : stays_) {
    stay.from = stay.first_use;
    stay.until = stay.last_use;
    total = checked_sum(total, stay.bytes);
    levels[stay.from] += stay.bytes;
    levels[stay.until + 1] -= stay.bytes;
  }
  for (std::int32_t index = 1; index <= end; ++index) levels[index] += levels[index - 1];
  held_ = HeldBytes(std::move(levels));
}

void Stays::find(std::int32_t index, std::vector<std::int32_t>& open,
                 const std::vector<std::int32_t>& last_use) {
  const Operation& operation = graph_.operations[index];
  for (const Operand& input : operation.inputs) touch(input.tensor, index, false, open);
  for (const TensorId weight : {operation.weight, operation.bias}) {
    if (weight != no_tensor) touch(weight, index, false, open);
  }
  const TensorId first = operation.inputs[0].tensor;
  if (last_use[first] == index && may_overwrite_input(graph_, operation)) {
    in_place_[index] = true;
    open[operation.outputs[0].tensor] = open[first];
  }
  for (const Operand& output : operation.outputs) touch(output.tensor, index, true, open);
}

void Stays::touch(TensorId tensor, std::int32_t index, bool writes, std::vector<std::int32_t>& open) {
  const bool lasts = graph_.tensors[tensor].role != Role::activation;
  const bool elsewhere = tiers_[tensor] != working_;
  if (lasts && !elsewhere) return;
  const std::int32_t previous = open[tensor];
  const auto has_left = [&](std::int32_t last) {
    return lasts ? stretches_[last] != stretches_[index] : elsewhere && last < turn_ && index >= turn_;
  };
  if (previous < 0 || has_left(stays_[previous].last_use)) {
    open[tensor] = static_cast<std::int32_t>(stays_.size());
    if (previous >= 0) stays_[previous].next = open[tensor];
    stays_.push_back({.first_tensor = tensor,
                      .bytes = round_up(step_.bytes_of(tensor), alignment_),
                      .first_use = index,
                      .previous = previous,
                      .loaded = writes ? no_tensor : tensor});
  }
  Stay& stay = stays_[open[tensor]];
  stay.last_use = index;
  if (!writes || !elsewhere) return;
  stay.stored = tensor;
  stay.last_write = index;
}

Bytes Stays::peak() const {
  return held_.peak();
}

double Stays::copy_seconds(const Machine& machine, TensorId tensor, bool inward) const {
  const Tier far = std::max(tiers_[tensor], working_);
  double rate = far == Tier::disk ? (inward ? machine.disk.read_bytes_per_s : machine.disk.write_bytes_per_s)
                                  : HUGE_VAL;
  double latency = far == Tier::disk ? machine.disk.latency_s : 0;
  if (std::min(tiers_[tensor], working_) == Tier::gpu) {
    const Link& link = machine.gpus.front().link;
    rate = std::min(rate, inward ? link.h2d_bytes_per_s : link.d2h_bytes_per_s);
    latency += link.latency_s;
  }
  if (step_.blank.execution.nodes > 1 && graph_.tensors[tensor].is_weight())
    rate = std::min(rate, machine.network_bytes_per_s);
  return copy_allowance * (latency + static_cast<double>(step_.bytes_of(tensor)) / rate);
}

bool Stays::near_its_use(const Stay& stay, TensorId moved, std::int32_t index, const Overlap& overlap) const {
  const std::optional<std::int64_t> layers =
      graph_.tensors[moved].role == Role::activation ? overlap.activation_layers : overlap.state_layers;
  const std::int32_t use = index < stay.first_use ? stay.first_use : stay.last_use;
  return !layers || std::abs(stretches_[index] - stretches_[use]) <= *layers;
}

void Stays::hold_stores(const Machine& machine, const Overlap& overlap, const std::vector<double>& starts) {
  std::vector<Stay*> stores;
  for (Stay& stay : stays_) {
    if (stay.stored != no_tensor) stores.push_back(&stay);
  }
  std::ranges::stable_sort(stores, {}, &Stay::last_write);
  double ends = 0;
  for (Stay* stay : stores) {
    ends = std::max(ends, starts[stay->last_write + 1]) + copy_seconds(machine, stay->stored, false);
    // An activation that would stay into the backward pass had better not have left.
    const bool activation = graph_.tensors[stay->stored].role == Role::activation;
    const std::int32_t limit = activation ? turn_ : stay->next >= 0 ? stays_[stay->next].from : end_;
    const std::int32_t wanted =
        first_failing(stay->until + 1, std::min(limit, end_), [&](std::int32_t index) {
          return starts[index] < ends && near_its_use(*stay, stay->stored, index, overlap);
        });
    const std::int32_t granted = held_.first_above(stay->until + 1, wanted, overlap.room - stay->bytes);
    held_.add(stay->until + 1, granted, stay->bytes);
    stay->until = granted - 1;
  }
}

void Stays::advance_loads(const Machine& machine, const Overlap& overlap, const std::vector<double>& starts) {
  std::vector<double> deadlines(stays_.size());
  double latest = HUGE_VAL;
  for (std::size_t index = stays_.size(); index-- > 0;) {
    const Stay& stay = stays_[index];
    if (stay.loaded == no_tensor) continue;
    deadlines[index] = latest =
        std::min(latest, starts[stay.first_use]) - copy_seconds(machine, stay.loaded, true);
  }
  // Loads share a stream, so none may start before one that is needed sooner.
  std::array<std::int32_t, 2> earliest{begin_, begin_};
  for (std::size_t index = 0; index < stays_.size(); ++index) {
    Stay& stay = stays_[index];
    if (stay.loaded == no_tensor) continue;
    std::int32_t& queue = earliest[graph_.tensors[stay.loaded].is_weight() ? 1 : 0];
    const std::int32_t limit = std::max(queue, stay.previous >= 0 ? stays_[stay.previous].until + 1 : 0);
    const std::int32_t wanted = first_failing(std::min(limit, stay.from), stay.from, [&](std::int32_t from) {
      return starts[from + 1] <= deadlines[index] || !near_its_use(stay, stay.loaded, from, overlap);
    });
    const std::int32_t granted = held_.past_last_above(wanted, stay.from, overlap.room - stay.bytes);
    held_.add(granted, stay.from, stay.bytes);
    stay.from = granted;
    queue = std::max(queue, stay.from);
  }
}

void Stays::overlap_copies(const Machine& machine, const Overlap& overlap) {
  std::vector<double> starts(end_ + 1);
  for (std::int32_t index = begin_; index < end_; ++index)
    starts[index + 1] = starts[index] + step_.seconds[index];
  hold_stores(machine, overlap, starts);
  advance_loads(machine, overlap, starts);
}

}  // namespace spillcast
