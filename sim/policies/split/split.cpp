#include "sim/policies/split/split.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "sim/policies/layout.hpp"
#include "sim/policies/split/tensor_shard.hpp"
#include "sim/schedule/sizes.hpp"

namespace spillcast {
namespace {

/// The share of the fastest memory that weights and caches are taken to get, beside activations.
constexpr double home_share = 0.95;
/// A pipeline of more stages is slow to simulate, and is not tried where a tensor split could shorten it.
constexpr std::int32_t deepest_unasked = 32;

std::int32_t at_most(std::int32_t count, std::int64_t limit) {
  return static_cast<std::int32_t>(std::clamp<std::int64_t>(limit, 1, count));
}

class SplitChooser {
 public:
  explicit SplitChooser(const PlanRequest& whole)
      : whole_(whole),
        plan_(whole.plan),
        graph_(*whole.graph),
        gpus_(std::max(1, static_cast<std::int32_t>(whole.machine.gpus.size()))),
        nodes_(whole.machine.nodes) {
    const auto attention = std::ranges::find(graph_.operations, OperationKind::attention, &Operation::kind);
    heads_ = !has_heads(graph_) || attention == graph_.operations.end() ? 1 : attention->attributes.heads;
  }

  std::vector<Split> run() && {
    check();
    // A tensor split is for fast links, so it leaves the way across machines open where it has GPUs to go to.
    const bool carries_over = gpus_ == 1 || plan_.split != GpuSplit::tensor;
    const std::optional<GpuSplit> across = plan_.node_split ? plan_.node_split
                                           : carries_over   ? plan_.split
                                                            : std::nullopt;
    if (plan_.replicas) {
      add_machines(across == GpuSplit::data ? plan_.node_split : across, nodes_ / *plan_.replicas,
                   *plan_.replicas);
    } else if (across) {
      add_machines(across, across == GpuSplit::data ? 1 : nodes_, nodes_);
    } else {
      add_machines({}, fewest_machines(), nodes_);
      // Machines that would have no sequence of their own can still speed up the others'.
      if (has_heads(graph_))
        add_machines(GpuSplit::tensor, at_most(nodes_, nodes_ / whole_.job.batch), nodes_, true);
    }
    return std::move(splits_);
  }

 private:
  void check() const {
    if (plan_.replicas > nodes_) {
      throw bad_input(
          "plan.replicas",
          fmt::format("{} replicas need at least as many machines, not {}", *plan_.replicas, nodes_),
          "Give fewer, or raise machine.nodes. To give each GPU a copy, set plan.split to \"data\".");
    }
    for (const auto& [key, kind] :
         {std::pair{"plan.split", plan_.split}, {"plan.node_split", plan_.node_split}}) {
      if (kind == GpuSplit::tensor && !has_heads(graph_))
        throw bad_input(key, "only a language model can be split by tensors", R"(Use "data" or "layers".)");
    }
  }

  /// How many machines a replica needs so that nothing spills, or all if none is enough.
  std::int32_t fewest_machines() const {
    const Machine& machine = whole_.machine;
    auto room = static_cast<double>(first_tier(machine) == Tier::ram ? machine.ram.usable() : 0);
    for (const Accelerator& card : machine.gpus) room += static_cast<double>(card.memory.usable());
    const std::int64_t positions = workload_of(whole_.job, {}).positions;
    double weights = 0;
    double cache = 0;
    for (const Tensor& tensor : graph_.tensors) {
      weights += static_cast<double>(tensor.bytes);
      if (tensor.per == Rows::position) cache += static_cast<double>(cache_bytes(tensor, 1, positions));
    }
    for (std::int32_t machines = 1; machines < nodes_; ++machines) {
      const auto sequences = static_cast<double>(ceil_div(whole_.job.batch, nodes_ / machines));
      if (weights + sequences * cache <= home_share * machines * room) return machines;
    }
    return nodes_;
  }

  void add_machines(std::optional<GpuSplit> across, std::int32_t machines, std::int32_t most_replicas,
                    bool only_if_more = false) {
    if (only_if_more && machines <= splits_.front().machines) return;
    for (const GpuSplit within : {GpuSplit::tensor, GpuSplit::layers, GpuSplit::data}) {
      if (gpus_ > 1 && within != plan_.split.value_or(within)) continue;
      for (const GpuSplit outer : {GpuSplit::layers, GpuSplit::tensor}) {
        if (across && across != GpuSplit::data && across != outer) continue;
        const Split split =
            fitted({within, gpus_, outer, across == GpuSplit::data ? 1 : machines, most_replicas});
        if (is_sensible(split, within, across.has_value()) && std::ranges::count(splits_, split) == 0)
          splits_.push_back(split);
      }
    }
  }

