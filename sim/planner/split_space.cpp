#include "sim/planner/split_space.hpp"

#include <algorithm>

#include "sim/planner/batches.hpp"
#include "sim/planner/dials.hpp"
#include "sim/planner/kept_keys.hpp"

namespace spillcast::planner {
namespace {

using Turn = std::function<void(Plan&, std::int64_t& batch)>;
using Turns = std::vector<Turn>;

template <class Member, class Value>
Turns setting(Member Plan::*member, std::initializer_list<Value> values) {
  Turns turns{[](Plan& /*plan*/, std::int64_t& /*batch*/) {}};
  for (const Value& value : values)
    turns.emplace_back([member, value](Plan& plan, std::int64_t& /*batch*/) { plan.*member = value; });
  return turns;
}

Turns batch_sizes(std::int64_t most) {
  Turns turns;
  for (const std::int64_t size : rising_counts(most))
    turns.emplace_back([size](Plan& /*plan*/, std::int64_t& batch) { batch = size; });
  return turns;
}

Turns slicings(std::int64_t most) {
  Turns turns;
  for (std::int64_t count = 1; count <= most; count *= 2) {
    turns.emplace_back([count](Plan& plan, std::int64_t& batch) {
      if (count > 1 && batch > 1) plan.slice = ceil_div(batch, count);
    });
  }
  return turns;
}

Turns replications(int nodes) {
  Turns turns;
  for (int count = 1; count <= nodes; ++count) {
    if (nodes % count != 0) continue;
    turns.emplace_back([count](Plan& plan, std::int64_t& /*batch*/) {
      if (count > 1) plan.replicas = count;
    });
  }
  return turns;
}

/// For each knob, what its values do. The batch comes first, since slices follow from it.
std::vector<Turns> knobs_for(const Situation& situation, const Aims& aims) {
  constexpr std::int64_t most_slices = 32;
  const Machine& machine = situation.machine();
  std::vector<Turns> knobs;
  const auto add = [&](std::string_view key, Turns turns) {
    if (!aims.keeps(key)) knobs.push_back(std::move(turns));
  };
  if (aims.throughput) knobs.push_back(batch_sizes(largest_batch * machine.nodes));
  add("plan.slice",
      slicings(aims.throughput ? most_slices : std::min(most_slices, 2 * situation.scenario.job.batch - 1)));
  if (machine.nodes > 1) {
    add("plan.replicas", replications(machine.nodes));
    add("plan.node_split", setting(&Plan::node_split, {GpuSplit::layers, GpuSplit::tensor, GpuSplit::data}));
  }
  add("plan.prefetch", setting(&Plan::prefetch, {2, 0}));
  if (machine.gpus.empty()) return knobs;
  add("plan.spilled_compute", setting(&Plan::spilled_compute, {ComputeSide::cpu, ComputeSide::automatic}));
  add("plan.attention_compute", setting(&Plan::attention_compute, {ComputeSide::cpu}));
  add("plan.kv", setting(&Plan::kv, {Shares{0, 1, 0}}));
  add("plan.activations", setting(&Plan::activations, {Shares{0, 1, 0}}));
  return knobs;
}

const char* name_for(const Plan& plan) {
  if (!plan.split) return "Share the job among the machines";
  constexpr auto names =
      std::array{"Give each GPU some of the layers", "Split every layer's matrices over the GPUs",
                 "Give each GPU its own part of the batch"};
  return names.at(static_cast<std::size_t>(*plan.split));
}

Kind kind_for(const Situation& base, const std::vector<Turns>& knobs, bool throughput) {
  Kind kind{.name = name_for(base.scenario.plan)};
  kind.knobs.reserve(knobs.size());
  for (const Turns& turns : knobs) kind.knobs.push_back({std::ssize(turns)});
  kind.situation = [base, knobs](const Point& point) {
    Plan plan = base.scenario.plan;
    std::int64_t batch = base.scenario.job.batch;
    for (std::size_t knob = 0; knob < knobs.size(); ++knob) knobs[knob][point[knob]](plan, batch);
    return with_plan(base, plan, batch);
  };
  // A climb for throughput starts from a batch of 32, which can keep several GPUs busy.
  if (throughput) kind.knobs.front().start = 9;
  return kind;
}

std::vector<std::optional<GpuSplit>> splits_for(const Situation& base, const Aims& aims) {
  if (base.machine().gpus.size() <= 1 || aims.keeps("plan.split")) return {base.scenario.plan.split};
  return {GpuSplit::layers, GpuSplit::tensor, GpuSplit::data};
}

}  // namespace

Space split_space(const Situation& situation, const Aims& aims) {
  Situation base = cleared_of_plan(situation, aims);
  const std::vector<Turns> knobs = knobs_for(situation, aims);
  Space space;
  for (const std::optional<GpuSplit>& split : splits_for(base, aims)) {
    base.scenario.plan.split = split;
    space.kinds.push_back(kind_for(base, knobs, aims.throughput));
  }
  if (std::optional<Kind> own = own_plan(situation, aims)) space.kinds.push_back(std::move(*own));
  return space;
}

Space split_space(const Situation& situation, const Aims& aims, const Scenario& one_gpu) {
  const Situation base = cleared_of_plan(situation, aims);
  Plan plan = one_gpu.plan;
  Space space;
  for (const std::optional<GpuSplit>& split : splits_for(base, aims)) {
    plan.split = split;
    space.kinds.push_back(single_plan(name_for(plan), with_plan(base, plan, one_gpu.job.batch)));
  }
  return space;
}

}  // namespace spillcast::planner
