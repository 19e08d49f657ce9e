#include "sim/policies/split/stages.hpp"

#include <algorithm>
#include <numeric>

#include "sim/policies/layout.hpp"
#include "sim/schedule/ranks.hpp"

namespace spillcast {
namespace {

/// Element i is the bytes of the weights of all the layers before i.
std::vector<double> weights_before(const Graph& graph) {
  std::vector<double> sums(graph.blocks + 3);
  for (const Tensor& tensor : graph.tensors) sums[tensor.layer + 1] += static_cast<double>(tensor.bytes);
  std::partial_sum(sums.begin(), sums.end(), sums.begin());
  return sums;
}

void divide_layers(const Graph& graph, std::span<const double> weights, std::vector<Stage>& stages) {
  const auto room_of = [](const Stage& stage) {
    return std::max(1.0, static_cast<double>(stage.usable[Tier::gpu]));
  };
  double all_room = 0;
  for (const Stage& stage : stages) all_room += room_of(stage);
  double room = 0;
  for (std::size_t index = 0; index + 1 < stages.size(); ++index) {
    const double wanted = weights.back() * (room += room_of(stages[index])) / all_room;
    const std::int64_t latest = graph.blocks + 2 + static_cast<std::int64_t>(index) - std::ssize(stages);
    std::int32_t end = std::max(stages[index].layers.first, 1) + 1;
    while (end < latest && weights[end + 1] - wanted < wanted - weights[end]) ++end;
    stages[index].layers.end = stages[index + 1].layers.first = end;
  }
  stages.back().layers.end = graph.blocks + 2;
}

/// The stages of one machine share its RAM and disk as they do its GPU memory.
void share_host(std::span<Stage> stages) {
  double all_room = 0;
  for (const Stage& stage : stages) all_room += std::max(1.0, static_cast<double>(stage.usable[Tier::gpu]));
  for (Stage& stage : stages) {
    const double share = std::max(1.0, static_cast<double>(stage.usable[Tier::gpu])) / all_room;
    for (const Tier tier : {Tier::ram, Tier::disk})
      stage.usable[tier] = static_cast<Bytes>(share * static_cast<double>(stage.usable[tier]));
  }
}

}  // namespace

std::vector<Stage> stages_of(const PlanRequest& request) {
  const Execution& execution = request.execution;
  std::vector<Stage> stages(request.stages, {.usable = usable_bytes(request.machine)});
  for (std::int32_t device = 0; device < request.stages && first_tier(request.machine) == Tier::gpu; ++device)
    stages[device].usable[Tier::gpu] = card_of(execution, request.machine, device).memory.usable();
  if (request.stages == 1) return stages;
  divide_layers(*request.graph, weights_before(*request.graph), stages);
  const std::int32_t per_host = execution.gpus_per_host > 0 ? execution.gpus_per_host : request.stages;
  for (std::int32_t first = 0; first < request.stages; first += per_host)
    share_host(std::span(stages).subspan(first, per_host));
  return stages;
}

}  // namespace spillcast