  /// Leaves out the GPUs and machines for which there is no layer, head or sequence.
  Split fitted(Split split) const {
    const auto limit = [&](GpuSplit kind) { return kind == GpuSplit::layers ? graph_.blocks : heads_; };
    if (split.within != GpuSplit::data) split.gpus = at_most(split.gpus, limit(split.within));
    const std::int32_t inner = split.within == split.across ? split.gpus : 1;
    split.machines = at_most(split.machines, limit(split.across) / inner);
    split.replicas = at_most(std::min(split.replicas, nodes_ / split.machines), whole_.job.batch);
    if (split.within == GpuSplit::data)
      split.gpus = at_most(split.gpus, ceil_div(whole_.job.batch, split.replicas));
    if (split.gpus == 1) split.within = GpuSplit::layers;
    if (split.machines == 1) split.across = GpuSplit::layers;
    return split;
  }

  // Unless it is asked for, the chattier split never goes on the slower link, and GPUs do not each hold a
  // copy of what one machine cannot.
  bool is_sensible(const Split& split, GpuSplit within, bool across_is_named) const {
    if (split.machines == 1 || gpus_ == 1) return true;
    const bool inverted = split.across == GpuSplit::tensor && within != GpuSplit::tensor;
    if (plan_.split) return !inverted || across_is_named;
    const bool too_deep =
        split.ways(GpuSplit::layers) > deepest_unasked && within == GpuSplit::layers && has_heads(graph_);
    return !inverted && !too_deep && within != GpuSplit::data;
  }

  const PlanRequest& whole_;
  const Plan& plan_;
  const Graph& graph_;
  std::int32_t gpus_;
  std::int32_t nodes_;
  std::int32_t heads_ = 1;
  std::vector<Split> splits_;
};

}  // namespace

std::vector<Split> splits_to_try(const PlanRequest& whole) {
  return SplitChooser(whole).run();
}

void apply_split(const Split& split, Execution& execution) {
  const bool pipelined = split.within == GpuSplit::layers;
  execution.ranks = pipelined ? 1 : split.gpus;
  execution.nodes = split.across == GpuSplit::tensor ? split.machines : 1;
  execution.replicas = split.replicas;
  if (execution.ranks * execution.nodes > 1)
    execution.rank_weights = split.within == GpuSplit::data ? RankWeights::shared : RankWeights::own;
  if (split.across == GpuSplit::layers && split.machines > 1)
    execution.gpus_per_host = pipelined ? split.gpus : 1;
}

PlanRequest rank_request(const PlanRequest& whole, const Split& split, std::int32_t card) {
  PlanRequest request = whole;
  apply_split(split, request.execution);
  request.execution.first_card = card;
  request.job.batch = ceil_div(whole.job.batch, split.ways(GpuSplit::data));
  request.stages = split.ways(GpuSplit::layers);
  const std::int32_t shards = split.ways(GpuSplit::tensor);
  if (shards == 1 && request.stages == 1) return request;
  Shard shard = shards > 1 ? tensor_shard(*whole.graph, shards) : Shard{*whole.graph};
  if (request.stages > 1) untie_layers(shard.graph);
  request.graph = std::make_shared<const Graph>(std::move(shard.graph));
  request.partials = std::move(shard.partials);
  return request;
}

std::vector<std::int32_t> unlike_cards(const Machine& machine, const Split& split) {
  std::vector<std::int32_t> cards{0};
  for (std::int32_t card = 1; split.within != GpuSplit::layers && card < split.gpus; ++card) {
    const auto is_alike = [&](std::int32_t known) {
      const Accelerator& a = machine.gpus[known];
      const Accelerator& b = machine.gpus[card];
      return a.gpu.name == b.gpu.name && a.link.name == b.link.name && a.memory.usable() == b.memory.usable();
    };
    if (std::ranges::none_of(cards, is_alike)) cards.push_back(card);
  }
  return cards;
}

std::string describe(const Split& split, const Machine& machine) {
  const auto by = [](GpuSplit kind) { return kind == GpuSplit::tensor ? "tensors" : name_of(kind); };
  std::vector<std::string> parts;
  if (split.gpus > 1 && split.machines > 1 && split.within == split.across) {
    parts.push_back(fmt::format("by {} over the {} GPUs of {} machines", by(split.within),
                                split.gpus * split.machines, split.machines));
  } else if (split.gpus > 1) {
    parts.push_back(fmt::format("by {} over {} GPUs{}", by(split.within), split.gpus,
                                machine.nodes > 1 ? " in each machine" : ""));
  }
  if (split.machines > 1 && (split.gpus == 1 || split.within != split.across))
    parts.push_back(fmt::format("by {} over {} machines", by(split.across), split.machines));
  if (split.replicas > 1) {
    parts.push_back(
        fmt::format("by data over {} {}", split.replicas, split.machines > 1 ? "such groups" : "machines"));
  }
  if (parts.size() > 1) parts.back().insert(0, "and ");
  return join(parts, ", ");
}

}  // namespace spillcast
